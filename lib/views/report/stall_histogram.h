/* SPDX-License-Identifier: LGPL-2.1 */
/* When the stalls of a report paged. */
#ifndef HFK_VIEWS_REPORT_STALL_HISTOGRAM_H
#define HFK_VIEWS_REPORT_STALL_HISTOGRAM_H

#include "views/report/report.h"

static inline u64 hfk_stall_histogram_bin_ns(u64 span, size_t count)
{
	return span / count + 1;
}

/* Adds the paging in each of @count parts of @span, which begins with the (merged) capture. */
void hfk_stall_histogram_fill(const struct hfk_report *report, u64 span, u64 bins[], size_t count);

#endif
