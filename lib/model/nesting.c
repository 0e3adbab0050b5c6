// SPDX-License-Identifier: LGPL-2.1
/*
 * Adds paging to a history, and shares the time between the paging and the steps that it encloses.
 */
#include "model/job.h"
#include "model/nesting.h"
#include "model/startup.h"

/*
 * All that happens inside these causes is done for their sake. Otherwise the innermost cause
 * counts.
 */
static bool keeps_its_cause(const struct hfk_paging *paging)
{
	return paging->cause == HFK_CAUSE_MEMORY_LIMIT || paging->cause == HFK_CAUSE_RECLAIM ||
	       paging->cause == HFK_CAUSE_COMPACTION || paging->cause == HFK_CAUSE_NUMA ||
	       paging->cause == HFK_CAUSE_SWAP_OUT;
}

/* A sleep that a loss has cut may have ended unseen, before the paging began. */
static bool lies_inside(const struct hfk_threads *threads, const struct hfk_step *step, u64 begin)
{
	return step->begin >= begin || (step->kind == HFK_STEP_SLEEP && step->end > begin &&
					step->begin < threads->lost_until);
}

static void take_back(struct hfk_threads *threads, struct hfk_thread *thread,
		      struct hfk_paging_step *step)
{
	if (step->startup)
		threads->startup_ns -= step->faults.ns;
	if (!step->startup || step->feeds)
		thread->paging_ns = sub_sat(thread->paging_ns, step->faults.ns);
	threads->follower->take_back(thread, step);
}

/*
 * Takes back what the steps from @begin on added to the thread's sums. Returns the index of the
 * first such step.
 */
static size_t reopen(struct hfk_threads *threads, struct hfk_thread *thread, u64 begin)
{
	const struct hfk_history *history = &thread->history;
	size_t first;

	for (first = history->count; first; first--) {
		struct hfk_step *step = &history->steps[first - 1];

		if (!lies_inside(threads, step, begin))
			break;
		if (step->kind == HFK_STEP_SLEEP) {
			thread->paging_ns = step->sleep.earlier_paging_ns;
			thread->last_wake_up = step->sleep.earlier_wake_up;
			continue;
		}
		/* A submit stays in its place, and so does what a job has been charged. */
		if (step->kind != HFK_STEP_PAGING || step->begin < history->charged_until)
			break;
		take_back(threads, thread, &step->paging);
	}
	return first;
}

static void replace(void *place, void *name)
{
	void **held = place;

	hfk_get(name);
	hfk_put(*held);
	*held = name;
}

/*
 * hfkmod tells these by the system call alone. If a fault encloses one, it was a part of that fault,
 * as is the wait for a page of the buffer that a read fills.
 */
static bool is_part_of(const struct hfk_paging *inner, const struct hfk_paging *outer)
{
	if (inner->via == HFK_VIA_READ)
		return true;
	return inner->via == HFK_VIA_DRIVER && inner->cause == HFK_CAUSE_SWAP_IN &&
	       outer->cause == HFK_CAUSE_SWAP_IN && outer->via != HFK_VIA_DRIVER;
}

static void adopt(struct hfk_paging *inner, struct hfk_paging *outer)
{
	bool is_part = is_part_of(inner, outer);

	if (is_part || (hfk_is_placeless(inner->mapping) && !hfk_is_placeless(outer->mapping))) {
		replace(&inner->mapping, outer->mapping);
		inner->address = outer->address;
		inner->length = outer->length;
		if (is_part || inner->via != HFK_VIA_DRIVER)
			inner->via = outer->via;
	}
	/* What a driver waits for meanwhile, such as free memory, is for its buffer too. */
	if (outer->via == HFK_VIA_DRIVER && hfk_is_placeless(inner->mapping))
		inner->via = HFK_VIA_DRIVER;
	/* Where HMM may drop the mmap lock, its faults have the flags of GUP's. */
	if (outer->cause == HFK_CAUSE_PINNING && inner->via == HFK_VIA_PIN)
		inner->via = outer->via;
	if (!is_part && !keeps_its_cause(outer))
		return;
	/* Throttling knows its cgroup only from the reclaim inside it. */
	if (inner->cause == outer->cause && !outer->origin)
		outer->origin = inner->origin;
	replace(&inner->origin, outer->origin);
	inner->cause = outer->cause;
	inner->detail = outer->detail;
	inner->trigger = is_part ? outer->trigger : HFK_TRIGGER_NONE;
	inner->bytes = 0;
	inner->calls = 0;
	inner->failures = 0;
}

static void count(struct hfk_threads *threads, struct hfk_thread *thread,
		  struct hfk_paging_step *step)
{
	hfk_mark_startup(thread->process, step);
	if (step->startup)
		threads->startup_ns += step->faults.ns;
	if (!step->startup || step->feeds)
		thread->paging_ns += step->faults.ns;
}

/* What the thread has paged since its last job was a part of its start-up after all. */
static void resume_startup(struct hfk_threads *threads, struct hfk_thread *thread)
{
	const struct hfk_history *history = &thread->history;
	size_t left;

	thread->process->startup->over = false;
	if (thread->call)
		thread->call->call.in_startup = true;
	for (left = history->count; left; left--) {
		struct hfk_step *step = &history->steps[left - 1];

		if (step->kind == HFK_STEP_BOUNDARY || step->begin < history->charged_until)
			break;
		if (step->kind != HFK_STEP_PAGING || step->paging.startup ||
		    step->paging.unproven_ns ||
		    !hfk_is_startup(thread->process, &step->paging.faults))
			continue;
		take_back(threads, thread, &step->paging);
		count(threads, thread, &step->paging);
	}
}

/* The part of @paging before @until that no step accounts for. No job can be charged that part. */
static u64 unplaced_ns(const struct hfk_history *history, const struct hfk_paging *paging,
		       u64 until)
{
	u64 ns = until > paging->begin ? hfk_paging_within(paging, paging->begin, until).ns : 0;
	size_t left;

	for (left = history->count; ns && left && history->steps[left - 1].end > paging->begin;
	     left--) {
		const struct hfk_step *step = &history->steps[left - 1];

		if (step->kind != HFK_STEP_PAGING)
			continue;
		ns = sub_sat(ns, hfk_paging_within(&step->paging.faults, paging->begin, until).ns);
		ns = sub_sat(ns, step->paging.unplaced_ns);
	}
	return ns;
}

static void give_time_between(struct hfk_paging_step *faults, struct hfk_paging *pin)
{
	u64 ns = min_u64(faults->between_ns, pin->ns);

	faults->faults.ns += ns;
	faults->between_ns = 0;
	pin->ns -= ns;
}

int hfk_nest_paging(struct hfk_threads *threads, struct hfk_thread *thread,
		    struct hfk_paging *paging)
{
	struct hfk_history *history = &thread->history;
	size_t first = reopen(threads, thread, paging->begin), i;
	u64 floor = first ? history->steps[first - 1].end : history->forgotten_until;
	u64 begin = min_u64(max_u64(paging->begin, floor), paging->end);
	struct hfk_paging own = hfk_paging_within(paging, begin, paging->end);
	u64 between_ns = hfk_time_between_faults(&thread->last_fault, &own);
	struct hfk_step *step;
	u64 own_ns;

	for (i = first; i < history->count; i++) {
		if (history->steps[i].kind != HFK_STEP_PAGING)
			continue;
		own.ns = sub_sat(own.ns, history->steps[i].paging.faults.ns);
		adopt(&history->steps[i].paging.faults, &own);
	}
	own_ns = own.ns;
	paging->ns = own_ns + unplaced_ns(history, paging, begin);
	for (i = first; i < history->count && own.cause == HFK_CAUSE_PINNING; i++)
		if (history->steps[i].kind == HFK_STEP_PAGING)
			give_time_between(&history->steps[i].paging, &own);
	step = hfk_history_append(history, HFK_STEP_PAGING, begin, paging->end);
	if (!step)
		return -1;
	step->paging.faults = own;
	step->paging.unplaced_ns = paging->ns - own_ns;
	step->paging.between_ns = between_ns;
	step->paging.exception_ns =
		hfk_most_exception_ns(&threads->minor_faults, &thread->last_cpu_fault, paging);
	hfk_paging_hold(&own);
	/* Rule 1: a sleep inside paging has no waker, so it is dropped. */
	hfk_history_group(history, first, begin);
	if (threads->follower->begin_paging(threads->follower_owner, thread, begin))
		return -1;
	for (i = first; i < history->count; i++) {
		history->steps[i].paging.in_call = thread->call;
		count(threads, thread, &history->steps[i].paging);
		if (threads->follower->add_paging(threads->follower_owner, thread,
						  &history->steps[i]))
			return -1;
	}
	if (hfk_resumes_startup(thread->process, paging))
		resume_startup(threads, thread);
	return 0;
}
