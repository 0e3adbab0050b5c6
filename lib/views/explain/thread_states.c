// SPDX-License-Identifier: LGPL-2.1
/*
 * Finds when the threads on a job's path ran, slept or waited for a CPU. Paging is recorded when
 * it ends, so only then does a sleep turn out to be part of the paging. Changes of state therefore
 * wait in a queue, where later events amend them, before a sweep hands out the time between them.
 */
#include <stdlib.h>

#include "views/explain/thread_states.h"
#include "file/input.h"

#define QUEUE_SIZE 65536
#define UNSEEN HFK_STATES

struct thread {
	enum hfk_state swept; /* the state at the sweep's time */
	enum hfk_state latest; /* the state after the last event read */
	u64 latest_since;
	u64 last_change;
};

/* Changes are numbered from 1. */
struct change {
	struct thread *thread;
	u64 time;
	u64 previous; /* the number of the same thread's previous change */
	enum hfk_state state;
};

struct sweep {
	const struct hfk_job_lookup *lookup;
	struct hfk_phases *phases;
	struct hfk_profile *profile;
	/* HFK_STATE_RUNNING, or HFK_STATE_AWAKE if the capture does not tell. */
	enum hfk_state running;
	struct hfk_map threads;

	struct change queue[QUEUE_SIZE];
	u64 queued;
	u64 swept;

	u64 now; /* the sweep's time */
	const struct hfk_path_segment *segments; /* the segments that the sweep has not reached */
	size_t segment_count;
	/* By depth, the latest segment that the sweep has reached. */
	const struct hfk_path_segment **around;
	size_t depths;
};

static u64 key_of(const struct hfk_task *task)
{
	return task->start_time << 22 ^ task->host_tid;
}

/* NULL unless the task is on the path. */
static struct thread *thread_of(const struct sweep *sweep, const struct hfk_task *task)
{
	return task ? hfk_map_get(&sweep->threads, key_of(task)) : NULL;
}

static int add_thread(struct sweep *sweep, const struct hfk_task *task)
{
	struct thread *thread;

	if (!task || thread_of(sweep, task))
		return 0;
	thread = hfk_zalloc(sizeof(*thread));
	if (!thread || hfk_map_put(&sweep->threads, key_of(task), thread)) {
		free(thread);
		return -1;
	}
	thread->swept = UNSEEN;
	thread->latest = UNSEEN;
	return 0;
}

static void stop_at(const struct sweep *sweep, u64 time, u64 *end)
{
	if (time > sweep->now)
		*end = min_u64(*end, time);
}

static enum hfk_state state_of(const struct sweep *sweep, const struct hfk_task *task)
{
	enum hfk_state state = thread_of(sweep, task)->swept;

	return state == UNSEEN ? sweep->running : state;
}

/* The thread that the path is on now, or NULL. Brings @end forward to when that may change. */
static const struct hfk_task *thread_on_path(struct sweep *sweep, u64 *end)
{
	const struct hfk_task *task = NULL;
	size_t depth;

	for (; sweep->segment_count && sweep->segments->begin <= sweep->now;
	     sweep->segments++, sweep->segment_count--)
		if (sweep->segments->end > sweep->now)
			sweep->around[sweep->segments->depth] = sweep->segments;
	if (sweep->segment_count)
		stop_at(sweep, sweep->segments->begin, end);

	for (depth = 0; depth < sweep->depths; depth++) {
		const struct hfk_path_segment *segment = sweep->around[depth];

		if (!segment || segment->end <= sweep->now)
			continue;
		/* Where two threads take turns, the sleeper has the path while it is awake. */
		if (segment->in_turns && task && state_of(sweep, task) != HFK_STATE_ASLEEP)
			break;
		task = segment->task;
		stop_at(sweep, segment->end, end);
	}
	return task;
}

static enum hfk_state state_in_flight(const struct hfk_job *job, u64 time)
{
	if (time < job->dependency_done)
		return HFK_STATE_DEPENDENCY;
	if (time < job->run || (job->scheduled && !job->run))
		return HFK_STATE_QUEUED;
	if (job->scheduled && time < job->engine_free_at)
		return HFK_STATE_BEHIND;
	return job->engine->rules->software && !job->synthetic ? HFK_STATE_UNSIGNALLED :
								 HFK_STATE_DEVICE;
}

static int sweep_until(struct sweep *sweep, u64 time)
{
	const struct hfk_job *job = &sweep->lookup->job;

	while (sweep->now < time) {
		struct hfk_place place = { .after_submit = sweep->now >= job->submit };
		enum hfk_state state;
		u64 end = time;

		stop_at(sweep, job->submit, &end);
		stop_at(sweep, job->dependency_done, &end);
		stop_at(sweep, job->run, &end);
		stop_at(sweep, job->engine_free_at, &end);
		place.task = thread_on_path(sweep, &end);
		if (!place.task && !place.after_submit)
			place.task = job->task;
		if (place.task) {
			state = state_of(sweep, place.task);
		} else {
			state = state_in_flight(job, sweep->now);
			place.kind = state <= HFK_STATE_QUEUED ? HFK_PLACE_QUEUE : HFK_PLACE_ENGINE;
		}
		if (hfk_phases_add_time(sweep->phases, &place, state, sweep->now, end))
			return -1;
		hfk_profile_sweep(sweep->profile, place.task, end);
		sweep->now = end;
	}
	return 0;
}

static int sweep_change(struct sweep *sweep)
{
	const struct change *change = &sweep->queue[++sweep->swept % QUEUE_SIZE];

	if (sweep_until(sweep, change->time))
		return -1;
	change->thread->swept = change->state;
	return 0;
}

/* Sets the thread's state at @time, and each of its states since, to @state. */
static void amend(struct sweep *sweep, struct thread *thread, u64 time, enum hfk_state state)
{
	u64 number = thread->last_change;

	while (number > sweep->swept) {
		struct change *change = &sweep->queue[number % QUEUE_SIZE];

		change->state = state;
		if (change->time <= time)
			return;
		number = change->previous;
	}
	thread->swept = state;
}

static int change_state(struct sweep *sweep, struct thread *thread, u64 time, enum hfk_state state)
{
	if (state == thread->latest)
		return 0;
	if (sweep->queued - sweep->swept == QUEUE_SIZE && sweep_change(sweep))
		return -1;
	sweep->queue[++sweep->queued % QUEUE_SIZE] =
		(struct change){ thread, time, thread->last_change, state };
	thread->last_change = sweep->queued;
	thread->latest = state;
	thread->latest_since = time;
	return 0;
}

static int on_own_event(struct sweep *sweep, struct thread *thread, const struct hfk_event *event)
{
	enum hfk_state state = sweep->running;

	/* A thread that gets a CPU with no wake-up was woken before it had left its last CPU. */
	if (event->type == HFK_RECORD_RUN && thread->latest != sweep->running)
		amend(sweep, thread, thread->latest_since, HFK_STATE_RUNNABLE);
	else if (thread->latest == UNSEEN)
		amend(sweep, thread, thread->latest_since, sweep->running);

	if (event->type == HFK_RECORD_PAGING)
		amend(sweep, thread, event->paging.begin, sweep->running);
	else if (event->type == HFK_RECORD_SLEEP || event->type == HFK_RECORD_BLOCK)
		state = HFK_STATE_ASLEEP;
	else if (event->type == HFK_RECORD_PREEMPT)
		state = HFK_STATE_RUNNABLE;
	return change_state(sweep, thread, event->time, state);
}

static int on_wake(struct sweep *sweep, struct thread *thread, u64 time)
{
	if (thread->latest == UNSEEN)
		amend(sweep, thread, thread->latest_since, HFK_STATE_ASLEEP);
	else if (thread->latest != HFK_STATE_ASLEEP)
		return 0;
	return change_state(sweep, thread, time,
			    sweep->lookup->shows_runs ? HFK_STATE_RUNNABLE : HFK_STATE_AWAKE);
}

/* Each thread's next event will tell what it has been doing since. */
static int on_loss(struct sweep *sweep, u64 time)
{
	struct thread *thread;
	size_t cursor = 0;

	while ((thread = hfk_map_next(&sweep->threads, &cursor)))
		if (change_state(sweep, thread, time, UNSEEN))
			return -1;
	return 0;
}

static int on_event(struct sweep *sweep, const struct hfk_event *event)
{
	struct thread *thread = thread_of(sweep, event->task);

	if (event->type == HFK_RECORD_LOST)
		return on_loss(sweep, event->time);
	if (event->type == HFK_EVENT_SAMPLES_LOST && event->lost.until >= sweep->lookup->begin)
		sweep->profile->lost += event->lost.count;
	if (thread && event->time >= sweep->lookup->begin && hfk_profile_add(sweep->profile, event))
		return -1;
	if (hfk_is_annotation(event))
		return 0;
	if (thread && on_own_event(sweep, thread, event))
		return -1;
	if (event->type != HFK_RECORD_WAKE && event->type != HFK_RECORD_FORK)
		return 0;
	thread = thread_of(sweep, event->target);
	return thread ? on_wake(sweep, thread, event->time) : 0;
}

static int read_events(struct sweep *sweep, const struct hfk_reread *file)
{
	struct hfk_capture capture = { 0 };
	struct hfk_input input;
	struct hfk_event event;
	int result;

	result = hfk_rewind(file) ?: hfk_input_open(&input, file->fd, file->name, &capture);
	if (!result) {
		while (!result && (result = hfk_input_next(&input, &event)) > 0 &&
		       event.time <= sweep->lookup->job.done)
			result = on_event(sweep, &event);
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

static int sweep_path(struct sweep *sweep, const struct hfk_reread *file)
{
	const struct hfk_job_lookup *lookup = sweep->lookup;
	size_t i;

	if (lookup->path.detail && lookup->path.detail->segment_count) {
		sweep->segments = lookup->path.detail->segments;
		sweep->segment_count = lookup->path.detail->segment_count;
		qsort(lookup->path.detail->segments, sweep->segment_count, sizeof(*sweep->segments),
		      compare_segments);
	}
	for (i = 0; i < sweep->segment_count; i++) {
		sweep->depths = max_u64(sweep->depths, sweep->segments[i].depth + 1);
		if (add_thread(sweep, sweep->segments[i].task))
			return -1;
	}
	sweep->around = hfk_zalloc((sweep->depths + 1) * sizeof(void *));
	if (!sweep->around || add_thread(sweep, lookup->job.task) || read_events(sweep, file))
		return -1;
	while (sweep->swept < sweep->queued)
		if (sweep_change(sweep))
			return -1;
	return sweep_until(sweep, lookup->job.done);
}

int hfk_thread_states_sweep(const struct hfk_job_lookup *lookup, const struct hfk_reread *file,
			    struct hfk_phases *phases, struct hfk_profile *profile)
{
	struct sweep *sweep = hfk_zalloc(sizeof(*sweep));
	int result;

	if (!sweep)
		return -1;
	sweep->lookup = lookup;
	sweep->phases = phases;
	sweep->profile = profile;
	sweep->running = lookup->shows_runs ? HFK_STATE_RUNNING : HFK_STATE_AWAKE;
	sweep->now = lookup->begin;
	result = sweep_path(sweep, file);
	hfk_map_clear(&sweep->threads, free);
	free(sweep->around);
	free(sweep);
	return result;
}
