// SPDX-License-Identifier: LGPL-2.1
/* Applies rules 3 to 5 to each sleep as it ends, so that the walk need only follow the result. */
#include "model/sleeps.h"

#define LONG_SLEEP_NS (10 * NS_PER_MS)
#define RESUME_NS NS_PER_MS

/* Waiting for a CPU is not the thread's own doing, so @within counts from when the thread ran. */
static bool follows_timeout(const struct hfk_history *history, const struct hfk_step *step,
			    u64 within)
{
	return step > history->steps && step[-1].kind == HFK_STEP_SLEEP &&
	       step[-1].sleep.timed_out &&
	       step->begin - max_u64(step[-1].end, step[-1].sleep.resumed) <= within;
}

bool hfk_polls(const struct hfk_history *history, const struct hfk_step *step)
{
	return follows_timeout(history, step, LONG_SLEEP_NS);
}

/*
 * Rule 3: whether this sleep is part of the previous sleep. On a busy machine, one turn of a long
 * loop of timeouts may be late.
 */
static bool continues_previous(const struct hfk_history *history, const struct hfk_step *step)
{
	u64 so_far;

	if (!hfk_polls(history, step))
		return false;
	so_far = step[-1].begin - step[-1].sleep.joined_begin;
	return step[-1].end - step[-1].begin < max_u64(LONG_SLEEP_NS, so_far) &&
	       follows_timeout(history, step,
			       max_u64(RESUME_NS, step->sleep.timed_out ? so_far / 8 : 0));
}

/* Rule 4. A hand-over before the sleeper's previous submit was for an earlier job. */
static bool is_fork_and_join(const struct hfk_thread *thread, const struct hfk_thread *waker,
			     u64 sleep_begin)
{
	const struct hfk_wake_up *hand_over = &waker->last_wake_up;

	return hand_over->by == thread->serial && hand_over->time >= thread->last_boundary &&
	       hand_over->time <= sleep_begin;
}

/* Whether the waker, since it last woke this thread, has paged only during this sleep. */
static bool extends_previous(const struct hfk_thread *thread, const struct hfk_thread *waker,
			     u64 sleep_begin)
{
	const struct hfk_history *history = &waker->history;
	size_t left = history->count;

	if (thread->last_wake_up.by != waker->serial)
		return false;
	while (left && history->steps[left - 1].end > thread->last_wake_up.time) {
		const struct hfk_step *step = &history->steps[--left];
		bool is_sleep = step->kind == HFK_STEP_SLEEP;

		if (is_sleep ? step->sleep.spare || step->sleep.walk_to != step->begin :
			       step->kind != HFK_STEP_PAGING)
			return false;
		if (step->begin < sleep_begin &&
		    (!is_sleep || (step->sleep.waker_paged && step->sleep.waker != thread->serial)))
			return false;
	}
	return true;
}

void hfk_sleep_classify(struct hfk_thread *thread, struct hfk_step *step,
			const struct hfk_thread *waker, bool by_interrupt)
{
	struct hfk_sleep_step *sleep = &step->sleep;
	bool interruptible = thread->interruptible && thread->asleep_since;
	bool was_spare = false;
	u64 length;

	sleep->earlier_paging_ns = thread->paging_ns;
	sleep->earlier_wake_up = thread->last_wake_up;
	sleep->timed_out = interruptible && by_interrupt;
	sleep->joined_begin = step->begin;

	/*
	 * The earlier part keeps its own step, since this step may yet turn out to lie inside
	 * paging.
	 */
	if (interruptible && continues_previous(&thread->history, step)) {
		sleep->joined_begin = step[-1].sleep.joined_begin;
		thread->paging_ns = step[-1].sleep.paging_before_ns;
		was_spare = step[-1].sleep.spare;
	}
	sleep->paging_before_ns = thread->paging_ns;
	sleep->walk_to = sleep->joined_begin;
	length = step->end - sleep->joined_begin;

	/* Rule 5 without a waker; rule 4; and rule 5 for a sleep under rule 2. */
	if (!waker)
		sleep->spare =
			interruptible && (length >= LONG_SLEEP_NS || length > thread->paging_ns);
	else if (length >= LONG_SLEEP_NS && is_fork_and_join(thread, waker, sleep->joined_begin))
		sleep->walk_to = waker->last_wake_up.time;
	else
		sleep->spare = length >= LONG_SLEEP_NS && length > thread->paging_ns;

	/* A brief wait just after a frame's sleep does not take its spare time back. */
	sleep->spare |= was_spare && sleep->walk_to == sleep->joined_begin;
	/* All of a traced call lies on the call's own path, so no sleep inside it is spare. */
	sleep->spare &= !thread->call;
	if (sleep->spare)
		thread->paging_ns = 0;
	if (!waker)
		return;
	sleep->waker = waker->serial;
	sleep->waker_floor = sleep->walk_to;
	sleep->extends = extends_previous(thread, waker, sleep->walk_to);
	sleep->waker_paged = waker->last_paging_on_path > sleep->walk_to;
	if (sleep->waker_paged) {
		thread->paging_ns += min_u64(waker->paging_ns, step->end - sleep->walk_to);
		thread->last_paging_on_path =
			max_u64(thread->last_paging_on_path, waker->last_paging_on_path);
	}
	thread->last_wake_up = (struct hfk_wake_up){ waker->serial, step->end };
}
