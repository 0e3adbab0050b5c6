/* SPDX-License-Identifier: LGPL-2.1 */
/* The ranges that each thread has open. They only label jobs, and play no part in blame. */
#ifndef HFK_MODEL_RANGES_H
#define HFK_MODEL_RANGES_H

#include "base/map.h"
#include "event/event.h"

#define HFK_MAX_RANGE_DEPTH 16
#define HFK_MAX_RANGED_THREADS 16384

struct hfk_range {
	const struct hfk_task *task;
	const char *name;
	u64 begin;
	u64 end;
	bool is_cut; /* the end was not seen, and @end is when the range was given up */
};

/* Ready for use when zeroed. */
struct hfk_ranges {
	struct hfk_map threads; /* the threads with a range open, by the host's tid */
	u64 cut; /* the ranges cut by lost events, unread text or the limit of threads */
	int (*on_end)(void *owner, const struct hfk_range *range); /* may be NULL */
	void *owner;
};

int hfk_ranges_take(struct hfk_ranges *ranges, const struct hfk_event *event);
/* "step 3 > upload": the names of the ranges open on @task, the outermost first. NULL for none. */
struct hfk_note *hfk_ranges_label(const struct hfk_ranges *ranges, const struct hfk_task *task);
/* Gives up the open ranges, and frees all memory. */
int hfk_ranges_end(struct hfk_ranges *ranges, u64 time);

/* Takes every event. */
static inline int hfk_ranges_add(struct hfk_ranges *ranges, const struct hfk_event *event)
{
	return event->type == HFK_RECORD_RANGE || ranges->threads.count ?
		       hfk_ranges_take(ranges, event) :
		       0;
}

#endif
