/* SPDX-License-Identifier: LGPL-2.1 */
/* What to change, for each finding. */
#ifndef HFK_VIEWS_REPORT_ADVICE_H
#define HFK_VIEWS_REPORT_ADVICE_H

#include "base/text.h"
#include "views/report/report.h"

/* Names are as they were recorded; an output escapes them. */
struct hfk_long_text hfk_finding_advice(const struct hfk_finding *finding,
					const struct hfk_capture *capture);
struct hfk_long_text hfk_copies_advice(const struct hfk_copies *copies);

#endif
