// SPDX-License-Identifier: GPL-2.0
/* hfkread export writes a capture in another tool's format. */
#include "shared/exports.h"

#include "../values.h"
#include "../whole_file.h"

/* clang-format off */
#define PASSES(id, name, count) \
	[HFK_EXPORT_##id] = (count),
/* clang-format on */

static const int passes[] = { HFK_FOR_EACH_EXPORT(PASSES) };

struct exporting {
	const struct options *options;
	int fd;
	const char *name;
};

static int write_export(void *context, FILE *out)
{
	const struct exporting *exporting = context;
	const struct options *options = exporting->options;
	struct hfk_report *report = hfk_report_export(
		exporting->fd, exporting->name, &options->reading, options->export_format, out);

	if (!report)
		return fail_in_library();
	if (!hfk_report_jobs(report)) {
		notify("%s has no stall, because no job could be judged:", options->output);
		hfk_report_print(report, HFK_FORMAT_TEXT, stderr);
	}
	hfk_report_free(report);
	return STATUS_OK;
}

static int export_to_file(const struct options *options, int fd, const char *name)
{
	return write_whole_file(options->output, write_export,
				&(struct exporting){ options, fd, name });
}

static int export(const struct options *options)
{
	if (!options->has_export_format)
		return fail_usage("export", "--format is missing: %s", list_choices(export_names));
	if (!options->output)
		return fail_usage("export", "-o OUT is missing");
	if (is_same_file(options->file, options->output))
		return fail_usage("export", "-o names the capture itself, which would be lost");
	return passes[options->export_format] > 1 ? reread_capture(options, export_to_file) :
						    read_capture(options, export_to_file);
}

const struct subcommand export_command = {
	.name = "export",
	.synopsis = " --format FORMAT -o OUT [OPTION...] FILE",
	.summary = "write a capture as a timeline, a page, a database or a table",
	.details =
		"perfetto is a timeline for Perfetto's UI, and html a page to share. sqlite has\n"
		"every job, fence and piece of paging; csv has a row for each stall and cause,\n"
		"and counters one for each sample of a recording with --counters.\n"
		"OUT replaces an older file only once it is whole. TIME is from the start.",
	.takes = TAKES_FILE | TAKES_EXPORT | TAKES_MIN_STALL | TAKES_FILTERS,
	.run = export,
};
