/* SPDX-License-Identifier: LGPL-2.1 */
/* A lead is how much earlier a thread or a job would be, if some paging were taken out. */
#ifndef HFK_VERDICT_LEAD_H
#define HFK_VERDICT_LEAD_H

#include "base/base.h"

/* Several replays run at once, each in a slot. The first takes out all paging. */
#define HFK_SLOTS 20
#define HFK_ALL_PAGING 0

/* Why the most of a lead is above its least. */
enum hfk_doubt {
	HFK_DOUBT_NONE, /* the cost of the exceptions around faults, which is not timed */
	HFK_DOUBT_SPIN,
	HFK_DOUBT_SLEEP,
	HFK_DOUBT_DEVICE,
	HFK_DOUBT_QUEUE,
	/* These three are about time that may have been paging, which the capture cannot show. */
	HFK_DOUBT_READS,
	HFK_DOUBT_UNWATCHED,
	HFK_DOUBT_MISSING,
	HFK_DOUBTS
};

struct hfk_bounds {
	u64 least;
	u64 most;
};

struct hfk_lead {
	u64 least;
	u64 most;
	/* The doubt that has most widened it lately, and by how much that leads the others. */
	u64 doubt_ns : 56;
	u64 doubt : 8;
};

/* Whether the two differ by enough to be worth telling. */
static inline bool hfk_is_wide(struct hfk_bounds ns)
{
	return ns.most - ns.least > ns.least / 10;
}

static inline u64 hfk_width(const struct hfk_lead *lead)
{
	return lead->most - lead->least;
}

/* Different doubts cancel each other out, so one that has most of the time is the one left. */
static inline void hfk_lead_doubt(struct hfk_lead *lead, enum hfk_doubt doubt, u64 ns)
{
	if (lead->doubt == doubt) {
		lead->doubt_ns += ns;
	} else if (ns <= lead->doubt_ns) {
		lead->doubt_ns -= ns;
	} else {
		lead->doubt = doubt;
		lead->doubt_ns = ns - lead->doubt_ns;
	}
}

/* @doubt is the reason, if that widens the lead. */
static inline void hfk_lead_set(struct hfk_lead *lead, u64 least, u64 most, enum hfk_doubt doubt)
{
	u64 width = hfk_width(lead);

	lead->least = least;
	lead->most = max_u64(least, most);
	if (hfk_width(lead) > width)
		hfk_lead_doubt(lead, doubt, hfk_width(lead) - width);
	else if (hfk_width(lead) < lead->doubt_ns)
		lead->doubt_ns = hfk_width(lead);
}

#endif
