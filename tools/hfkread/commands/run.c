// SPDX-License-Identifier: GPL-2.0
/* hfkread run records a command, and then reports on it. */
#include <sys/stat.h>
#include <unistd.h>

#include "../recording.h"

static int run(const struct options *options)
{
	struct recording recording;
	struct stat output;
	int status;

	if (!options->command && !options->pid && !options->cgroup && !options->all &&
	    !options->duration_ns)
		return fail_usage("run", "COMMAND is missing, as in 'hfkread run -- PROGRAM'");
	if (options->output && !stat(options->output, &output) && !S_ISREG(output.st_mode))
		return fail("cannot read %s back for the report; give -o a regular file",
			    options->output);
	status = make_recording(&recording, options, options->output);
	if (!status && lseek(recording.output.fd, 0, SEEK_SET))
		status = fail(
			"cannot rewind the capture for the report; choose another place with -o");
	if (!status)
		status = print_report(options, recording.output.fd,
				      options->output ?: "the capture");
	close_output(&recording.output);
	return recording.command_status ?: status;
}

const struct subcommand run_command = {
	.name = "run",
	.synopsis = " [OPTION...] -- COMMAND [ARGUMENT...]",
	.summary = "record a command, then report",
	.details = "Records until COMMAND ends, or Ctrl-C, and then reports. The capture is\n"
		   "kept only with -o. With --json, COMMAND's output goes to stderr.\n"
		   "Under sudo, COMMAND runs as the user who called sudo.",
	.takes = TAKES_RECORDING | TAKES_JSON | TAKES_LIMITS,
	.run = run,
};
