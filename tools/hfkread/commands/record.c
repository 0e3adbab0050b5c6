// SPDX-License-Identifier: GPL-2.0
/* hfkread record saves a capture. */
#include "../recording.h"

#define DEFAULT_OUTPUT "capture.hfk"

static int record(const struct options *options)
{
	struct recording recording;
	int status = make_recording(&recording, options, options->output ?: DEFAULT_OUTPUT);

	close_output(&recording.output);
	return status ?: recording.command_status;
}

const struct subcommand record_command = {
	.name = "record",
	.synopsis = " [OPTION...] [-- COMMAND [ARGUMENT...]]",
	.summary = "record a capture, of a command or of what is running",
	.details =
		"Records into " DEFAULT_OUTPUT ", or FILE, until COMMAND or PID ends, or Ctrl-C.\n"
		"With neither, it watches every process that holds or opens a GPU or RDMA device.\n"
		"Under sudo, COMMAND runs as the user who called sudo.",
	.takes = TAKES_RECORDING,
	.run = record,
};
