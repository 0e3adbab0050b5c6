// SPDX-License-Identifier: GPL-2.0
/* hfkread report says which paging delayed which jobs. */
#include "../hfkread.h"

int print_report(const struct options *options, int fd, const char *name)
{
	struct hfk_report *report = hfk_report_read_with(fd, name, &options->reading);
	int status = STATUS_OK;

	if (!report || hfk_report_print(report, options->format, stdout)) {
		status = fail_in_library();
	} else if (hfk_report_worst_ns(report) > options->fail_over_ns) {
		notify("a job was delayed by %.3f ms, which is past --fail-over",
		       (double)hfk_report_worst_ns(report) / 1e6);
		status = STATUS_FAIL_OVER;
	} else if (options->fail_over_ns != UINT64_MAX && !hfk_report_jobs(report)) {
		status = fail(
			"no job was judged, so --fail-over cannot pass; see the report's blind spots");
	}
	hfk_report_free(report);
	return status;
}

static int report(const struct options *options)
{
	return read_capture(options, print_report);
}

const struct subcommand report_command = {
	.name = "report",
	.synopsis = " [OPTION...] FILE",
	.summary = "say which paging delayed which jobs in a capture, and what to change",
	.details =
		"Names the jobs that paging delayed, the cause, the buffer and the remedy.\n"
		"FILE is a .hfk capture, a trace.dat or ftrace's text, or - for standard input.\n"
		"TIME has a unit: 500us, 5ms, 1s.",
	.takes = TAKES_FILE | TAKES_JSON | TAKES_LIMITS | TAKES_FILTERS,
	.run = report,
};
