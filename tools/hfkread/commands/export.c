// SPDX-License-Identifier: GPL-2.0
/* hfkread export writes a capture in another tool's format. */
#include <unistd.h>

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

static int write_redacted(void *context, FILE *out)
{
	const struct exporting *exporting = context;

	return hfk_redact(exporting->fd, exporting->name, fileno(out)) ? fail_in_library() :
									 STATUS_OK;
}

static int export_redacted(const struct options *options, int fd, const char *name)
{
	struct options of_copy = *options;
	int copy, status;

	if (!options->has_export_format)
		return write_whole_file(options->output, write_redacted,
					&(struct exporting){ options, fd, name });
	copy = open_redacted(fd, name);
	if (copy < 0)
		return STATUS_FAILURE;
	of_copy.reading.flags |= HFK_WITHOUT_SOURCE_FOLDERS;
	status = export_to_file(&of_copy, copy, "the redacted capture");
	close(copy);
	return status;
}

static int export(const struct options *options)
{
	const struct hfk_read_options *reading = &options->reading;
	size_t i;

	if (!options->has_export_format && !options->redacts)
		return fail_usage("export", "--format is missing: %s", list_choices(export_names));
	if (!options->has_export_format && (reading->process || reading->driver || reading->ring ||
					    reading->from_ns || reading->to_ns))
		return fail_usage("export",
				  "a redacted capture is whole, so a filter needs --format");
	if (options->redacts && reading->flags & HFK_WITH_ARGUMENTS)
		return fail_usage("export", "give only one of --redact and --arguments");
	if (!options->output)
		return fail_usage("export", "-o OUT is missing");
	if (is_same_file(options->file, options->output))
		return fail_usage("export", "-o names the capture itself, which would be lost");
	for (i = 0; i < options->with_count; i++)
		if (is_same_file(options->with[i], options->output))
			return fail_usage(
				"export",
				"-o names the profiler's trace itself, which would be lost");
	if (options->redacts && options->with_count)
		return fail_usage(
			"export",
			"--redact cannot hide the names in a profiler's trace, so leave out --with");
	if (options->redacts)
		return read_capture(options, export_redacted);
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
		"kineto is the trace of PyTorch's profiler that --with names, with hfk's slices.\n"
		"With --redact and no FORMAT, OUT is a capture that is fit to share.\n"
		"OUT replaces an older file only once it is whole. TIME is from the start.",
	.takes = TAKES_FILE | TAKES_EXPORT | TAKES_MIN_STALL | TAKES_FILTERS | TAKES_PROFILERS,
	.run = export,
};
