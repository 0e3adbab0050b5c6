// SPDX-License-Identifier: LGPL-2.1
/* Turns buffer moves, and waits for their copy jobs, into paging. */
#include <stdlib.h>
#include <string.h>

#include "model/device/moves.h"

#define MAX_THREADS 4096
#define MAX_JOBS 4096

/* What one thread is in. @move_begin is 0 outside a move, and @wait_begin outside a wait. */
struct activity {
	u64 move_begin;
	u64 wait_begin;
	struct hfk_move move;
	u32 ioctl;
	bool needs_job;
};

static struct activity *activity_of(const struct hfk_moves *moves, const struct hfk_event *event)
{
	return event->task ? hfk_map_get(&moves->threads, event->task->host_tid) : NULL;
}

static struct activity *begin_activity(struct hfk_moves *moves, const struct hfk_event *event)
{
	struct activity *activity = activity_of(moves, event);

	if (activity)
		return activity;
	if (moves->threads.count == MAX_THREADS)
		hfk_moves_forget(moves);
	activity = hfk_zalloc(sizeof(*activity));
	if (activity && !hfk_map_put(&moves->threads, event->task->host_tid, activity))
		return activity;
	free(activity);
	return NULL;
}

static void end_activity(struct hfk_moves *moves, const struct hfk_event *event)
{
	free(hfk_map_remove(&moves->threads, event->task->host_tid));
}

static struct hfk_paging describe(const struct hfk_move *move, u64 begin, u64 end)
{
	return (struct hfk_paging){ .begin = begin,
				    .end = end,
				    .ns = end - begin,
				    .bytes = move->bytes,
				    .calls = 1,
				    .cause = HFK_CAUSE_BUFFER_MOVE,
				    .detail = move->direction };
}

int hfk_move_enter(struct hfk_model *model, const struct hfk_event *event)
{
	struct activity *activity;

	if (!event->task)
		return 0;
	activity = begin_activity(&model->moves, event);
	if (!activity)
		return -1;
	*activity = (struct activity){ .move_begin = max_u64(event->time, 1),
				       .ioctl = event->module.ioctl };
	return 0;
}

void hfk_move_describe(struct hfk_model *model, const struct hfk_event *event,
		       enum hfk_direction direction, u64 bytes, bool needs_job)
{
	struct activity *activity = activity_of(&model->moves, event);

	if (!activity || !activity->move_begin)
		return;
	activity->move = (struct hfk_move){ ++model->moves.last_id, bytes, direction };
	activity->needs_job = needs_job;
}

int hfk_move_leave(struct hfk_model *model, const struct hfk_event *event,
		   struct hfk_thread *thread)
{
	const struct activity *activity = activity_of(&model->moves, event);
	struct hfk_paging paging;
	int result = 0;

	if (!activity)
		return 0;
	if (thread && activity->move.id && !activity->needs_job) {
		paging = describe(&activity->move, min_u64(activity->move_begin, event->time),
				  event->time);
		paging.ioctl = activity->ioctl;
		result = hfk_model_hold_up(model, thread, paging);
	}
	end_activity(&model->moves, event);
	return result;
}

void hfk_moves_note_submit(struct hfk_model *model, struct hfk_job *job,
			   const struct hfk_event *event)
{
	struct activity *activity = activity_of(&model->moves, event);

	if (!activity || !activity->move_begin)
		return;
	job->own = true;
	job->move = activity->move;
	activity->needs_job = false;
}

static void forget_jobs(struct hfk_moves *moves, size_t count)
{
	size_t i;

	for (i = 0; i < count; i++) {
		moves->forgotten_until = moves->jobs[i].done;
		hfk_put(moves->jobs[i].mover);
	}
	moves->count -= count;
	if (moves->count)
		memmove(moves->jobs, moves->jobs + count, moves->count * sizeof(*moves->jobs));
}

int hfk_moves_note_done(struct hfk_model *model, const struct hfk_job *job)
{
	struct hfk_moves *moves = &model->moves;

	if (!job->move.id || !job->done || job->inexact)
		return 0;
	if (moves->count == MAX_JOBS)
		forget_jobs(moves, MAX_JOBS / 4);
	if (hfk_grow(&moves->jobs, &moves->capacity, moves->count, sizeof(*moves->jobs)))
		return -1;
	moves->jobs[moves->count++] = (struct hfk_move_job){
		.move = job->move,
		.mover = hfk_get(job->task),
		.engine = job->engine,
		.context = job->context,
		.seqno = job->seqno,
		.start = hfk_job_start(job),
		.done = job->done,
	};
	return 0;
}

static bool is_awaited(const struct hfk_move_job *job, const struct hfk_move_wait *wait)
{
	size_t i;

	for (i = 0; i < wait->fence_count; i++)
		if (wait->fences[i].context == job->context && wait->fences[i].seqno >= job->seqno)
			return true;
	return false;
}

struct hfk_move_job *hfk_moves_next(const struct hfk_moves *moves, struct hfk_move_wait *wait,
				    struct hfk_paging *share)
{
	while (wait->passed < moves->count) {
		struct hfk_move_job *job = &moves->jobs[moves->count - ++wait->passed];
		u64 begin = max_u64(job->start, wait->begin), end = min_u64(job->done, wait->end);

		if (job->done <= wait->begin)
			break;
		if (begin >= end || !is_awaited(job, wait))
			continue;
		*share = describe(&job->move, begin, end);
		/* A large buffer takes several jobs. */
		if (job->move.id == wait->last_id) {
			share->bytes = 0;
			share->calls = 0;
		}
		wait->last_id = job->move.id;
		/* Moves on two engines overlap, and the time passes only once. */
		wait->end = begin;
		return job;
	}
	return NULL;
}

static int end_wait(struct hfk_model *model, const struct hfk_event *event,
		    struct hfk_thread *thread, const struct activity *activity)
{
	const struct hfk_fence_name fence = { event->fence.context, event->fence.seqno };
	struct hfk_move_wait wait = { &fence, 1, .begin = activity->wait_begin,
				      .end = event->time };
	struct hfk_paging sums[HFK_DIRECTIONS] = { 0 }, share, *sum;
	const struct hfk_move_job *job;
	u64 ns = 0;

	while ((job = hfk_moves_next(&model->moves, &wait, &share))) {
		/* The bytes of a move that this thread made have been counted already. */
		if (job->mover && job->mover->host_tid == event->task->host_tid) {
			share.bytes = 0;
			share.calls = 0;
		}
		sum = &sums[share.detail];
		if (sum->ns)
			hfk_paging_add(sum, &share);
		else
			*sum = share;
		ns += share.ns;
	}
	/*
	 * A wait that was mostly for other work stays a sleep, which may have been time to spare.
	 */
	if (2 * ns < event->time - activity->wait_begin)
		return 0;
	for (ns = 0, sum = sums; sum < sums + HFK_DIRECTIONS; sum++) {
		if (!sum->ns)
			continue;
		/* Each direction's sum spans the whole wait, and so encloses the sum before it. */
		ns += sum->ns;
		sum->ns = ns;
		sum->begin = activity->wait_begin;
		sum->end = event->time;
		sum->ioctl = activity->ioctl;
		if (hfk_model_hold_up(model, thread, *sum))
			return -1;
	}
	return 0;
}

int hfk_moves_add_wait(struct hfk_model *model, const struct hfk_event *event,
		       struct hfk_thread *thread)
{
	struct hfk_moves *moves = &model->moves;
	struct activity *activity;
	int result = 0;

	if (!thread || !moves->last_id)
		return 0;
	activity = begin_activity(moves, event);
	if (!activity)
		return -1;
	if (event->type == HFK_RECORD_WAIT_BEGIN) {
		activity->wait_begin = max_u64(event->time, 1);
		return 0;
	}
	/* A wait inside a move counts as a part of the move. */
	if (activity->wait_begin && !activity->move.id)
		result = end_wait(model, event, thread, activity);
	activity->wait_begin = 0;
	if (!activity->move_begin)
		end_activity(moves, event);
	return result;
}

void hfk_moves_forget(struct hfk_moves *moves)
{
	hfk_map_clear(&moves->threads, free);
}

void hfk_moves_release(struct hfk_moves *moves)
{
	hfk_moves_forget(moves);
	forget_jobs(moves, moves->count);
	free(moves->jobs);
}
