// SPDX-License-Identifier: LGPL-2.1
/*
 * A job can begin no earlier than the job ahead of it ends. Behind a traced call the device's work
 * shows only in a profiler's file. Without one, a call that may have waited for that work takes the
 * least lead away.
 */
#include <stdlib.h>
#include <string.h>

#include "verdict/queues.h"
#include "verdict/sleeps.h"
#include "verdict/streams.h"

/* A fence's callbacks run within this much of its signal, on the same CPU. */
#define CALLBACK_NS (500 * NS_PER_US)
/* A copy that takes this much longer than the process's fastest has waited for other work. */
#define SLOW_COPY_FACTOR 8
#define SLOW_COPY_NS (20 * NS_PER_MS)
#define LEAST_TIMED_COPY (64 << 10)
#define MIB (1 << 20)

/* Not hfk_zalloc(), since calloc() passes by the allocator's fast path. */
static int take_lead(const struct hfk_replay *replay, struct hfk_job *job,
		     const struct hfk_lead *lead, unsigned int known)
{
	unsigned int slots = replay->fixes.slots_given + 1, slot;
	struct hfk_replayed_job *own = malloc(sizeof(*own) + slots * sizeof(*lead));

	if (!own)
		return hfk_out_of_memory();
	own->slots = slots;
	for (slot = 0; slot < slots; slot++)
		own->lead[slot] = slot < known ? lead[slot] : (struct hfk_lead){ 0 };
	free(job->replayed);
	job->replayed = own;
	return 0;
}

/* The doubts so far are of this job's delay, and the next job's are yet to come. */
static int pass_lead(const struct hfk_replay *replay, struct hfk_job *job,
		     struct hfk_replayed_thread *thread)
{
	unsigned int slot;

	if (take_lead(replay, job, thread->lead, HFK_SLOTS))
		return -1;
	hfk_for_each_slot(slot, replay)
		thread->lead[slot].doubt_ns = 0;
	return 0;
}

/* A submitter that never had to wait for its jobs may still keep only two in flight. */
static void limit_jobs_in_flight(const struct hfk_replay *replay, const struct hfk_job *job,
				 struct hfk_thread *thread)
{
	const struct hfk_finished_job *last = thread->process->replayed->last_finished;
	unsigned int slot;

	if (!last || last->submitter != thread->serial)
		return;
	hfk_for_each_slot(slot, replay) {
		struct hfk_lead *lead = &thread->replayed->lead[slot];
		u64 reach = last->lead[slot].least + sub_sat(job->submit, last->begin);

		hfk_lead_set(lead, min_u64(lead->least, reach), lead->most, HFK_DOUBT_DEVICE);
	}
}

int hfk_queue_job(const struct hfk_replay *replay, struct hfk_job *job, struct hfk_thread *thread)
{
	if (job->engine->call || job->in_call)
		return take_lead(replay, job, thread->replayed->lead, HFK_SLOTS);
	limit_jobs_in_flight(replay, job, thread);
	return pass_lead(replay, job, thread->replayed);
}

static bool is_slow_copy(const struct hfk_thread *thread, const struct hfk_job *job)
{
	const struct hfk_intervals *intervals = &thread->replayed->intervals;
	u64 *fastest_ns = &thread->process->replayed->fastest_copy_ns;
	u64 ns = job->done - job->submit, mib_ns;
	size_t i;

	if (job->call.kind != HFK_CALL_COPY || job->call.bytes == HFK_UNKNOWN)
		return false;
	for (i = hfk_intervals_after(intervals, job->submit); i < intervals->count; i++)
		if (intervals->items[i].kind != HFK_KIND_DEVICE)
			ns = sub_sat(ns, intervals->items[i].ns);
	mib_ns = max_u64(mul_div(ns, MIB, job->call.bytes), 1);
	if (job->call.bytes >= LEAST_TIMED_COPY && (!*fastest_ns || mib_ns < *fastest_ns))
		*fastest_ns = mib_ns;
	return *fastest_ns && sub_sat(ns, SLOW_COPY_NS) / SLOW_COPY_FACTOR >
				      mul_div(*fastest_ns, job->call.bytes, MIB);
}

/*
 * Paging before the first launch on an idle device has delayed that work. Paging after the last has
 * not, if the call then had to wait. The paging inside the call still counts, since it came later.
 */
static int finish_call(const struct hfk_replay *replay, struct hfk_job *job,
		       struct hfk_thread *thread)
{
	const struct hfk_replayed_process *process = thread->process->replayed;
	u64 since_first[HFK_SLOTS], hidden[HFK_SLOTS], inside[HFK_SLOTS];
	struct hfk_replayed_thread *own = thread->replayed;
	const struct hfk_call *call = &job->call;
	struct hfk_lead trial[HFK_SLOTS], *leads = own->lead;
	bool has_waited;
	unsigned int slot;

	hfk_sleeps_settle(replay, thread, job->done);
	if (!call->only_waits && !is_slow_copy(thread, job))
		return pass_lead(replay, job, own);
	/* The next call shows whether the thread waited, so the thread keeps its lead until then. */
	if (call->leaves_wait)
		leads = memcpy(trial, own->lead, sizeof(trial));
	hfk_growth_since(replay, own, call->first_launch ? job->submit : UINT64_MAX, inside);
	has_waited = call->leaves_wait ||
		     (call->last_launch &&
		      job->done - job->submit >= inside[HFK_ALL_PAGING] + HFK_DEVICE_WAIT_NS);
	hfk_growth_within(replay, own, call->first_launch ?: UINT64_MAX, job->submit, since_first);
	hfk_growth_within(replay, own, has_waited ? call->last_launch : UINT64_MAX, job->submit,
			  hidden);
	for (slot = 0; slot < job->replayed->slots; slot++) {
		const struct hfk_lead *before = &job->replayed->lead[slot];
		const struct hfk_bounds *mark = &process->slots[slot].mark;
		u64 unproven_ns = sub_sat(before->least, mark->least), hidden_ns;
		struct hfk_lead *lead = &leads[slot];

		/* The exceptions around those faults were hidden with them. */
		hidden_ns = hidden[slot] >= unproven_ns && has_waited && hidden[slot] ?
				    sub_sat(before->most, mark->most) :
				    hidden[slot];
		if (call->first_launch && call->found_device_idle)
			unproven_ns = min_u64(unproven_ns, since_first[slot]);
		hfk_lead_set(lead, sub_sat(lead->least, unproven_ns),
			     sub_sat(lead->most, hidden_ns), HFK_DOUBT_DEVICE);
	}
	return call->leaves_wait ? take_lead(replay, job, trial, HFK_SLOTS) :
				   pass_lead(replay, job, own);
}

static int finish_profiled_call(const struct hfk_replay *replay, struct hfk_job *job,
				struct hfk_thread *thread)
{
	hfk_sleeps_settle(replay, thread, job->done);
	hfk_streams_wait(replay, thread, job);
	if (pass_lead(replay, job, thread->replayed))
		return -1;
	hfk_streams_limit(replay, thread, job);
	return 0;
}

static void queue_behind(struct hfk_job *job, const struct hfk_finished_job *ahead)
{
	u64 queued_ns = sub_sat(ahead->done, job->submit),
	    idle_ns = sub_sat(job->submit, ahead->done);
	unsigned int slot;

	for (slot = 0; slot < job->replayed->slots; slot++) {
		struct hfk_lead *lead = &job->replayed->lead[slot];
		const struct hfk_lead *other = &ahead->lead[slot];
		u64 least = min_u64(lead->least + queued_ns, other->least + idle_ns);
		u64 most = min_u64(lead->most + queued_ns, other->most + idle_ns);

		/* The job ahead may have been done long before its fence was polled. */
		if (ahead->inexact)
			hfk_lead_set(lead, min_u64(least, lead->least), max_u64(most, lead->most),
				     HFK_DOUBT_DEVICE);
		else
			hfk_lead_set(lead, least, most, other->doubt);
	}
}

/* The job ahead is not known, and may have been late for reasons of its own. */
static void queue_behind_lost_job(struct hfk_job *job, const struct hfk_replayed_process *process)
{
	unsigned int slot;

	for (slot = 0; slot < job->replayed->slots; slot++) {
		struct hfk_lead *lead = &job->replayed->lead[slot];

		hfk_lead_set(lead, min_u64(lead->least, process->slots[slot].mark.least),
			     lead->most, HFK_DOUBT_MISSING);
	}
}

static void add_signaller(const struct hfk_replay *replay, struct hfk_job *job)
{
	const struct hfk_thread *signaller =
		hfk_thread_find(&replay->model->threads, job->signaller);
	u64 growth[HFK_SLOTS];
	unsigned int slot;

	if (!signaller || !signaller->replayed)
		return;
	hfk_growth_since(replay, signaller->replayed, job->submit, growth);
	for (slot = 0; slot < job->replayed->slots; slot++) {
		job->replayed->lead[slot].least += growth[slot];
		job->replayed->lead[slot].most += growth[slot];
	}
}

/* The engine's place, or else the place that was used longest ago. */
static struct hfk_finished_job *place_of(struct hfk_replayed_process *process,
					 const struct hfk_engine *engine)
{
	struct hfk_finished_job *place, *oldest = process->finished;

	for (place = oldest; place < process->finished + HFK_ENGINES_A_PROCESS; place++) {
		if (place->engine == engine)
			return place;
		if (place->done < oldest->done)
			oldest = place;
	}
	return oldest;
}

static int finish_fence(const struct hfk_replay *replay, struct hfk_job *job,
			struct hfk_replayed_process *process)
{
	const struct hfk_finished_job *last = process->last_finished;
	struct hfk_finished_job *place;

	if (!process->finished)
		process->finished = hfk_zalloc(HFK_ENGINES_A_PROCESS * sizeof(*place));
	if (!process->finished ||
	    (job->replayed->slots <= replay->fixes.slots_given &&
	     take_lead(replay, job, job->replayed->lead, job->replayed->slots)))
		return -1;
	place = place_of(process, job->engine);
	/* A job that was handed to its engine only as another ended has depended on that job. */
	if (last && last != place && job->dependency_count && last->done > job->submit &&
	    last->done <= job->run)
		queue_behind(job, last);
	else if (!job->engine->rules->software && place->done < replay->model->trusted_since)
		queue_behind_lost_job(job, process);
	else if (!job->engine->rules->software && place->engine == job->engine)
		queue_behind(job, place);
	add_signaller(replay, job);

	place->begin =
		place->engine == job->engine ? max_u64(place->done, job->submit) : job->submit;
	place->engine = job->engine;
	place->submitter = job->submitter;
	place->done = job->done;
	place->inexact = job->inexact && !job->coalesced;
	memcpy(place->lead, job->replayed->lead, job->replayed->slots * sizeof(*place->lead));
	process->last_finished = place;
	process->signalled_at = replay->model->now;
	process->signalled_on = replay->cpu;
	return 0;
}

int hfk_finish_job(struct hfk_replay *replay, struct hfk_job *job)
{
	struct hfk_thread *thread;

	if (!job->engine->call)
		return finish_fence(replay, job, job->submitting_process->replayed);
	thread = hfk_thread_find(&replay->model->threads, job->submitter);
	if (!thread)
		return 0;
	return (job->call.device_idle_since ? finish_profiled_call : finish_call)(replay, job,
										  thread);
}

bool hfk_is_woken_by_job(const struct hfk_replay *replay, const struct hfk_thread *thread, u64 time)
{
	const struct hfk_replayed_process *process = thread->process->replayed;

	return process->last_finished && process->signalled_on == replay->cpu &&
	       process->signalled_at >= thread->replayed->since &&
	       time <= process->signalled_at + CALLBACK_NS &&
	       !hfk_timer_is_due(&thread->replayed->sleeps, time);
}

int hfk_wait_for_job(const struct hfk_replay *replay, struct hfk_thread *thread, u64 time)
{
	const struct hfk_finished_job *job = thread->process->replayed->last_finished;
	struct hfk_replayed_thread *own = thread->replayed;
	struct hfk_interval interval = { own->since, time, time - own->since,
					 .kind = HFK_KIND_DEVICE };
	unsigned int slot;

	hfk_sleeps_settle(replay, thread, time);
	hfk_for_each_slot(slot, replay) {
		struct hfk_lead *lead = &own->lead[slot];

		hfk_lead_set(lead, min_u64(lead->least + interval.ns, job->lead[slot].least),
			     min_u64(lead->most + interval.ns, job->lead[slot].most),
			     job->lead[slot].doubt);
	}
	own->free_since = time;
	return hfk_note_interval(replay, thread, &interval);
}
