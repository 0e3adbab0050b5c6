// SPDX-License-Identifier: GPL-2.0
/* hfkread explain shows one job's critical path. */
#include "../hfkread.h"

static int print_explanation(const struct options *options, int fd, const char *name)
{
	if (hfk_print_explanation(fd, name, &options->job, options->format, stdout))
		return fail_in_library();
	return STATUS_OK;
}

static int explain(const struct options *options)
{
	return reread_capture(options, print_explanation);
}

const struct subcommand explain_command = {
	.name = "explain",
	.synopsis = " [OPTION...] JOB|--at TIME FILE",
	.summary = "show one job's critical path, or the reasons for a gap between jobs",
	.details = "Shows where one job's time went, in order: paging, and the rest as running,\n"
		   "runnable, asleep, queued or on the device. The steps add up to its total.\n"
		   "JOB is CONTEXT:SEQNO, as the report prints it. TIME is from the start of the\n"
		   "capture, as in the report's AT column, or else on CLOCK_MONOTONIC. For a\n"
		   "TIME between two jobs, it shows what the thread spent that gap on.",
	.takes = TAKES_FILE | TAKES_JSON | TAKES_JOB | TAKES_PROFILERS,
	.run = explain,
};
