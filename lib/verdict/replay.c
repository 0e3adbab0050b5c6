// SPDX-License-Identifier: LGPL-2.1
/* Follows each thread's state, adds its paging to its lead, and hands each wait to its rule. */
#include <stdlib.h>
#include <string.h>

#include "verdict/gaps.h"
#include "verdict/queues.h"
#include "verdict/replay.h"
#include "verdict/sleeps.h"
#include "verdict/streams.h"
#include "verdict/unseen_waits.h"
#include "verdict/waits.h"

/* Even an idle CPU takes a while to run a thread. That counts as the thread's running. */
#define SHORTEST_CPU_WAIT_NS (50 * NS_PER_US)
/* A thread whose paging begins this soon after it is first seen was paging already. */
#define PAGING_GOES_ON_NS (2 * NS_PER_MS)

static int follow_process(const struct hfk_replay *replay, struct hfk_process *process)
{
	if (process->replayed)
		return 0;
	process->replayed = hfk_zalloc(sizeof(*process->replayed));
	if (!process->replayed)
		return -1;
	process->replayed->first_seen = replay->model->now;
	return 0;
}

static int follow(const struct hfk_replay *replay, struct hfk_thread *thread)
{
	if (unlikely(!thread->replayed)) {
		thread->replayed = hfk_zalloc(sizeof(*thread->replayed));
		if (!thread->replayed)
			return -1;
		thread->replayed->first_seen = replay->model->now;
		thread->replayed->last_seen = replay->model->now;
		thread->replayed->rested_at = replay->model->now;
		thread->replayed->free_since = replay->model->now;
	}
	return follow_process(replay, thread->process);
}

static void release_thread(struct hfk_thread *thread)
{
	if (!thread->replayed)
		return;
	hfk_intervals_release(&thread->replayed->intervals);
	hfk_put(thread->replayed->preemptor);
	free(thread->replayed);
}

static void release_process(struct hfk_process *process)
{
	if (!process->replayed)
		return;
	free(process->replayed->finished);
	free(process->replayed->streams);
	free(process->replayed);
}

static void replace(struct hfk_task **held, struct hfk_task *task)
{
	hfk_get(task);
	hfk_put(*held);
	*held = task;
}

static void on_leave(struct hfk_replay *replay, const struct hfk_event *event,
		     struct hfk_thread *thread)
{
	struct hfk_replayed_thread *own = thread ? thread->replayed : NULL;

	replace(&replay->left, event->flags & HFK_CONTEXT_KERNEL ? NULL : event->task);
	replay->left_at = event->time;
	replay->left_cpu = event->cpu;
	replay->preempted = thread && event->type == HFK_RECORD_PREEMPT ? thread->serial : 0;
	if (!own)
		return;
	own->since = event->time;
	own->sleep_flags = event->flags;
	if (event->type != HFK_RECORD_PREEMPT) {
		own->state = event->type == HFK_RECORD_BLOCK ? HFK_BLOCKED : HFK_ASLEEP;
	} else if (event->flags & HFK_CONTEXT_THROTTLED) {
		own->state = HFK_THROTTLED;
		thread->process->replayed->throttled_until = UINT64_MAX;
	} else {
		own->state = HFK_RUNNABLE;
	}
}

/* A wait goes to the program that had the CPU last, or else to the task that took it. */
static int on_run(struct hfk_replay *replay, const struct hfk_event *event,
		  struct hfk_thread *thread)
{
	bool is_switch = replay->left_at == event->time && replay->left_cpu == event->cpu;
	struct hfk_thread *preempted =
		is_switch && replay->preempted ?
			hfk_thread_find(&replay->model->threads, replay->preempted) :
			NULL;
	struct hfk_interval wait = { .end = event->time, .kind = HFK_KIND_CPU_WAIT };
	struct hfk_replayed_thread *own;
	u64 *throttled_until;
	int result = 0;

	if (preempted)
		replace(&preempted->replayed->preemptor, event->task);
	if (!thread)
		return 0;
	own = thread->replayed;
	throttled_until = &thread->process->replayed->throttled_until;
	wait.begin = own->since;
	wait.ns = sub_sat(wait.end, wait.begin);
	/* A thread that is woken while its process is throttled waits for the quota too. */
	if (own->state == HFK_THROTTLED || *throttled_until > wait.begin + wait.ns / 2)
		wait.kind = HFK_KIND_CPU_QUOTA;
	else
		wait.by = is_switch && replay->left ? replay->left : own->preemptor;
	if (*throttled_until == UINT64_MAX && wait.ns >= NS_PER_MS)
		*throttled_until = event->time;
	if (own->state != HFK_RUNNING && wait.ns >= SHORTEST_CPU_WAIT_NS)
		result = hfk_note_interval(replay, thread, &wait);
	replace(&own->preemptor, NULL);
	own->state = HFK_RUNNING;
	return result;
}

static enum hfk_kind kind_of_sleep(const struct hfk_event *wake, const struct hfk_thread *thread)
{
	const struct hfk_replayed_thread *own = thread->replayed;
	bool by_program = wake->task && !(wake->flags & HFK_CONTEXT_KERNEL);

	if (own->state == HFK_BLOCKED)
		return by_program ? HFK_KIND_LOCK : HFK_KIND_IO;
	if (thread->call)
		return HFK_KIND_DEVICE;
	if (by_program)
		return HFK_KIND_UNWATCHED;
	return own->sleep_flags & HFK_CONTEXT_RECEIVING ? HFK_KIND_IO : HFK_KIND_SLEEP;
}

static int on_wake(struct hfk_replay *replay, const struct hfk_event *event,
		   struct hfk_thread *waker, struct hfk_thread *thread)
{
	struct hfk_replayed_thread *own = thread->replayed;
	struct hfk_interval sleep = { own->since, event->time, .ns = event->time - own->since };
	int result;

	own->has_slept |= own->state == HFK_ASLEEP || (event->task && own->state != HFK_BLOCKED);
	if (own->state < HFK_ASLEEP || waker == thread || event->time < own->since)
		return 0;
	if (own->sleep_flags & HFK_CONTEXT_TRACER) {
		sleep.kind = HFK_KIND_TRACER;
		result = hfk_note_interval(replay, thread, &sleep);
	} else if (waker) {
		result = hfk_wait_for_thread(replay, thread, waker, event->time);
	} else if (hfk_is_woken_by_job(replay, thread, event->time)) {
		result = hfk_wait_for_job(replay, thread, event->time);
	} else {
		sleep.kind = kind_of_sleep(event, thread);
		if (sleep.kind == HFK_KIND_LOCK || sleep.kind == HFK_KIND_UNWATCHED)
			sleep.by = event->task;
		result = hfk_note_interval(replay, thread, &sleep);
	}
	own->state = HFK_RUNNABLE;
	own->since = event->time;
	return result;
}

static void on_fork(const struct hfk_replay *replay, struct hfk_thread *creator,
		    struct hfk_thread *thread)
{
	struct hfk_replayed_thread *own = thread->replayed;
	unsigned int slot;

	hfk_sleeps_settle(replay, creator, replay->model->now);
	own->creator = creator->serial;
	own->giver = creator->serial;
	own->has_slept = true;
	own->state = HFK_RUNNABLE;
	own->since = replay->model->now;
	hfk_for_each_slot(slot, replay) {
		own->lead[slot] = creator->replayed->lead[slot];
		own->at_tick[slot] =
			(struct hfk_bounds){ own->lead[slot].least, own->lead[slot].most };
		thread->process->replayed->slots[slot].mark =
			creator->process->replayed->slots[slot].mark;
	}
}

/* What came before a program began has delayed none of its jobs. */
static void on_exec(const struct hfk_replay *replay, struct hfk_thread *thread)
{
	struct hfk_replayed_thread *own = thread->replayed;
	unsigned int slot;

	hfk_sleeps_settle(replay, thread, replay->model->now);
	own->last_job = 0;
	own->has_slept = true;
	hfk_for_each_slot(slot, replay) {
		own->at_tick[slot] =
			(struct hfk_bounds){ own->lead[slot].least, own->lead[slot].most };
		thread->process->replayed->slots[slot].mark = own->at_tick[slot];
	}
}

static u64 under_way_since(const struct hfk_replayed_thread *thread)
{
	return thread->state == HFK_RUNNING ? thread->last_seen :
					      hfk_timeouts_before(thread, true).begin;
}

/* The lost events may have been paging of any length, or waits that used up any lead. */
static void on_loss(struct hfk_replay *replay, const struct hfk_event *event)
{
	struct hfk_thread *thread;
	unsigned int slot;
	size_t cursor = 0;

	while ((thread = hfk_map_next(&replay->model->threads.by_tid, &cursor))) {
		struct hfk_replayed_thread *own = thread->replayed;
		u64 silent_ns;

		if (!own || !thread->process->replayed)
			continue;
		/* Paging and waits are recorded at their end, so what was under way is lost too. */
		silent_ns = sub_sat(event->time, max_u64(under_way_since(own), replay->lost_until));
		own->state = HFK_RUNNING;
		hfk_sleeps_settle(replay, thread, event->time);
		hfk_for_each_slot(slot, replay) {
			struct hfk_lead *lead = &own->lead[slot];
			u64 mark = thread->process->replayed->slots[slot].mark.least;

			hfk_lead_set(lead, min_u64(lead->least, mark), lead->most + silent_ns,
				     HFK_DOUBT_MISSING);
			own->at_tick[slot] = (struct hfk_bounds){ lead->least, lead->most };
			own->erased[slot] = 0;
		}
		own->held_back_at = 0;
	}
	replay->lost_ns += sub_sat(event->lost.until, max_u64(event->time, replay->lost_until));
	replay->lost_until = max_u64(replay->lost_until, event->lost.until);
}

static int on_event(void *owner, const struct hfk_event *event, struct hfk_thread *thread,
		    struct hfk_thread *target)
{
	struct hfk_replay *replay = owner;

	replay->cpu = event->cpu;
	replay->first_event = replay->first_event ?: event->time;
	if ((thread && follow(replay, thread)) || (target && follow(replay, target)))
		return -1;
	if (thread)
		thread->replayed->last_seen = event->time;
	if (event->type == HFK_RECORD_RUN)
		return on_run(replay, event, thread);
	if (thread && !hfk_is_profiled(event))
		thread->replayed->state = HFK_RUNNING;
	switch (event->type) {
	case HFK_RECORD_SLEEP:
	case HFK_RECORD_BLOCK:
	case HFK_RECORD_PREEMPT:
		on_leave(replay, event, thread);
		break;
	case HFK_RECORD_WAKE:
		return target ? on_wake(replay, event, thread, target) : 0;
	case HFK_RECORD_FORK:
		if (thread && target)
			on_fork(replay, thread, target);
		break;
	case HFK_RECORD_EXEC:
	case HFK_RECORD_OPEN:
		if (thread)
			on_exec(replay, thread);
		break;
	case HFK_RECORD_EXIT:
		if (thread)
			thread->replayed->since = event->time;
		break;
	case HFK_RECORD_LOST:
		on_loss(replay, event);
		break;
	default:
		break;
	}
	return 0;
}

static void lower(struct hfk_lead *lead, u64 least_ns, u64 most_ns)
{
	lead->least = sub_sat(lead->least, least_ns);
	lead->most = max_u64(sub_sat(lead->most, most_ns), lead->least);
}

static void forget_partner(struct hfk_replayed_thread *thread, u64 serial)
{
	size_t i;

	for (i = 0; serial && i < HFK_PARTNERS; i++)
		if (thread->partners[i].serial == serial)
			thread->partners[i] = (struct hfk_partner){ 0 };
}

/*
 * The waits since @begin lay inside paging. Their gains would count twice, and a thread that serves
 * a fault is no stage of a pipeline.
 */
static void undo_waits(const struct hfk_replay *replay, struct hfk_replayed_thread *own, u64 begin)
{
	unsigned int slot;
	size_t i;

	for (i = hfk_intervals_after(&own->intervals, begin); i < own->intervals.count; i++) {
		const struct hfk_interval *interval = &own->intervals.items[i];
		u64 ns = hfk_interval_share(interval, interval->gained, begin, UINT64_MAX);

		if (interval->kind == HFK_KIND_PAGING)
			continue;
		forget_partner(own, interval->waker);
		lower(&own->lead[HFK_ALL_PAGING], ns, ns);
		if (interval->slot)
			lower(&own->lead[interval->slot], ns, ns);
	}
	if (own->held_back_at > begin)
		hfk_for_each_slot(slot, replay)
			own->lead[slot].least +=
				min_u64(own->held_back[slot], hfk_width(&own->lead[slot]));
	own->held_back_at = 0;
}

static int begin_paging(void *owner, struct hfk_thread *thread, u64 begin)
{
	struct hfk_replay *replay = owner;
	struct hfk_replayed_thread *own;

	if (follow(replay, thread))
		return -1;
	own = thread->replayed;
	undo_waits(replay, own, begin);
	hfk_intervals_cut(&own->intervals, begin);
	hfk_sleeps_settle(replay, thread, replay->model->now);
	if (replay->model->began_late && !own->has_slept &&
	    begin <= own->first_seen + PAGING_GOES_ON_NS) {
		struct hfk_lead *lead = &own->lead[HFK_ALL_PAGING];

		hfk_lead_set(lead, lead->least, lead->most + sub_sat(begin, replay->first_event),
			     HFK_DOUBT_MISSING);
		own->has_slept = true;
	}
	return 0;
}

static bool is_replayed(const struct hfk_paging_step *step)
{
	return !step->startup || step->feeds;
}

static void raise_by(struct hfk_lead *lead, const struct hfk_paging_step *step)
{
	lead->least += step->faults.ns;
	lead->most += step->faults.ns + step->exception_ns;
	hfk_lead_doubt(lead, HFK_DOUBT_NONE, step->exception_ns);
}

static int add_paging(void *owner, struct hfk_thread *thread, struct hfk_step *step)
{
	struct hfk_paging_step *paging = &step->paging;
	struct hfk_interval interval = { step->begin, step->end, paging->faults.ns,
					 .mapping = paging->faults.mapping,
					 .cause = paging->faults.cause };
	struct hfk_replayed_thread *own = thread->replayed;
	struct hfk_replay *replay = owner;

	paging->suspect = NULL;
	if (!is_replayed(paging))
		return hfk_note_interval(replay, thread, &interval);
	if (replay->wants_fixes &&
	    hfk_fixes_find(&replay->fixes, thread->task, &paging->faults, &paging->suspect))
		return -1;
	if (paging->suspect) {
		hfk_fixes_add(&replay->fixes, paging->suspect, thread->task, &paging->faults);
		interval.slot = paging->suspect->fix->slot;
		if (replay->model->capture->is_sampled && !own->jobs &&
		    (own->creator || thread->task->tid != thread->task->pid))
			paging->suspect->fix->unfollowed_ns += paging->faults.ns;
	}
	raise_by(&own->lead[HFK_ALL_PAGING], paging);
	if (interval.slot)
		raise_by(&own->lead[interval.slot], paging);
	interval.gained = interval.ns;
	own->grown_at = step->end;
	return hfk_note_interval(replay, thread, &interval);
}

static void take_back(struct hfk_thread *thread, struct hfk_paging_step *step)
{
	struct hfk_lead *lead = thread->replayed->lead;
	u64 ns = step->faults.ns;

	if (!is_replayed(step))
		return;
	lower(&lead[HFK_ALL_PAGING], ns, ns + step->exception_ns);
	if (!step->suspect)
		return;
	if (step->suspect->fix->slot)
		lower(&lead[step->suspect->fix->slot], ns, ns + step->exception_ns);
	hfk_suspect_take_back(step->suspect, &step->faults);
	step->suspect = NULL;
}

static int end_gap(const struct hfk_replay *replay, struct hfk_thread *thread, u64 time)
{
	struct hfk_replayed_thread *own = thread->replayed;
	struct hfk_gap gap;

	if (!replay->on_gap || !own->last_job || time < own->last_job + HFK_SHORTEST_GAP_NS)
		return 0;
	hfk_gap_trace(&gap, replay->model, thread, own->last_job, time);
	return replay->on_gap(replay->owner, &gap);
}

static int on_submit(void *owner, struct hfk_job *job, struct hfk_thread *thread)
{
	struct hfk_replay *replay = owner;
	struct hfk_replayed_thread *own;

	if (follow(replay, thread))
		return -1;
	own = thread->replayed;
	hfk_sleeps_settle(replay, thread, job->submit);
	if (!job->in_call) {
		hfk_allow_for_unseen_waits(replay, thread, job);
		if (end_gap(replay, thread, job->submit))
			return -1;
		own->jobs++;
		own->held_back_at = 0;
		own->last_job = job->submit;
		own->free_since = job->submit;
		thread->process->replayed->jobs++;
	}
	return hfk_queue_job(replay, job, thread);
}

static int on_work(void *owner, struct hfk_thread *thread, const struct hfk_device_work *work)
{
	const struct hfk_replay *replay = owner;

	if (follow(replay, thread))
		return -1;
	hfk_sleeps_settle(replay, thread, replay->model->now);
	return hfk_streams_add(replay, thread, work);
}

static int on_end(void *owner, struct hfk_job *job)
{
	struct hfk_replay *replay = owner;
	struct hfk_thread *caller =
		job->engine->call ? hfk_thread_find(&replay->model->threads, job->submitter) : NULL;

	if (caller) {
		caller->replayed->last_job = job->call.left;
		caller->replayed->free_since = job->call.left;
	}
	if (job->submitting_process && follow_process(replay, job->submitting_process))
		return -1;
	return job->done && job->replayed ? hfk_finish_job(replay, job) : 0;
}

const struct hfk_follower hfk_replay_follower = {
	.on_event = on_event,
	.begin_paging = begin_paging,
	.add_paging = add_paging,
	.take_back = take_back,
	.on_submit = on_submit,
	.on_work = on_work,
	.on_end = on_end,
	.release_thread = release_thread,
	.release_process = release_process,
};

void hfk_replay_begin(struct hfk_replay *replay)
{
	const struct hfk_capture *capture = replay->model->capture;

	replay->lacks_reads = hfk_capture_has_source(capture, "paging") &&
			      !hfk_capture_has_source(capture, "reads");
}

void hfk_replay_release(struct hfk_replay *replay)
{
	hfk_fixes_release(&replay->fixes);
	hfk_put(replay->most_delayed);
	hfk_put(replay->left);
}
