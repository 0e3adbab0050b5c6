/* SPDX-License-Identifier: LGPL-2.1 */
/* One fence of the fence list: its times, its waiters, and the paging in its lifetime. */
#ifndef HFK_VIEWS_FENCE_H
#define HFK_VIEWS_FENCE_H

#include "blame/path.h"

/* Beyond these limits, a fence's further waiters and faults are only summed. */
#define HFK_MAX_WAITERS 64
#define HFK_MAX_OVERLAPS 64

struct hfk_waiter {
	struct hfk_task *task;
	bool syncobj;
	u64 waits;
	u64 ns;
	u64 waiting_since; /* or 0 */
};

struct hfk_overlap {
	struct hfk_task *task;
	struct hfk_paging paging;
};

/* Times are 0 for what the capture did not see. */
struct hfk_fence {
	u64 id;
	u64 context;
	u64 seqno;
	struct hfk_timeline *timeline;
	struct hfk_task *creator;
	struct hfk_task *signaller; /* NULL for an interrupt, or if it is unknown */
	bool is_signaller_known;
	u64 init;
	u64 emit;
	u64 signal;
	u64 destroy;
	u64 first_seen;
	u64 end; /* of its lifetime: the signal, or else the destroy */

	struct hfk_waiter *waiters;
	size_t waiter_count;
	size_t waiter_capacity;
	u64 other_waits;
	struct hfk_path charged;
	struct hfk_overlap *overlaps; /* without what is charged */
	size_t overlap_count;
	size_t overlap_capacity;
	u64 other_overlap_ns;
	bool shares; /* the fence's latest overlaps are in sums that many fences share */

	TAILQ_ENTRY(hfk_fence) link;
};

TAILQ_HEAD(hfk_fence_queue, hfk_fence);

#endif
