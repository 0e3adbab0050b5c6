// SPDX-License-Identifier: LGPL-2.1
/*
 * Writes each watched thread's history from its sleeps, wake-ups and paging, and forgets exited
 * threads.
 */
#include <stdlib.h>
#include <string.h>

#include "model/nesting.h"
#include "model/sleeps.h"
#include "model/threads.h"

/* The living threads share a budget of steps, and so do those that have exited. */
#define LIVING_STEPS (1U << 19)
#define EXITED_STEPS (1U << 17)
#define MOST_STEPS_EACH 4096
#define FEWEST_STEPS_EACH 64

void hfk_threads_init(struct hfk_threads *threads, int (*before_folding)(void *, u64), void *owner)
{
	*threads = (struct hfk_threads){ .before_folding = before_folding, .owner = owner };
	threads->exited_budget = EXITED_STEPS;
	TAILQ_INIT(&threads->exited);
}

static void set_startup(struct hfk_process *process, struct hfk_startup *startup)
{
	if (startup)
		startup->references++;
	if (process->startup && !--process->startup->references)
		free(process->startup);
	process->startup = startup;
}

void hfk_process_drop(struct hfk_threads *threads, struct hfk_process *process)
{
	if (--process->references)
		return;
	if (hfk_map_get(&threads->processes, process->host_pid) == process)
		hfk_map_remove(&threads->processes, process->host_pid);
	threads->follower->release_process(process);
	set_startup(process, NULL);
	hfk_put(process->task);
	hfk_device_paging_release(&process->device_paging);
	free(process);
}

static void free_thread(struct hfk_threads *threads, struct hfk_thread *thread)
{
	if (thread->last_paging)
		TAILQ_REMOVE(&thread->process->pagers, thread, pager_link);
	threads->follower->release_thread(thread);
	hfk_process_drop(threads, thread->process);
	hfk_put(thread->last_waker);
	hfk_history_release(&thread->history);
	hfk_put(thread->task);
	free(thread);
}

void hfk_threads_release(struct hfk_threads *threads)
{
	struct hfk_thread *thread;
	size_t cursor = 0;

	while ((thread = hfk_map_next(&threads->by_serial, &cursor)))
		free_thread(threads, thread);
	hfk_map_clear(&threads->by_serial, NULL);
	hfk_map_clear(&threads->by_tid, NULL);
	hfk_map_clear(&threads->processes, NULL);
}

static size_t weight_of(const struct hfk_thread *thread)
{
	return thread->history.capacity + 4;
}

static void retire(struct hfk_threads *threads, struct hfk_thread *thread, u64 time)
{
	thread->exited_at = time;
	hfk_map_remove(&threads->by_tid, thread->task->host_tid);
	TAILQ_INSERT_TAIL(&threads->exited, thread, exited_link);
	threads->exited_steps += weight_of(thread);
}

/* The next exited thread to be forgotten, or NULL. */
static struct hfk_thread *next_to_go(const struct hfk_threads *threads, u64 time)
{
	struct hfk_thread *oldest = TAILQ_FIRST(&threads->exited);

	if (oldest && oldest->exited_at >= time &&
	    threads->exited_steps <= threads->exited_budget / 2)
		return NULL;
	return oldest;
}

int hfk_threads_forget_exited(struct hfk_threads *threads, u64 time, u64 now)
{
	struct hfk_thread *oldest;

	if (next_to_go(threads, time) && threads->before_folding(threads->owner, now))
		return -1;
	while ((oldest = next_to_go(threads, time))) {
		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): TAILQ_REMOVE moves the head on */
		TAILQ_REMOVE(&threads->exited, oldest, exited_link);
		threads->exited_steps -= weight_of(oldest);
		hfk_map_remove(&threads->by_serial, oldest->serial);
		free_thread(threads, oldest);
	}
	return 0;
}

static struct hfk_process *process_of(struct hfk_threads *threads, u32 host_pid)
{
	struct hfk_process *process = hfk_map_get(&threads->processes, host_pid);

	if (process)
		return process;
	process = hfk_zalloc(sizeof(*process));
	if (!process || hfk_map_put(&threads->processes, host_pid, process)) {
		free(process);
		return NULL;
	}
	process->host_pid = host_pid;
	TAILQ_INIT(&process->pagers);
	TAILQ_INIT(&process->jobs);
	return process;
}

static void name_process(struct hfk_process *process, struct hfk_task *task)
{
	if (process->task && task->host_tid != task->host_pid)
		return;
	hfk_get(task);
	hfk_put(process->task);
	process->task = task;
}

static struct hfk_thread *new_thread(struct hfk_threads *threads, struct hfk_task *task)
{
	struct hfk_thread *thread = hfk_zalloc(sizeof(*thread));

	if (thread)
		thread->process = process_of(threads, task->host_pid);
	if (!thread || !thread->process) {
		free(thread);
		return NULL;
	}
	hfk_process_hold(thread->process);
	thread->serial = ++threads->last_serial;
	thread->task = hfk_get(task);
	name_process(thread->process, task);
	if (hfk_map_put(&threads->by_serial, thread->serial, thread)) {
		free_thread(threads, thread);
		return NULL;
	}
	return hfk_map_put(&threads->by_tid, task->host_tid, thread) ? NULL : thread;
}

/* Stock trace events may tell only late which process a thread belongs to. */
static int move_to_process(struct hfk_threads *threads, struct hfk_thread *thread, u32 host_pid)
{
	struct hfk_process *process = process_of(threads, host_pid);

	if (!process)
		return -1;
	if (thread->last_paging) {
		TAILQ_REMOVE(&thread->process->pagers, thread, pager_link);
		TAILQ_INSERT_HEAD(&process->pagers, thread, pager_link);
	}
	hfk_process_drop(threads, thread->process);
	thread->process = hfk_process_hold(process);
	return 0;
}

static struct hfk_thread *thread_of(struct hfk_threads *threads, struct hfk_task *task)
{
	struct hfk_thread *thread = hfk_map_get(&threads->by_tid, task->host_tid);

	if (thread && thread->task == task)
		return thread;
	if (thread && thread->task->start_time == task->start_time) {
		if (thread->process->host_pid != task->host_pid &&
		    move_to_process(threads, thread, task->host_pid))
			return NULL;
		hfk_put(thread->task);
		thread->task = hfk_get(task);
		name_process(thread->process, task);
		return thread;
	}
	/* The tid has been reused, and the exit was lost. */
	if (thread)
		retire(threads, thread, task->start_time);
	return new_thread(threads, task);
}

struct hfk_process *hfk_threads_process(struct hfk_threads *threads, struct hfk_task *task)
{
	struct hfk_thread *thread = thread_of(threads, task);

	return thread ? thread->process : NULL;
}

static int make_room(struct hfk_threads *threads, struct hfk_thread *thread)
{
	struct hfk_history *history = &thread->history;

	if (history->count < history->capacity || history->count < FEWEST_STEPS_EACH ||
	    (history->count < MOST_STEPS_EACH &&
	     2 * history->count * threads->by_tid.count <= LIVING_STEPS))
		return 0;
	if (threads->before_folding(threads->owner, hfk_history_horizon(history)))
		return -1;
	hfk_history_shrink(history);
	return 0;
}

static struct hfk_step *add_step(struct hfk_threads *threads, struct hfk_thread *thread,
				 enum hfk_step_kind kind, u64 begin, u64 end)
{
	struct hfk_history *history = &thread->history;

	if (make_room(threads, thread))
		return NULL;
	if (history->count)
		begin = min_u64(max_u64(begin, history->steps[history->count - 1].end), end);
	return hfk_history_append(history, kind, begin, end);
}

static int add_boundary(struct hfk_threads *threads, struct hfk_thread *thread, u64 time,
			u64 before_exec_ns)
{
	struct hfk_step *step = add_step(threads, thread, HFK_STEP_BOUNDARY, time, time);

	if (!step)
		return -1;
	step->before_exec_ns = before_exec_ns;
	thread->paging_ns = 0;
	thread->last_boundary = time;
	return 0;
}

int hfk_threads_note_submit(struct hfk_threads *threads, struct hfk_thread *thread, u64 time)
{
	if (thread->process->startup)
		thread->process->startup->over = true;
	thread->process->code_faults = 0;
	return add_boundary(threads, thread, time, 0);
}

/* A walk must not take two sleeps as one if their waker was paging between them. */
static void split_runs(const struct hfk_threads *threads, struct hfk_thread *waker,
		       u64 paging_begin)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(waker->extended) && waker->last_extended > paging_begin; i++) {
		const struct hfk_thread *sleeper = hfk_thread_find(threads, waker->extended[i]);
		struct hfk_step *step;
		size_t left;

		for (left = sleeper ? sleeper->history.count : 0; left; left--) {
			step = &sleeper->history.steps[left - 1];
			if (step->begin <= paging_begin)
				break;
			if (step->kind == HFK_STEP_SLEEP && step->sleep.waker == waker->serial)
				step->sleep.extends = false;
		}
	}
}

int hfk_threads_add_paging(struct hfk_threads *threads, struct hfk_thread *thread,
			   struct hfk_paging *paging)
{
	struct hfk_thread_list *pagers = &thread->process->pagers;
	bool waits = paging->cause == HFK_CAUSE_MMAP_LOCK ||
		     (paging->cause == HFK_CAUSE_INVALIDATION && !paging->detail);

	/*
	 * The thread that ended such a wait had been in the way, unless a driver has named the
	 * culprit.
	 */
	if (waits && !paging->trigger)
		paging->culprit = thread->last_woken >= paging->begin ? thread->last_waker : NULL;
	else if (!paging->trigger && paging->cause == HFK_CAUSE_INVALIDATION)
		paging->culprit = thread->task;
	split_runs(threads, thread, paging->begin);
	if (make_room(threads, thread) || hfk_nest_paging(threads, thread, paging))
		return -1;

	if (thread->last_paging)
		TAILQ_REMOVE(pagers, thread, pager_link);
	TAILQ_INSERT_HEAD(pagers, thread, pager_link);
	thread->last_paging = max_u64(paging->end, 1);
	thread->last_paging_on_path = paging->end;
	return 0;
}

static void note_extension(struct hfk_thread *waker, const struct hfk_thread *sleeper, u64 time)
{
	size_t i = 0;

	while (i < ARRAY_SIZE(waker->extended) - 1 && waker->extended[i] != sleeper->serial)
		i++;
	memmove(waker->extended + 1, waker->extended, i * sizeof(*waker->extended));
	waker->extended[0] = sleeper->serial;
	waker->last_extended = time;
}

static int on_wake(struct hfk_threads *threads, struct hfk_thread *waker, struct hfk_thread *thread,
		   const struct hfk_event *event)
{
	struct hfk_step *step;

	hfk_put(thread->last_waker);
	thread->last_waker = hfk_get(event->task);
	thread->last_woken = event->time;
	/* A wake-up can overtake the context switch. The sleep then took no time. */
	if (thread == waker || (!thread->asleep_since && !waker))
		return 0;
	/* Without tracing, the thread would not have waited for that waker. */
	if (thread->asleep_since && thread->waits_for_tracer)
		waker = NULL;
	step = add_step(threads, thread, HFK_STEP_SLEEP, thread->asleep_since ?: event->time,
			event->time);
	if (!step)
		return -1;
	/* Rule 1: @waker is NULL for an interrupt, and for a thread that is not watched. */
	hfk_sleep_classify(thread, step, waker, event->flags & HFK_CONTEXT_INTERRUPT);
	if (waker && step->sleep.extends)
		note_extension(waker, thread, event->time);
	thread->asleep_since = 0;
	return 0;
}

static bool creates_process(const struct hfk_event *event)
{
	return event->type == HFK_RECORD_FORK && event->target->host_tid == event->target->host_pid;
}

/* A later child has its own, so that new code in the parent excuses none of its paging. */
static int inherit_startup(struct hfk_process *child, struct hfk_startup *startup)
{
	if (startup && startup->over) {
		startup = hfk_zalloc(sizeof(*startup));
		if (!startup)
			return -1;
		startup->over = true;
	}
	set_startup(child, startup);
	return 0;
}

static int on_fork(struct hfk_threads *threads, const struct hfk_thread *creator,
		   struct hfk_thread *thread, const struct hfk_event *event)
{
	struct hfk_step *step;

	if (!creator)
		return 0;
	if (creates_process(event) && inherit_startup(thread->process, creator->process->startup))
		return -1;
	thread->paging_ns = creator->paging_ns;
	thread->last_paging_on_path = creator->last_paging_on_path;
	thread->last_wake_up = (struct hfk_wake_up){ creator->serial, event->time };
	step = add_step(threads, thread, HFK_STEP_BIRTH, event->time, event->time);
	if (!step)
		return -1;
	step->sleep.waker = creator->serial;
	return 0;
}

static void note_run(const struct hfk_history *history, u64 time)
{
	struct hfk_step *last = history->count ? &history->steps[history->count - 1] : NULL;

	/*
	 * Only the first run after a sleep counts, since the time until later runs is the thread's
	 * own.
	 */
	if (last && last->kind == HFK_STEP_SLEEP && !last->sleep.resumed)
		last->sleep.resumed = time;
}

static int begin_startup(struct hfk_threads *threads, struct hfk_thread *thread, u64 time)
{
	/*
	 * If the earlier program's own exec went unseen, it is unknown which of its paging was
	 * start-up.
	 */
	u64 before_exec_ns = thread->process->startup ? thread->paging_ns : 0;
	struct hfk_startup *startup = hfk_zalloc(sizeof(*startup));

	if (!startup)
		return -1;
	set_startup(thread->process, startup);
	thread->process->has_fed = false;
	thread->process->submits = 0;
	return add_boundary(threads, thread, time, before_exec_ns);
}

int hfk_threads_add(struct hfk_threads *threads, const struct hfk_event *event,
		    struct hfk_thread **actor)
{
	struct hfk_thread *thread = NULL, *target = NULL;

	*actor = NULL;
	if (threads->exited_steps > threads->exited_budget &&
	    hfk_threads_forget_exited(threads, 0, event->time))
		return -1;
	if (event->task && event->flags & HFK_CONTEXT_WATCHED) {
		thread = thread_of(threads, event->task);
		if (!thread)
			return -1;
		/* The thread runs, so any sleep that it began was overtaken by its wake-up. */
		if (!hfk_is_profiled(event))
			thread->asleep_since = 0;
		*actor = thread;
	}
	/* A process that had this pid before is another process. */
	if (creates_process(event))
		hfk_map_remove(&threads->processes, event->target->host_pid);
	if (hfk_event_types[event->type].shape == HFK_SHAPE_TARGET) {
		target = thread_of(threads, event->target);
		if (!target)
			return -1;
	}
	if (threads->follower->on_event(threads->follower_owner, event, thread, target))
		return -1;
	if (event->type == HFK_RECORD_LOST)
		threads->lost_until = max_u64(threads->lost_until, event->lost.until);
	if (target && event->type == HFK_RECORD_WAKE)
		return on_wake(threads, thread, target, event);
	if (target && event->type == HFK_RECORD_FORK)
		return on_fork(threads, thread, target, event);
	if (!thread)
		return 0;

	switch (event->type) {
	case HFK_RECORD_SLEEP:
	case HFK_RECORD_BLOCK:
		thread->asleep_since = event->time;
		thread->interruptible = event->type == HFK_RECORD_SLEEP;
		thread->waits_for_tracer = event->flags & HFK_CONTEXT_TRACER;
		return 0;
	case HFK_RECORD_RUN:
		note_run(&thread->history, event->time);
		return 0;
	case HFK_RECORD_EXEC:
	case HFK_RECORD_OPEN: /* the process's exec went unseen, but it can have had no job yet */
		return begin_startup(threads, thread, event->time);
	case HFK_RECORD_EXIT:
		retire(threads, thread, event->time);
		return 0;
	default:
		return 0;
	}
}
