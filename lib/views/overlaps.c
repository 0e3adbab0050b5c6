// SPDX-License-Identifier: LGPL-2.1
/* Adds each paging event to the fences that were alive during it. */
#include "views/overlaps.h"

static bool is_of(const struct hfk_overlap *overlap, const struct hfk_task *task,
		  const struct hfk_paging *paging)
{
	return overlap->paging.cause == paging->cause &&
	       (overlap->task->host_tid == task->host_tid ||
		(overlap->paging.via == HFK_VIA_DEVICE && paging->via == HFK_VIA_DEVICE));
}

static struct hfk_overlap *find_overlap(const struct hfk_fence *fence, const struct hfk_task *task,
					const struct hfk_paging *paging)
{
	size_t i;

	for (i = 0; i < fence->overlap_count; i++) {
		struct hfk_overlap *overlap = &fence->overlaps[i];

		if (is_of(overlap, task, paging) && overlap->paging.via == paging->via &&
		    hfk_same_buffer(overlap->paging.mapping, paging->mapping))
			return overlap;
	}
	return NULL;
}

/* Returns what is left of @ns. */
static u64 subtract(struct hfk_overlap *overlap, u64 ns, u32 faults)
{
	u64 left = sub_sat(ns, overlap->paging.ns);

	overlap->paging.ns -= ns - left;
	overlap->paging.faults = sub_sat(overlap->paging.faults, faults);
	return left;
}

void hfk_overlaps_subtract_charged(struct hfk_fence *fence)
{
	size_t i, j;

	for (i = 0; i < fence->charged.count; i++) {
		const struct hfk_charge *charge = &fence->charged.charges[i];
		struct hfk_overlap *overlap = find_overlap(fence, charge->task, &charge->paging);
		u64 left = charge->ns_in_fence;

		if (overlap)
			left = subtract(overlap, left, charge->faults_in_fence);
		/* Paging inside a fault learns its buffer only when the fault ends. */
		for (j = 0; j < fence->overlap_count; j++)
			if (is_of(&fence->overlaps[j], charge->task, &charge->paging) &&
			    hfk_is_placeless(fence->overlaps[j].paging.mapping))
				left = subtract(&fence->overlaps[j], left, 0);
		if (!overlap)
			fence->other_overlap_ns = sub_sat(fence->other_overlap_ns, left);
	}
}

int hfk_overlap(struct hfk_fence *fence, struct hfk_task *task, const struct hfk_paging *paging)
{
	struct hfk_paging share =
		hfk_paging_within(paging, fence->first_seen, fence->end ?: UINT64_MAX);
	struct hfk_overlap *overlap;

	if (!share.ns)
		return 0;
	overlap = find_overlap(fence, task, &share);
	if (overlap) {
		hfk_paging_add(&overlap->paging, &share);
	} else if (fence->overlap_count == HFK_MAX_OVERLAPS) {
		fence->other_overlap_ns += share.ns;
	} else {
		if (hfk_grow(&fence->overlaps, &fence->overlap_capacity, fence->overlap_count,
			     sizeof(*overlap)))
			return -1;
		hfk_paging_hold(&share);
		fence->overlaps[fence->overlap_count++] =
			(struct hfk_overlap){ hfk_get(task), share };
	}
	return 0;
}

void hfk_overlaps_drop(struct hfk_overlap *overlaps, size_t count)
{
	size_t i;

	for (i = 0; i < count; i++) {
		hfk_put(overlaps[i].task);
		hfk_paging_drop(&overlaps[i].paging);
	}
}

int hfk_overlaps_stop_sharing(struct hfk_shared_overlaps *shared, struct hfk_fence *fence)
{
	size_t i;

	if (!fence->shares)
		return 0;
	fence->shares = false;
	shared->sharers--;
	for (i = 0; i < shared->count; i++)
		if (hfk_overlap(fence, shared->sums[i].task, &shared->sums[i].paging))
			return -1;
	return 0;
}

static void share(struct hfk_shared_overlaps *shared, const struct hfk_event *event)
{
	const struct hfk_paging *paging = &event->paging;
	struct hfk_overlap *sum;

	for (sum = shared->sums; sum < shared->sums + shared->count; sum++) {
		if (sum->task == event->task && sum->paging.mapping == paging->mapping &&
		    sum->paging.cause == paging->cause && sum->paging.via == paging->via) {
			hfk_paging_add(&sum->paging, paging);
			return;
		}
	}
	hfk_paging_hold(paging);
	shared->sums[shared->count++] = (struct hfk_overlap){ hfk_get(event->task), *paging };
}

/* Gives the shared sums to the fences that share them. From here on, all live fences share. */
static int hand_out(struct hfk_shared_overlaps *shared, struct hfk_fence_queue *live)
{
	struct hfk_fence *fence;

	TAILQ_FOREACH(fence, live, link) {
		if (hfk_overlaps_stop_sharing(shared, fence))
			return -1;
		fence->shares = true;
		shared->sharers++;
	}
	hfk_overlaps_drop(shared->sums, shared->count);
	shared->count = 0;
	shared->unshared_work = 0;
	return 0;
}

int hfk_overlap_live(struct hfk_shared_overlaps *shared, struct hfk_fence_queue *live,
		     const struct hfk_event *event)
{
	struct hfk_fence *fence;

	if (!event->paging.ns)
		return 0;
	TAILQ_FOREACH_REVERSE(fence, live, hfk_fence_queue, link) {
		if (fence->shares && fence->first_seen <= event->paging.begin)
			break;
		if (hfk_overlaps_stop_sharing(shared, fence) ||
		    hfk_overlap(fence, event->task, &event->paging))
			return -1;
		shared->unshared_work++;
	}
	if (shared->sharers)
		share(shared, event);
	/* Hand the sums out once that costs no more than the unshared fences have cost. */
	if (shared->count == HFK_MAX_SHARED_SUMS ||
	    shared->unshared_work > shared->sharers * shared->count)
		return hand_out(shared, live);
	return 0;
}
