// SPDX-License-Identifier: LGPL-2.1
/* Bins the paging of a report's stalls by time. */
#include "views/report/stall_histogram.h"

/* The first fault may have begun before the capture did, and goes into the first bin. */
static void add_paging(const struct hfk_capture *capture, const struct hfk_paging *paging,
		       u64 width, u64 bins[], size_t count)
{
	u64 last = min_u64(hfk_capture_at(capture, paging->end) / width, count - 1), bin, from, to;

	for (bin = hfk_capture_at(capture, paging->begin) / width; bin <= last; bin++) {
		from = bin ? sub_sat(capture->begin + bin * width, capture->lead) : 0;
		to = sub_sat(capture->begin + (bin + 1) * width, capture->lead);
		bins[bin] += hfk_paging_within(paging, from, to).ns;
	}
}

void hfk_stall_histogram_fill(const struct hfk_report *report, u64 span, u64 bins[], size_t count)
{
	const struct hfk_path *path;
	size_t i, j;

	for (i = 0; i < report->stall_count; i++) {
		path = &report->stalls[i].path;
		for (j = 0; j < path->count; j++)
			if (!hfk_is_inherited(&path->charges[j]))
				add_paging(&report->analysis.capture, &path->charges[j].paging,
					   hfk_stall_histogram_bin_ns(span, count), bins, count);
	}
}
