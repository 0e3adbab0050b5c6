// SPDX-License-Identifier: GPL-2.0
/* hfkread report says which paging delayed which jobs. */
#include "../hfkread.h"

static int apply_gates(const struct options *options, const struct hfk_report *report)
{
	uint64_t least_ns, most_ns, span_ns;

	hfk_report_delay(report, &least_ns, &most_ns, &span_ns);
	if (hfk_report_worst_ns(report) > options->fail_over_ns) {
		notify("a job was delayed by %.3f ms, which is past --fail-over",
		       (double)hfk_report_worst_ns(report) / 1e6);
		return STATUS_FAIL_OVER;
	}
	if ((double)least_ns > options->fail_share * (double)span_ns) {
		notify("paging cost %.1f%% of the run, which is past --fail-share",
		       100 * (double)least_ns / (double)span_ns);
		return STATUS_FAIL_OVER;
	}
	if ((double)most_ns > options->fail_share * (double)span_ns)
		notify("paging may have cost %.1f%% of the run, but --fail-share counts only what is certain",
		       100 * (double)most_ns / (double)span_ns);
	if (hfk_report_jobs(report) ||
	    (options->fail_over_ns == UINT64_MAX && options->fail_share == 1))
		return STATUS_OK;
	return fail("no job was judged, so %s cannot pass; see the report's blind spots",
		    options->fail_share == 1 ? "--fail-over" : "--fail-share");
}

int print_report(const struct options *options, int fd, const char *name)
{
	struct hfk_report *report = hfk_report_read_with(fd, name, &options->reading);
	int status = !report || hfk_report_print(report, options->format, stdout) ?
			     fail_in_library() :
			     apply_gates(options, report);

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
		"It may also be a trace of PyTorch's profiler, Nsight Systems' SQLite export or\n"
		"rocprofv3's CSV. Give those with --with beside a capture, to get their reasons.\n"
		"TIME has a unit: 500us, 5ms, 1s.",
	.takes = TAKES_FILE | TAKES_JSON | TAKES_LIMITS | TAKES_FILTERS | TAKES_PROFILERS,
	.run = report,
};
