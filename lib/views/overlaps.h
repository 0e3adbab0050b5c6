/* SPDX-License-Identifier: LGPL-2.1 */
/* The paging that lies in each fence's lifetime, whether or not it was charged. */
#ifndef HFK_VIEWS_OVERLAPS_H
#define HFK_VIEWS_OVERLAPS_H

#include "views/fence.h"

#define HFK_MAX_SHARED_SUMS 256

/*
 * All but the youngest live fences get the same paging. So that paging is summed once for the
 * fences that share it, which come first in their queue, and is handed out now and then. Ready for
 * use when zeroed.
 */
struct hfk_shared_overlaps {
	struct hfk_overlap sums[HFK_MAX_SHARED_SUMS];
	size_t count;
	size_t sharers;
	size_t unshared_work; /* since the sums were last handed out */
};

/* Adds a paging event to the fences in @live, which is in the order of first sight. */
int hfk_overlap_live(struct hfk_shared_overlaps *shared, struct hfk_fence_queue *live,
		     const struct hfk_event *event);
/* Adds paging to a fence that does not share. */
int hfk_overlap(struct hfk_fence *fence, struct hfk_task *task, const struct hfk_paging *paging);
/* Must be called before a fence ends, or is printed. */
int hfk_overlaps_stop_sharing(struct hfk_shared_overlaps *shared, struct hfk_fence *fence);
void hfk_overlaps_subtract_charged(struct hfk_fence *fence);
void hfk_overlaps_drop(struct hfk_overlap *overlaps, size_t count);

#endif
