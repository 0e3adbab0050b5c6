/* SPDX-License-Identifier: LGPL-2.1 */
/* What paging cost the run, in one of five states. */
#ifndef HFK_VIEWS_REPORT_VERDICT_H
#define HFK_VIEWS_REPORT_VERDICT_H

#include "blame/analysis.h"

/* The worst comes last. */
enum hfk_verdict_state {
	HFK_VERDICT_UNKNOWN,
	HFK_VERDICT_CLEAN,
	HFK_VERDICT_MINOR,
	HFK_VERDICT_POSSIBLE,
	HFK_VERDICT_DELAYED,
};

struct hfk_verdict {
	enum hfk_verdict_state state;
	struct hfk_bounds delay;
	u64 span_ns;
	u64 wall_ns; /* the span, with the start-up before it */
};

struct hfk_verdict hfk_verdict_of(const struct hfk_analysis *analysis, bool has_stall);
bool hfk_verdict_is_worse(const struct hfk_verdict *a, const struct hfk_verdict *b);
const char *hfk_verdict_state_name(enum hfk_verdict_state state);

#endif
