/* SPDX-License-Identifier: LGPL-2.1 */
/* Tells from a thread's latest sleeps whether a timer paces the thread, or only pauses it. */
#ifndef HFK_VERDICT_TIMERS_H
#define HFK_VERDICT_TIMERS_H

#include "base/base.h"

#define HFK_LATEST_SLEEPS 8
/* A loop that misses ticks is taken to need at most so many for its quickest turns. */
#define HFK_MOST_TICKS 4

enum hfk_timer_kind {
	HFK_TIMER_UNKNOWN,
	HFK_TIMER_PAUSES, /* the sleep has a steady length */
	HFK_TIMER_PACES, /* the wake-ups have a steady period */
};

struct hfk_timer {
	enum hfk_timer_kind kind;
	u64 since_last; /* from the previous wake-up to this one */
	u64 period; /* the usual time between the wake-ups, or HFK_UNKNOWN */
	u64 longest; /* of the latest sleeps */
	bool is_early; /* too few sleeps have been seen to rule a period out */
	bool is_on_tick; /* this wake-up keeps the period, which may be chance */
	bool always; /* every sleep of the thread so far has had this length */
};

/* Ready for use when zeroed. */
struct hfk_sleep_samples {
	u64 lengths[HFK_LATEST_SLEEPS];
	u64 periods[HFK_LATEST_SLEEPS];
	u64 count;
	u64 last_end; /* the caller sets it before the first sleep */
};

/* Takes each sleep in turn. */
struct hfk_timer hfk_timer_judge(struct hfk_sleep_samples *samples, u64 begin, u64 end);
/* Whether a wake-up at @time would keep the period of the latest three. */
bool hfk_timer_is_due(const struct hfk_sleep_samples *samples, u64 time);

#endif
