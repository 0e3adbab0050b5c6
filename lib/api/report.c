// SPDX-License-Identifier: LGPL-2.1
/* Reads and frees a report, of one host or of a merged capture. */
#include "hfk/hfk.h"
#include "model/selection.h"
#include "views/report/hosts.h"

static int fill(void *options, struct hfk_input *input, struct hfk_report *report)
{
	return hfk_report_fill_from(report, input, options, NULL);
}

struct hfk_report *hfk_report_read_with(int fd, const char *name,
					const struct hfk_read_options *options)
{
	struct hfk_report *report =
		hfk_check_read_options(options) ? NULL : hfk_zalloc(sizeof(*report));

	if (report && !hfk_read_each_host(report, fd, name, fill, (void *)options))
		return report;
	hfk_report_free(report);
	return NULL;
}

struct hfk_report *hfk_report_read(int fd, const char *name, uint64_t min_stall_ns)
{
	const struct hfk_read_options options = { .size = sizeof(options),
						  .min_stall_ns = min_stall_ns };

	return hfk_report_read_with(fd, name, &options);
}

void hfk_report_free(struct hfk_report *report)
{
	if (report)
		hfk_hosts_free(report->hosts);
	hfk_report_free_single(report);
}
