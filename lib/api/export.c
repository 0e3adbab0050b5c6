// SPDX-License-Identifier: LGPL-2.1
/* Chooses an export by its format. */
#include "elf/symbols.h"
#include "model/selection.h"
#include "output/export/exports.h"
#include "output/print.h"

typedef int export_fn(const struct hfk_export *export);

#define EXPORT_CASE(id, name, ...)        \
	case HFK_EXPORT_##id: {           \
		return hfk_export_##name; \
	}

/* A switch, so that a format without a row does not compile. NULL for a later release's format. */
static export_fn *find_export(enum hfk_export_format format)
{
	switch (format) {
		HFK_FOR_EACH_EXPORT(EXPORT_CASE)
	}
	return NULL;
}

struct hfk_report *hfk_report_export(int fd, const char *name,
				     const struct hfk_read_options *options,
				     enum hfk_export_format format, FILE *out)
{
	struct hfk_export export = { .fd = fd, .name = name, .options = options, .out = out };
	export_fn *write_export = find_export(format);
	int result = -1;

	if (!write_export) {
		hfk_fail("libhfk %s has no export format %d; upgrade it", hfk_version(), format);
		return NULL;
	}
	if (hfk_check_read_options(options))
		return NULL;
	export.report = hfk_zalloc(sizeof(*export.report));
	export.symbols = hfk_symbols_new();
	if (export.symbols && hfk_read_flags(options) & HFK_WITHOUT_SOURCE_FOLDERS)
		hfk_symbols_hide_folders(export.symbols);
	if (export.report && export.symbols)
		result = write_export(&export) ?: hfk_check_output(out, true);
	if (export.symbols)
		hfk_symbols_free(export.symbols);
	if (!result)
		return export.report;
	hfk_report_free(export.report);
	return NULL;
}
