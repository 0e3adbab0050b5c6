// SPDX-License-Identifier: GPL-2.0
/* hfkread events lists every event in a capture. */
#include "../progress.h"

static int print_events(const struct options *options, int fd, const char *name)
{
	return hfk_print_events_with(fd, name, &options->reading, stdout) ? fail_in_library() :
									    STATUS_OK;
}

static int events(const struct options *options)
{
	hide_progress_unless_redirected();
	return read_capture(options, print_events);
}

const struct subcommand events_command = {
	.name = "events",
	.synopsis = " [OPTION...] FILE",
	.summary = "list every event in a capture",
	.details = "Prints a line per event: CLOCK_MONOTONIC, CPU, type, pid/tid, thread, fields.",
	.takes = TAKES_FILE | TAKES_FILTERS,
	.run = events,
};
