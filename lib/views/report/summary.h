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
struct hfk_long_text hfk_copies_summary(const struct hfk_copies *copies);

#endif
