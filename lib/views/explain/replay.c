// SPDX-License-Identifier: LGPL-2.1
/*
 * Paging is recorded when it ends, so only then does a sleep turn out to be part
 * of it. Changes of state therefore wait in a queue, where later events amend
 * them, before a sweep hands out the time between them.
 */
#include <stdlib.h>

#include "views/explain/replay.h"
#include "file/input.h"

#define QUEUE_SIZE 65536
#define UNSEEN HFK_STATES

struct thread {
	enum hfk_state swept; /* at the sweep's time */
	enum hfk_state latest; /* after the last event read, and since when */
	u64 latest_since;
	u64 last_change;
};

/* Changes are numbered from 1. */
struct change {
	struct thread *thread;
	u64 time;
	u64 previous; /* of the same thread */
	enum hfk_state state;
};

struct replay {
	const struct hfk_job_lookup *lookup;
	struct hfk_phases *phases;
	struct hfk_profile *profile;
	enum hfk_state running; /* or merely awake */
	struct hfk_map threads;

	struct change queue[QUEUE_SIZE];
	u64 queued;
	u64 swept;

	u64 now; /* the sweep's time */
	const struct hfk_path_segment *segments; /* those that it has not reached */
	size_t segment_count;
	const struct hfk_path_segment **around; /* the latest that it has, by depth */
	size_t depths;
};

static u64 key_of(const struct hfk_task *task)
{
	return task->start_time << 22 ^ task->host_tid;
}

/* NULL unless it is on the path. */
static struct thread *thread_of(const struct replay *replay, const struct hfk_task *task)
{
	return task ? hfk_map_get(&replay->threads, key_of(task)) : NULL;
}

static int add_thread(struct replay *replay, const struct hfk_task *task)
{
	struct thread *thread;

	if (!task || thread_of(replay, task))
		return 0;
	thread = hfk_zalloc(sizeof(*thread));
	if (!thread || hfk_map_put(&replay->threads, key_of(task), thread)) {
		free(thread);
		return -1;
	}
	thread->swept = UNSEEN;
	thread->latest = UNSEEN;
	return 0;
}

static void stop_at(const struct replay *replay, u64 time, u64 *end)
{
	if (time > replay->now)
		*end = min_u64(*end, time);
}

static enum hfk_state state_of(const struct replay *replay, const struct hfk_task *task)
{
	enum hfk_state state = thread_of(replay, task)->swept;

	return state == UNSEEN ? replay->running : state;
}

/* The thread that the path is on now, or NULL. Brings @end forward to when that may change. */
static const struct hfk_task *thread_on_path(struct replay *replay, u64 *end)
{
	const struct hfk_task *task = NULL;
	size_t depth;

	for (; replay->segment_count && replay->segments->begin <= replay->now;
	     replay->segments++, replay->segment_count--)
		if (replay->segments->end > replay->now)
			replay->around[replay->segments->depth] = replay->segments;
	if (replay->segment_count)
		stop_at(replay, replay->segments->begin, end);

	for (depth = 0; depth < replay->depths; depth++) {
		const struct hfk_path_segment *segment = replay->around[depth];

		if (!segment || segment->end <= replay->now)
			continue;
		/* Where two threads take turns, the sleeper has the path while it is awake. */
		if (segment->in_turns && task && state_of(replay, task) != HFK_STATE_ASLEEP)
			break;
		task = segment->task;
		stop_at(replay, segment->end, end);
	}
	return task;
}

static enum hfk_state state_in_flight(const struct hfk_job *job, u64 time)
{
	if (time < job->dependency_done)
		return HFK_STATE_DEPENDENCY;
	if (time < job->run || (job->scheduled && !job->run))
		return HFK_STATE_QUEUED;
	if (job->scheduled && time < job->ring_free)
		return HFK_STATE_BEHIND;
	return job->ring->driver->software && !job->synthetic ? HFK_STATE_UNSIGNALLED :
								HFK_STATE_DEVICE;
}

static int sweep_until(struct replay *replay, u64 time)
{
	const struct hfk_job *job = &replay->lookup->job;

	while (replay->now < time) {
		struct hfk_place place = { .after_submit = replay->now >= job->submit };
		enum hfk_state state;
		u64 end = time;

		stop_at(replay, job->submit, &end);
		stop_at(replay, job->dependency_done, &end);
		stop_at(replay, job->run, &end);
		stop_at(replay, job->ring_free, &end);
		place.task = thread_on_path(replay, &end);
		if (!place.task && !place.after_submit)
			place.task = job->task;
		if (place.task) {
			state = state_of(replay, place.task);
		} else {
			state = state_in_flight(job, replay->now);
			place.kind = state <= HFK_STATE_QUEUED ? HFK_PLACE_QUEUE : HFK_PLACE_RING;
		}
		if (hfk_phases_add_time(replay->phases, &place, state, replay->now, end))
			return -1;
		hfk_profile_sweep(replay->profile, place.task, end);
		replay->now = end;
	}
	return 0;
}

static int sweep_change(struct replay *replay)
{
	const struct change *change = &replay->queue[++replay->swept % QUEUE_SIZE];

	if (sweep_until(replay, change->time))
		return -1;
	change->thread->swept = change->state;
	return 0;
}

/* The thread's state at @time, and each one since, was @state after all. */
static void amend(struct replay *replay, struct thread *thread, u64 time, enum hfk_state state)
{
	u64 number = thread->last_change;

	while (number > replay->swept) {
		struct change *change = &replay->queue[number % QUEUE_SIZE];

		change->state = state;
		if (change->time <= time)
			return;
		number = change->previous;
	}
	thread->swept = state;
}

static int change_state(struct replay *replay, struct thread *thread, u64 time,
			enum hfk_state state)
{
	if (state == thread->latest)
		return 0;
	if (replay->queued - replay->swept == QUEUE_SIZE && sweep_change(replay))
		return -1;
	replay->queue[++replay->queued % QUEUE_SIZE] =
		(struct change){ thread, time, thread->last_change, state };
	thread->last_change = replay->queued;
	thread->latest = state;
	thread->latest_since = time;
	return 0;
}

static int on_own_event(struct replay *replay, struct thread *thread, const struct hfk_event *event)
{
	enum hfk_state state = replay->running;

	/* A thread that gets a CPU with no wake-up was woken before it had left the last. */
	if (event->type == HFK_RECORD_RUN && thread->latest != replay->running)
		amend(replay, thread, thread->latest_since, HFK_STATE_RUNNABLE);
	else if (thread->latest == UNSEEN)
		amend(replay, thread, thread->latest_since, replay->running);

	if (event->type == HFK_RECORD_PAGING)
		amend(replay, thread, event->paging.begin, replay->running);
	else if (event->type == HFK_RECORD_SLEEP || event->type == HFK_RECORD_BLOCK)
		state = HFK_STATE_ASLEEP;
	else if (event->type == HFK_RECORD_PREEMPT)
		state = HFK_STATE_RUNNABLE;
	return change_state(replay, thread, event->time, state);
}

static int on_wake(struct replay *replay, struct thread *thread, u64 time)
{
	if (thread->latest == UNSEEN)
		amend(replay, thread, thread->latest_since, HFK_STATE_ASLEEP);
	else if (thread->latest != HFK_STATE_ASLEEP)
		return 0;
	return change_state(replay, thread, time,
			    replay->lookup->shows_runs ? HFK_STATE_RUNNABLE : HFK_STATE_AWAKE);
}

/* Each thread's next event will tell what it has been doing since. */
static int on_loss(struct replay *replay, u64 time)
{
	struct thread *thread;
	size_t cursor = 0;

	while ((thread = hfk_map_next(&replay->threads, &cursor)))
		if (change_state(replay, thread, time, UNSEEN))
			return -1;
	return 0;
}

static int on_event(struct replay *replay, const struct hfk_event *event)
{
	struct thread *thread = thread_of(replay, event->task);

	if (event->type == HFK_RECORD_LOST)
		return on_loss(replay, event->time);
	if (event->type == HFK_EVENT_SAMPLES_LOST && event->lost.until >= replay->lookup->begin)
		replay->profile->lost += event->lost.count;
	if (thread && event->time >= replay->lookup->begin &&
	    hfk_profile_add(replay->profile, event))
		return -1;
	if (hfk_is_annotation(event))
		return 0;
	if (thread && on_own_event(replay, thread, event))
		return -1;
	if (event->type != HFK_RECORD_WAKE && event->type != HFK_RECORD_FORK)
		return 0;
	thread = thread_of(replay, event->target);
	return thread ? on_wake(replay, thread, event->time) : 0;
}

static int read_events(struct replay *replay, const struct hfk_reread *file)
{
	struct hfk_capture capture = { 0 };
	struct hfk_input input;
	struct hfk_event event;
	int result;

	result = hfk_rewind(file) ?: hfk_input_open(&input, file->fd, file->name, &capture);
	if (!result) {
		while (!result && (result = hfk_input_next(&input, &event)) > 0 &&
		       event.time <= replay->lookup->job.done)
			result = on_event(replay, &event);
		hfk_input_close(&input);
	}
	hfk_capture_release(&capture);
	return result < 0 ? -1 : 0;
}

static int compare_segments(const void *first, const void *second)
{
	const struct hfk_path_segment *a = first, *b = second;

	return descending(b->begin, a->begin) ?: descending(b->end, a->end);
}

static int replay_path(struct replay *replay, const struct hfk_reread *file)
{
	const struct hfk_job_lookup *lookup = replay->lookup;
	size_t i;

	if (lookup->path.detail && lookup->path.detail->segment_count) {
		replay->segments = lookup->path.detail->segments;
		replay->segment_count = lookup->path.detail->segment_count;
		qsort(lookup->path.detail->segments, replay->segment_count,
		      sizeof(*replay->segments), compare_segments);
	}
	for (i = 0; i < replay->segment_count; i++) {
		replay->depths = max_u64(replay->depths, replay->segments[i].depth + 1);
		if (add_thread(replay, replay->segments[i].task))
			return -1;
	}
	replay->around = hfk_zalloc((replay->depths + 1) * sizeof(void *));
	if (!replay->around || add_thread(replay, lookup->job.task) || read_events(replay, file))
		return -1;
	while (replay->swept < replay->queued)
		if (sweep_change(replay))
			return -1;
	return sweep_until(replay, lookup->job.done);
}

int hfk_replay(const struct hfk_job_lookup *lookup, const struct hfk_reread *file,
	       struct hfk_phases *phases, struct hfk_profile *profile)
{
	struct replay *replay = hfk_zalloc(sizeof(*replay));
	int result;

	if (!replay)
		return -1;
	replay->lookup = lookup;
	replay->phases = phases;
	replay->profile = profile;
	replay->running = lookup->shows_runs ? HFK_STATE_RUNNING : HFK_STATE_AWAKE;
	replay->now = lookup->begin;
	result = replay_path(replay, file);
	hfk_map_clear(&replay->threads, free);
	free(replay->around);
	free(replay);
	return result;
}
