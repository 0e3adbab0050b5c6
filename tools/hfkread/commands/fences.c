// SPDX-License-Identifier: GPL-2.0
/* hfkread fences lists every fence in a capture. */
#include "../progress.h"

static int print_fences(const struct options *options, int fd, const char *name)
{
	return hfk_print_fences_with(fd, name, &options->reading, options->format, stdout) ?
		       fail_in_library() :
		       STATUS_OK;
}

static int fences(const struct options *options)
{
	hide_progress_unless_redirected();
	return read_capture(options, print_fences);
}

const struct subcommand fences_command = {
	.name = "fences",
	.synopsis = " [OPTION...] FILE",
	.summary = "list every fence with its lifetime, its waiters and its faults",
	.details =
		"Lists every fence: its lifetime, who waited for it, and the host faults.\n"
		"Faults are \"charged\" if its job waited for them, even before the fence existed,\n"
		"and \"overlapping\" if they only happened during its lifetime.",
	.takes = TAKES_FILE | TAKES_JSON | TAKES_FILTERS,
	.run = fences,
};
