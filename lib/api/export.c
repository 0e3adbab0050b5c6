// SPDX-License-Identifier: LGPL-2.1
/* Chooses an export by its format. */
#include "elf/symbols.h"
#include "output/export/exports.h"
#include "output/print.h"

static int (*const formats[])(const struct hfk_export *export) = {
	[HFK_EXPORT_PERFETTO] = hfk_export_perfetto, [HFK_EXPORT_SQLITE] = hfk_export_sqlite,
	[HFK_EXPORT_HTML] = hfk_export_html,	     [HFK_EXPORT_CSV] = hfk_export_csv,
	[HFK_EXPORT_COUNTERS] = hfk_export_counters,
};

struct hfk_report *hfk_report_export(int fd, const char *name,
				     const struct hfk_read_options *options,
				     enum hfk_export_format format, FILE *out)
{
	struct hfk_export export = { .fd = fd, .name = name, .options = options, .out = out };
	int result = -1;

	if ((unsigned int)format >= ARRAY_SIZE(formats)) {
		hfk_fail("libhfk %s has no export format %d; upgrade it", hfk_version(), format);
		return NULL;
	}
	if (hfk_check_read_options(options))
		return NULL;
	export.report = hfk_zalloc(sizeof(*export.report));
	export.symbols = hfk_symbols_new();
	if (export.report && export.symbols)
		result = formats[format](&export) ?: hfk_check_output(out, true);
	if (export.symbols)
		hfk_symbols_free(export.symbols);
	if (!result)
		return export.report;
	hfk_report_free(export.report);
	return NULL;
}
