/* SPDX-License-Identifier: LGPL-2.1 */
/* What a thread did when it was not running, oldest first, in bounded memory. */
#ifndef HFK_VERDICT_INTERVALS_H
#define HFK_VERDICT_INTERVALS_H

#include "event/event.h"

/* What time is spent on. */
enum hfk_kind {
	HFK_KIND_PAGING,
	HFK_KIND_RUNNING,
	HFK_KIND_CPU_WAIT,
	HFK_KIND_CPU_QUOTA,
	HFK_KIND_IO,
	HFK_KIND_LOCK,
	HFK_KIND_SLEEP,
	HFK_KIND_DEVICE,
	HFK_KIND_UNWATCHED,
	HFK_KIND_TRACER,
	HFK_KINDS,
	HFK_KIND_THREAD = HFK_KINDS, /* in an interval only: whatever its waker was doing */
};

/* @ns of one kind, somewhere between @begin and @end. Holds a reference to its name. */
struct hfk_interval {
	u64 begin;
	u64 end;
	u64 ns;
	u64 gained; /* what it added to the least lead, most of it in @slot */
	u64 waker; /* the serial of a watched waker, or 0 */
	union {
		void *name; /* may be NULL */
		struct hfk_mapping *mapping; /* of paging */
		struct hfk_task *by;
	};
	u8 kind;
	u8 cause;
	u8 slot;
};

/* Both @begin and @end ascend. Intervals that were summed share their times. */
struct hfk_intervals {
	struct hfk_interval *items;
	size_t count;
	size_t capacity;
};

int hfk_intervals_append(struct hfk_intervals *intervals, const struct hfk_interval *interval);
/* Removes all time from @time on. */
void hfk_intervals_cut(struct hfk_intervals *intervals, u64 time);
/* Sums the older half into fewer intervals, none of which spans @border. */
void hfk_intervals_fold(struct hfk_intervals *intervals, u64 border);
/* The index of the first interval that ends after @time. */
size_t hfk_intervals_after(const struct hfk_intervals *intervals, u64 time);
void hfk_intervals_release(struct hfk_intervals *intervals);

/* The share of @ns, which is spread over the interval, that lies in a window. */
static inline u64 hfk_interval_share(const struct hfk_interval *interval, u64 ns, u64 begin,
				     u64 end)
{
	if (begin <= interval->begin && end >= interval->end)
		return ns;
	return mul_div(ns, sub_sat(min_u64(end, interval->end), max_u64(begin, interval->begin)),
		       interval->end - interval->begin);
}

#endif
