// SPDX-License-Identifier: LGPL-2.1
/* Follows every fence, job or not, and hands each to a printer soon after it ends. */
#include <stdlib.h>

#include "model/selection.h"
#include "views/fence_list.h"
#include "views/overlaps.h"

/* A fault is recorded when it ends, so an ended fence is held back for this long. */
#define HOLD_NS (5 * NS_PER_S)
#define MAX_HELD 65536
/* A shorter wait for an unknown fence is only a check of one that signalled long ago. */
#define LEAST_UNKNOWN_WAIT_NS NS_PER_MS

struct fence_list {
	struct hfk_analysis analysis;
	struct hfk_blind_spots blind_spots;
	const struct hfk_fence_printer *printer;
	const struct hfk_read_options *options;
	struct hfk_map by_id;
	struct hfk_fence_queue live;
	struct hfk_fence_queue ended;
	size_t count;
	struct hfk_shared_overlaps shared;
};

static void forget_id(struct fence_list *list, const struct hfk_fence *fence)
{
	if (hfk_map_get(&list->by_id, fence->id) == fence)
		hfk_map_remove(&list->by_id, fence->id);
}

static void free_fence(struct fence_list *list, struct hfk_fence *fence)
{
	size_t i;

	forget_id(list, fence);
	TAILQ_REMOVE(fence->end ? &list->ended : &list->live, fence, link);
	list->count--;
	list->shared.sharers -= fence->shares;
	for (i = 0; i < fence->waiter_count; i++)
		hfk_put(fence->waiters[i].task);
	hfk_overlaps_drop(fence->overlaps, fence->overlap_count);
	hfk_path_release(&fence->charged);
	hfk_put(fence->timeline);
	hfk_put(fence->creator);
	hfk_put(fence->signaller);
	free(fence->waiters);
	free(fence->overlaps);
	free(fence);
}

static bool is_selected(const struct fence_list *list, const struct hfk_fence *fence)
{
	const struct hfk_read_options *options = list->options;

	return hfk_selects_task(options, fence->creator) &&
	       hfk_selects_timeline(options, fence->timeline) &&
	       hfk_selects_time(options, &list->analysis.capture, fence->first_seen,
				fence->end ?: UINT64_MAX);
}

static int print_and_free(struct fence_list *list, struct hfk_fence *fence)
{
	int result = hfk_overlaps_stop_sharing(&list->shared, fence);

	hfk_overlaps_subtract_charged(fence);
	if (!result && is_selected(list, fence))
		result = list->printer->fence(list->printer->owner, fence, &list->analysis.capture);
	free_fence(list, fence);
	return result;
}

static int on_paging(struct fence_list *list, const struct hfk_event *event)
{
	struct hfk_fence *fence;

	if (hfk_overlap_live(&list->shared, &list->live, event))
		return -1;
	TAILQ_FOREACH_REVERSE(fence, &list->ended, hfk_fence_queue, link) {
		if (fence->end <= event->paging.begin)
			break;
		if (hfk_overlap(fence, event->task, &event->paging))
			return -1;
	}
	return 0;
}

static struct hfk_waiter *find_waiter(const struct hfk_fence *fence, const struct hfk_task *task,
				      bool syncobj)
{
	size_t i;

	for (i = 0; i < fence->waiter_count; i++)
		if (fence->waiters[i].task->host_tid == task->host_tid &&
		    fence->waiters[i].syncobj == syncobj)
			return &fence->waiters[i];
	return NULL;
}

static int begin_wait(struct hfk_fence *fence, const struct hfk_event *event, bool syncobj)
{
	struct hfk_waiter *waiter = find_waiter(fence, event->task, syncobj);

	if (!waiter && fence->waiter_count == HFK_MAX_WAITERS) {
		fence->other_waits++;
		return 0;
	}
	if (!waiter) {
		if (hfk_grow(&fence->waiters, &fence->waiter_capacity, fence->waiter_count,
			     sizeof(*waiter)))
			return -1;
		waiter = &fence->waiters[fence->waiter_count++];
		*waiter = (struct hfk_waiter){ .task = hfk_get(event->task), .syncobj = syncobj };
	}
	waiter->waits++;
	waiter->waiting_since = event->time;
	return 0;
}

static void end_wait(struct fence_list *list, struct hfk_fence *fence,
		     const struct hfk_event *event, bool syncobj)
{
	struct hfk_waiter *waiter = find_waiter(fence, event->task, syncobj);

	if (!waiter || !waiter->waiting_since)
		return;
	waiter->ns += event->time - waiter->waiting_since;
	waiter->waiting_since = 0;
	if (!fence->init && !fence->end && fence->waiter_count == 1 &&
	    waiter->ns < LEAST_UNKNOWN_WAIT_NS)
		free_fence(list, fence);
}

static int end_lifetime(struct fence_list *list, struct hfk_fence *fence, u64 time)
{
	if (fence->end)
		return 0;
	TAILQ_REMOVE(&list->live, fence, link);
	TAILQ_INSERT_TAIL(&list->ended, fence, link);
	fence->end = max_u64(time, 1);
	return hfk_overlaps_stop_sharing(&list->shared, fence);
}

static struct hfk_fence *new_fence(struct fence_list *list, const struct hfk_event *event)
{
	struct hfk_fence *fence = hfk_zalloc(sizeof(*fence));

	if (!fence || hfk_map_put(&list->by_id, event->fence.id, fence)) {
		free(fence);
		return NULL;
	}
	TAILQ_INSERT_TAIL(&list->live, fence, link);
	list->count++;
	fence->id = event->fence.id;
	fence->context = event->fence.context;
	fence->first_seen = event->time;
	return fence;
}

static int update(struct fence_list *list, struct hfk_fence *fence, const struct hfk_event *event)
{
	fence->seqno = event->fence.seqno;
	switch (event->type) {
	case HFK_RECORD_FENCE_INIT:
		fence->init = event->time;
		fence->timeline = hfk_get(event->fence.timeline);
		fence->creator = hfk_get(event->task);
		break;
	case HFK_RECORD_FENCE_EMIT:
		fence->emit = event->time;
		break;
	case HFK_RECORD_FENCE_SIGNAL:
		if (fence->end)
			break;
		fence->signal = event->time;
		fence->signaller = hfk_get(event->task);
		fence->is_signaller_known = event->task || event->flags & HFK_CONTEXT_INTERRUPT;
		return end_lifetime(list, fence, event->time);
	case HFK_RECORD_FENCE_DESTROY:
		fence->destroy = event->time;
		forget_id(list, fence);
		return end_lifetime(list, fence, event->time);
	case HFK_RECORD_WAIT_BEGIN:
	case HFK_RECORD_SYNCOBJ_BEGIN:
		if (event->task)
			return begin_wait(fence, event, event->type == HFK_RECORD_SYNCOBJ_BEGIN);
		break;
	case HFK_RECORD_WAIT_END:
	case HFK_RECORD_SYNCOBJ_END:
		if (event->task)
			end_wait(list, fence, event, event->type == HFK_RECORD_SYNCOBJ_END);
		break;
	default:
		break;
	}
	return 0;
}

static int on_fence(struct fence_list *list, const struct hfk_event *event)
{
	struct hfk_fence *fence = hfk_map_get(&list->by_id, event->fence.id);

	/* The address has passed to another fence, and the destroy was lost. */
	if (fence &&
	    (event->type == HFK_RECORD_FENCE_INIT || fence->context != event->fence.context)) {
		forget_id(list, fence);
		if (end_lifetime(list, fence, event->time))
			return -1;
		fence = NULL;
	}
	if (!fence &&
	    (event->type == HFK_RECORD_FENCE_DESTROY || event->type == HFK_RECORD_FENCE_ENABLE ||
	     event->type == HFK_RECORD_WAIT_END || event->type == HFK_RECORD_SYNCOBJ_END))
		return 0;
	fence = fence ?: new_fence(list, event);
	return fence ? update(list, fence, event) : -1;
}

static struct hfk_fence *next_due(const struct fence_list *list, u64 now)
{
	struct hfk_fence *oldest = TAILQ_FIRST(&list->ended);

	if (oldest && (now > oldest->end + HOLD_NS || list->count > MAX_HELD))
		return oldest;
	return list->count > HFK_MAX_LIVE_JOBS ? TAILQ_FIRST(&list->live) : NULL;
}

static int on_event(void *owner, const struct hfk_event *event)
{
	struct fence_list *list = owner;
	struct hfk_fence *due;

	/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): TAILQ_REMOVE moves the head on */
	while ((due = next_due(list, event->time)))
		if (print_and_free(list, due))
			return -1;
	switch (hfk_event_types[event->type].shape) {
	case HFK_SHAPE_FENCE_START:
	case HFK_SHAPE_FENCE:
		return event->type == HFK_RECORD_FENCE_MEMBER ? 0 : on_fence(list, event);
	case HFK_SHAPE_PAGING:
		return on_paging(list, event);
	case HFK_SHAPE_UNKNOWN:
	case HFK_SHAPE_LOSS:
	case HFK_SHAPE_THREAD:
	case HFK_SHAPE_TARGET:
	case HFK_SHAPE_SERVICE:
	case HFK_SHAPE_WORK:
	case HFK_SHAPE_MODULE:
	case HFK_SHAPE_CALL:
	case HFK_SHAPE_RETURN:
	case HFK_SHAPE_LIBRARY:
	case HFK_SHAPE_COUNTER:
	case HFK_SHAPE_RANGE:
	case HFK_SHAPE_SAMPLE:
	case HFK_SHAPE_SAMPLE_LOSS:
		break;
	}
	return 0;
}

/* A job may be completed a little after its fence has been destroyed. */
static struct hfk_fence *fence_of(const struct fence_list *list, const struct hfk_job *job)
{
	struct hfk_fence *fence;

	TAILQ_FOREACH_REVERSE(fence, &list->ended, hfk_fence_queue, link) {
		if (job->synthetic || job->engine->call || fence->end < job->done)
			break;
		if (fence->id == job->fence_id && fence->init == job->init)
			return fence;
	}
	return NULL;
}

static int on_job(void *owner, const struct hfk_job *job, struct hfk_path *path)
{
	struct hfk_fence *fence = fence_of(owner, job);

	if (fence && !fence->charged.charges) {
		fence->charged = *path;
		*path = (struct hfk_path){ 0 };
	}
	return 0;
}

/* Prints a queue's fences unless something has already failed, and frees them either way. */
static int drain(struct fence_list *list, const struct hfk_fence_queue *queue, int result)
{
	struct hfk_fence *fence, *next;

	for (fence = TAILQ_FIRST(queue); fence; fence = next) {
		next = TAILQ_NEXT(fence, link);
		if (result)
			free_fence(list, fence);
		else
			result = print_and_free(list, fence);
	}
	return result;
}

int hfk_fence_list_print(int fd, const char *name, const struct hfk_read_options *options,
			 const struct hfk_fence_printer *printer)
{
	/* The other filters may select a fence, and not its job. */
	const struct hfk_read_options times = { .from_ns = options->from_ns,
						.to_ns = options->to_ns };
	struct fence_list *list = hfk_zalloc(sizeof(*list));
	const struct hfk_listener listener = { .on_event = on_event,
					       .on_job = on_job,
					       .owner = list,
					       .selection =
						       hfk_selects_all(&times) ? NULL : &times };
	int result;

	if (!list)
		return -1;
	list->printer = printer;
	list->options = options;
	TAILQ_INIT(&list->live);
	TAILQ_INIT(&list->ended);
	result = hfk_analyse(&list->analysis, fd, name, &listener);
	result = drain(list, &list->live, drain(list, &list->ended, result));
	if (!result && printer->end) {
		hfk_find_blind_spots(&list->blind_spots, &list->analysis);
		result = printer->end(printer->owner, &list->analysis.capture, &list->blind_spots);
	}
	hfk_overlaps_drop(list->shared.sums, list->shared.count);
	hfk_map_clear(&list->by_id, NULL);
	hfk_analysis_release(&list->analysis);
	free(list);
	return result;
}
