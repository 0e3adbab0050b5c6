// SPDX-License-Identifier: GPL-2.0
/* hfkread top shows each process's jobs and paging, on a screen or as plain lines. */
#include <unistd.h>

#include "../screen.h"

static int print_interval(const struct watching *watching)
{
	struct hfk_monitor *monitor = watching->monitor;
	enum hfk_order order = watching->options->live.order;

	if (hfk_monitor_sample(monitor) || hfk_monitor_print(monitor, HFK_VIEW_SUMMARY, stdout))
		return -1;
	return hfk_monitor_print_processes(monitor, order, NULL, stdout) < 0 ? -1 : 0;
}

static int print_lines(struct watching *watching)
{
	uint64_t since = 0;

	for (;;) {
		if (keep_watching(watching, -1, -1))
			return fail_in_library();
		if (watching->must_stop || watching->has_ended)
			break;
		if (interval_is_over(watching, &since) && print_interval(watching))
			return fail_in_library();
	}
	if (hfk_monitor_finish(watching->monitor))
		return fail_in_library();
	if (print_interval(watching) ||
	    hfk_monitor_print(watching->monitor, HFK_VIEW_BLIND_SPOTS, stdout))
		return fail_in_library();
	return STATUS_OK;
}

static int watch(const struct options *options, int fd, const char *name)
{
	struct watching watching;
	int status = start_watching(&watching, options, HFK_WITH_PROCESSES, fd, name);

	if (!status)
		status =
			isatty(STDOUT_FILENO) && isatty(STDIN_FILENO) ? show_screen(&watching) : -1;
	if (status < 0)
		status = print_lines(&watching);
	stop_watching(&watching);
	return status;
}

static int top(const struct options *options)
{
	return options->file ? reread_capture(options, watch) : watch(options, -1, NULL);
}

const struct subcommand top_command = {
	.name = "top",
	.synopsis = " [OPTION...] [FILE]",
	.summary = "watch each process's jobs and the paging that delays them, live",
	.details =
		"Shows every process that does GPU work, or replays the capture FILE.\n"
		"Keys: arrows choose a process, Enter opens its latest stalls, s sorts, space\n"
		"pauses, b lists blind spots, q quits. Without a terminal it prints plain lines.",
	.takes = TAKES_LIVE | TAKES_TOP | TAKES_MIN_STALL,
	.run = top,
};
