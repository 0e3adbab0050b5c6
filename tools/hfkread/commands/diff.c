// SPDX-License-Identifier: GPL-2.0
/* hfkread diff compares the paging in two captures. */
#include <string.h>
#include <unistd.h>

#include "../hfkread.h"

static int open_side(const char *file, const char *host, const char **name, bool *was_merged)
{
	return host ? open_host(file, host, name, was_merged) : open_capture(file, name);
}

static int diff(const struct options *options)
{
	const char *before_name, *after_name;
	bool was_merged[2] = { false };
	int before, after, status;

	if (!strcmp(options->file, "-") && !strcmp(options->second_file, "-"))
		return fail_usage("diff", "only one capture can be standard input");
	before = open_side(options->file, options->host, &before_name, &was_merged[0]);
	if (before < 0)
		return STATUS_FAILURE;
	after = open_side(options->second_file, options->second_host ?: options->host, &after_name,
			  &was_merged[1]);
	status = after < 0 ? STATUS_FAILURE : STATUS_OK;
	/* A single --host applies to whichever capture is merged. */
	if (!status && options->host && was_merged[0] + was_merged[1] < 1 + !!options->second_host)
		status = fail_unmerged(was_merged[0] ? after_name : before_name);
	if (!status &&
	    hfk_print_diff(before, before_name, after, after_name, options->format, stdout))
		status = fail_in_library();
	close(before);
	if (after >= 0)
		close(after);
	return status;
}

const struct subcommand diff_command = {
	.name = "diff",
	.synopsis = " [OPTION...] BEFORE AFTER",
	.summary = "say whether a fix worked, from a capture before it and one after",
	.details =
		"Compares the wall time, the jobs per second, and the paging per job by process\n"
		"name, cause and mapping. The two runs may differ in length. A second --host is\n"
		"for AFTER.",
	.takes = TAKES_FILE | TAKES_SECOND_FILE | TAKES_JSON,
	.run = diff,
};
