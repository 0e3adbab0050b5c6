/* SPDX-License-Identifier: LGPL-2.1 */
/* What to change, in words. Names are as they were recorded; an output escapes them. */
#ifndef HFK_VIEWS_REMEDIES_ADVICE_H
#define HFK_VIEWS_REMEDIES_ADVICE_H

#include "base/text.h"
#include "views/remedies/table.h"
#include "views/report/report.h"

/* What a remedy is about. */
struct hfk_subject {
	const struct hfk_finding_group *group;
	const struct hfk_capture *capture;
	struct hfk_long_text
		place; /* the program's code that paged, as "load (model.c:41)"; or empty */
};

struct hfk_long_text hfk_remedy_text(const struct hfk_remedy *remedy,
				     const struct hfk_subject *subject);
struct hfk_long_text hfk_copies_advice(const struct hfk_copies *copies);

#endif
