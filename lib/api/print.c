// SPDX-License-Identifier: LGPL-2.1
/* Chooses an output by its format. */
#include "hfk/hfk.h"

#include "base/options.h"
#include "model/selection.h"
#include "output/outputs.h"
#include "output/print.h"

static const struct {
	int (*report)(const struct hfk_report *report, FILE *out);
	int (*hosts)(const struct hfk_report *report, FILE *out);
	int (*fences)(int fd, const char *name, const struct hfk_read_options *options, FILE *out);
	int (*explain)(int fd, const char *name, const struct hfk_job_choice *choice, FILE *out);
	int (*diff)(const struct hfk_comparison *comparison, FILE *out);
} formats[] = {
	[HFK_FORMAT_TEXT] = { hfk_report_text, hfk_hosts_text, hfk_fences_text, hfk_explain_text,
			      hfk_diff_text },
	[HFK_FORMAT_JSON] = { hfk_report_json, hfk_hosts_json, hfk_fences_json, hfk_explain_json,
			      hfk_diff_json },
};

static int unknown_format(enum hfk_format format)
{
	return hfk_fail("libhfk %s has no output format %d; upgrade it", hfk_version(), format);
}

int hfk_report_print(const struct hfk_report *report, enum hfk_format format, FILE *out)
{
	if ((unsigned int)format >= ARRAY_SIZE(formats))
		return unknown_format(format);
	return (report->hosts ? formats[format].hosts : formats[format].report)(report, out) ?:
		       hfk_check_output(out, true);
}

int hfk_print_fences_with(int fd, const char *name, const struct hfk_read_options *options,
			  enum hfk_format format, FILE *out)
{
	if ((unsigned int)format >= ARRAY_SIZE(formats))
		return unknown_format(format);
	if (hfk_check_read_options(options))
		return -1;
	return formats[format].fences(fd, name, options, out) ?: hfk_check_output(out, true);
}

int hfk_print_fences(int fd, const char *name, enum hfk_format format, FILE *out)
{
	const struct hfk_read_options all = { .size = sizeof(all) };

	return hfk_print_fences_with(fd, name, &all, format, out);
}

int hfk_print_explanation(int fd, const char *name, const struct hfk_job_choice *choice,
			  enum hfk_format format, FILE *out)
{
	const char *invalid = HFK_INVALID_OPTIONS(hfk_job_choice);

	if ((unsigned int)format >= ARRAY_SIZE(formats))
		return unknown_format(format);
	if (hfk_check_options(choice, offsetof(struct hfk_job_choice, with), sizeof(*choice),
			      invalid))
		return -1;
	if (choice->reserved)
		return hfk_fail("%s", invalid);
	return formats[format].explain(fd, name, choice, out) ?: hfk_check_output(out, true);
}

int hfk_print_diff(int before_fd, const char *before_name, int after_fd, const char *after_name,
		   enum hfk_format format, FILE *out)
{
	struct hfk_comparison comparison = { 0 };
	bool failed;

	if ((unsigned int)format >= ARRAY_SIZE(formats))
		return unknown_format(format);
	failed = hfk_comparison_read(&comparison, HFK_BEFORE, before_fd, before_name) ||
		 hfk_comparison_read(&comparison, HFK_AFTER, after_fd, after_name) ||
		 hfk_comparison_conclude(&comparison) || formats[format].diff(&comparison, out) ||
		 hfk_check_output(out, true);
	hfk_comparison_release(&comparison);
	return failed ? -1 : 0;
}
