/* SPDX-License-Identifier: LGPL-2.1 */
/* What happened, in one sentence for each finding. */
#ifndef HFK_VIEWS_REPORT_SUMMARY_H
#define HFK_VIEWS_REPORT_SUMMARY_H

#include "base/text.h"
#include "views/report/report.h"

/* "succeeded", "failed" or "mixed". */
const char *hfk_compaction_outcome(const struct hfk_paging *paging);
/* As in "order 9, failed" or "by kcompactd0 41, migration". Empty for most causes. */
struct hfk_long_text hfk_cause_detail(const struct hfk_paging *paging);

/* Names are as they were recorded; an output escapes them. */
struct hfk_long_text hfk_finding_summary(const struct hfk_finding *finding,
					 const struct hfk_capture *capture);
/* Without any time. */
struct hfk_long_text hfk_group_summary(const struct hfk_finding_group *group,
				       const struct hfk_capture *capture);
struct hfk_long_text hfk_copies_summary(const struct hfk_copies *copies);
/* "2 ms", "2 ms to 5 ms" or "at most 5 ms" */
struct hfk_long_text hfk_bounds_text(struct hfk_bounds ns);
/* A sentence that says why the most is above the least. */
const char *hfk_doubt_text(enum hfk_doubt doubt);

#endif
