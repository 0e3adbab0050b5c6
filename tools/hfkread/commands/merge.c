// SPDX-License-Identifier: GPL-2.0
/* hfkread merge puts the captures of several hosts into one file. */
#include <unistd.h>

#include "../whole_file.h"

struct merging {
	const struct merge_options *options;
	struct hfk_merge_input inputs[HFK_MAX_HOSTS];
	size_t count;
};

static int write_merged(void *context, FILE *out)
{
	const struct merging *merging = context;

	if (hfk_merge(merging->inputs, merging->count, merging->options->offsets,
		      merging->options->offset_count, out, out == stdout ? stderr : stdout))
		return fail_in_library();
	return STATUS_OK;
}

static int add_input(struct merging *merging, const char *file, const char *output)
{
	struct hfk_merge_input *input = &merging->inputs[merging->count];

	if (merging->count == HFK_MAX_HOSTS)
		return fail_usage("merge", "it takes at most %d captures", HFK_MAX_HOSTS);
	input->fd = open_seekable(file, &input->name);
	if (input->fd < 0)
		return STATUS_FAILURE;
	merging->count++;
	if (is_same_file(file, output))
		return fail_usage("merge", "-o names one of the captures, which would be lost");
	return STATUS_OK;
}

static int merge(const struct options *options)
{
	struct merging merging = { .options = &options->merge };
	int status = STATUS_OK;
	char **file;

	if (!options->output)
		return fail_usage("merge", "-o OUT is missing");
	for (file = options->merge.files; *file && !status; file++)
		status = add_input(&merging, *file, options->output);
	status = status ?: write_whole_file(options->output, write_merged, &merging);
	while (merging.count)
		close(merging.inputs[--merging.count].fd);
	return status;
}

const struct subcommand merge_command = {
	.name = "merge",
	.synopsis = " -o OUT [--offset HOST=TIME]... FILE...",
	.summary = "put the captures of several hosts on one clock",
	.details =
		"Places .hfk captures by their hosts' wall clocks, and says how well those agree.\n"
		"report and export --format perfetto then show the hosts of OUT side by side;\n"
		"for all else, --host chooses one. HOST is a host's name or its FILE. TIME has a\n"
		"unit, and is added to that clock: give -1.5s for one that was 1.5 s ahead.",
	.takes = TAKES_MERGE,
	.run = merge,
};
