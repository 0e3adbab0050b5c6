// SPDX-License-Identifier: LGPL-2.1
/*
 * Walks a job's critical path back through the threads' histories, and charges the paging on it.
 * The rules are numbered as in Documentation/reference/method.md:
 *
 * 1. A sleep has a waker only if it lies outside paging and a watched thread ended it.
 * 2. Walk the waker back to the start of the sleep, then go on along the sleeper.
 * 3. Short sleeps that time out are one sleep.
 * 4. In a fork and join, walk the waker back to where the sleeper handed it the work.
 * 5. Stop at the previous submit or exec, or where the thread had time to spare.
 *
 * The model has applied them to each sleep already (model/sleeps.c), and left the outcome in the
 * step's waker, walk_to and spare.
 */
#include "blame/walk.h"
#include "model/sleeps.h"
#include "verdict/fixes.h"

#define MAX_DEPTH 64

struct walk {
	struct hfk_walker *walker;
	const struct hfk_job *job;
	struct hfk_path *path;
	bool after_submit;
	bool in_ioctl; /* no paging has yet been met outside the job's ioctl */
	bool failed;
	u64 threads[MAX_DEPTH]; /* the serials of the threads being walked, by depth */
};

static u64 starved_part(const struct walk *walk, const struct hfk_paging *part)
{
	const struct hfk_job *job = walk->job;
	u64 idle;

	if (job->call.device_idle_since)
		idle = sub_sat(part->end, max_u64(part->begin, job->call.device_idle_since));
	else if (hfk_starved_until(&job->call))
		idle = sub_sat(min_u64(part->end, hfk_starved_until(&job->call)), part->begin);
	else /* After its submit, the job itself is in flight. */
		idle = hfk_engine_time_with_at_most(job->engine, walk->after_submit, part->begin,
						    part->end);
	return mul_div(part->ns, idle, part->end - part->begin);
}

static enum hfk_link link_of(struct walk *walk, const struct hfk_thread *thread,
			     const struct hfk_paging *paging)
{
	if (walk->after_submit && walk->job->engine->call && thread->serial == walk->job->submitter)
		return HFK_LINK_CALL;
	if (walk->after_submit)
		return HFK_LINK_EXECUTION;
	if (thread->serial != walk->job->submitter)
		return HFK_LINK_PRODUCER;
	walk->in_ioctl &= paging->ioctl == walk->job->ioctl;
	return walk->in_ioctl ? HFK_LINK_SUBMIT : HFK_LINK_STAGING;
}

static bool is_other_process(const struct walk *walk, const struct hfk_thread *thread)
{
	return thread->process->host_pid != walk->job->task->host_pid;
}

static bool counts_inside_call(const struct walk *walk, const struct hfk_paging *paging)
{
	const struct hfk_call *call = &walk->job->call;

	if (!walk->after_submit || !walk->job->engine->call)
		return false;
	return !call->in_startup ||
	       (hfk_has_address(paging) && paging->address + paging->length > call->address &&
		sub_sat(paging->address, call->address) <
			(call->bytes == HFK_UNKNOWN ? 1 : call->bytes));
}

static bool is_excused_as_startup(const struct walk *walk, const struct hfk_thread *thread,
				  const struct hfk_paging_step *step, enum hfk_link link)
{
	if (!step->startup || link == HFK_LINK_SUBMIT)
		return false;
	if (counts_inside_call(walk, &step->faults))
		return false;
	/* A helper's start-up does delay the jobs of other processes. */
	return !(step->feeds && is_other_process(walk, thread));
}

static void note_uncharged(struct walk *walk, const struct hfk_path_paging *entry, u64 begin,
			   u64 end)
{
	struct hfk_path_paging share;

	if (!walk->path->detail || begin >= end)
		return;
	share = *entry;
	share.paging = hfk_paging_within(&entry->paging, begin, end);
	walk->failed |= hfk_path_note_paging(walk->path, &share) != 0;
}

static void charge_step(struct walk *walk, struct hfk_thread *thread, struct hfk_paging_step *step,
			u64 begin, u64 end)
{
	enum hfk_link link = link_of(walk, thread, &step->faults);
	struct hfk_charge charge = { .task = thread->task, .owner = thread->task, .link = link };
	struct hfk_path_paging whole = { step->faults, thread->task, link, .charged = false };
	struct hfk_paging parts[2];
	size_t i;

	whole.startup = is_excused_as_startup(walk, thread, step, link);
	if (whole.startup || (step->in_call && link != HFK_LINK_CALL)) {
		note_uncharged(walk, &whole, begin, end);
		return;
	}
	note_uncharged(walk, &whole, max_u64(begin, step->charged_begin),
		       min_u64(end, step->charged_end));
	hfk_uncharged_within(step, begin, end, parts);
	for (i = 0; i < ARRAY_SIZE(parts); i++) {
		if (!parts[i].ns)
			continue;
		charge.paging = parts[i];
		charge.starved_ns = starved_part(walk, &parts[i]);
		charge.unreplayed_ns = step->startup && !step->feeds ? parts[i].ns : 0;
		if (step->suspect)
			step->suspect->charged_ns += parts[i].ns;
		walk->failed |= hfk_path_charge(walk->path, walk->job, &charge) != 0;
		hfk_unproven_withdraw(&walk->walker->unproven, thread, step, parts[i].ns);
		if (step->startup)
			walk->path->startup_ns += parts[i].ns;
		step->charged_begin = step->charged_end ?
					      min_u64(step->charged_begin, parts[i].begin) :
					      parts[i].begin;
		step->charged_end = max_u64(step->charged_end, parts[i].end);
		thread->history.charged_until =
			max_u64(thread->history.charged_until, step->faults.end);
	}
}

/*
 * Where a loop of timeouts began. A polling thread shows no wait, so paging in all of the loop is
 * unproven.
 */
static u64 start_of_polling(const struct hfk_history *history, const struct hfk_step *step)
{
	while (hfk_polls(history, step))
		step--;
	return step->sleep.joined_begin;
}

/*
 * Where a run of sleeps with one waker began. The waker is walked once for the run, since a window
 * for each sleep would cut its folded sums.
 */
static u64 start_of_run(const struct hfk_history *history, struct hfk_step *step, u64 floor)
{
	struct hfk_step *previous;

	while (step->begin > floor && (previous = hfk_previous_in_run(history, step)))
		step = previous;
	return max_u64(step->sleep.waker_floor, floor);
}

/* Between the sleeps of a run, a walk can lead back to the sleeper. */
static bool is_being_walked(const struct walk *walk, u64 serial, unsigned int depth)
{
	while (depth)
		if (walk->threads[--depth] == serial)
			return true;
	return false;
}

/* The walk of one thread: back from @from, at most to @floor. */
struct walk_range {
	u64 serial;
	u64 from;
	u64 floor;
	unsigned int depth;
	bool in_turns;
};

static u64 walk_thread(struct walk *walk, struct walk_range range);

static bool runs_into_the_unknown(const struct walk *walk, const struct hfk_history *history,
				  bool at_its_start, u64 floor)
{
	const struct hfk_model *model = walk->walker->model;

	if (model->trusted_since > floor)
		return true;
	/* A stall that reaches back to the start of the capture may have begun before it. */
	return at_its_start && (history->forgotten_until > floor ||
				(model->began_late && !floor && walk->path->paging_ns));
}

/* NOLINTNEXTLINE(misc-no-recursion): MAX_DEPTH bounds it */
static u64 walk_history(struct walk *walk, struct hfk_thread *thread, struct walk_range range)
{
	u64 limit = max_u64(range.floor, walk->walker->model->trusted_since);
	struct hfk_history *history = &thread->history;
	size_t left = hfk_history_before(history, range.from);
	u64 run_begin = UINT64_MAX, from = range.from;

	while (left && history->steps[left - 1].end > limit) {
		struct hfk_step *step = &history->steps[--left];
		const struct hfk_sleep_step *sleep = &step->sleep;
		struct walk_range next = { .from = min_u64(step->end, from),
					   .depth = range.depth + 1 };

		switch (step->kind) {
		case HFK_STEP_PAGING:
			charge_step(walk, thread, &step->paging, limit, from);
			break;
		case HFK_STEP_BOUNDARY:
			/* Rule 5: stop at the previous submit or exec. */
			walk->path->before_exec_ns += step->before_exec_ns;
			return step->end;
		case HFK_STEP_BIRTH:
			next.serial = sleep->waker;
			next.floor = range.floor;
			/* Rule 1: a new thread's waker is its creator. */
			return walk_thread(walk, next);
		case HFK_STEP_SLEEP:
			/* Rule 2: walk the waker, once for a whole run of sleeps. */
			if (sleep->waker && step->begin < run_begin) {
				run_begin = start_of_run(history, step, range.floor);
				next.serial = sleep->waker;
				next.floor = run_begin;
				next.in_turns = run_begin < sleep->walk_to;
				walk_thread(walk, next);
			}
			/* Rule 5: stop where the thread had time to spare. */
			if (sleep->spare)
				return start_of_polling(history, step);
			/*
			 * Go on from the start of the sleep (rule 2), of its first timeout (rule
			 * 3), or from the hand-over (rule 4).
			 */
			from = sleep->walk_to;
			if (from < step->begin)
				left = min_u64(left, hfk_history_before(history, from));
			break;
		}
	}
	if (from > range.floor && runs_into_the_unknown(walk, history, !left, range.floor))
		walk->path->cut = true;
	return limit;
}

/* Returns the time at which the walk ended. */
/* NOLINTNEXTLINE(misc-no-recursion): MAX_DEPTH bounds it */
static u64 walk_thread(struct walk *walk, struct walk_range range)
{
	struct hfk_thread *thread = hfk_thread_find(&walk->walker->model->threads, range.serial);
	struct hfk_path_segment segment = { .end = range.from,
					    .depth = range.depth,
					    .after_submit = walk->after_submit,
					    .in_turns = range.in_turns };
	u64 end;

	if (range.from <= range.floor || is_being_walked(walk, range.serial, range.depth))
		return range.from;
	if (!thread || range.depth == MAX_DEPTH) {
		walk->path->cut = true;
		return range.from;
	}
	walk->threads[range.depth] = range.serial;
	/*
	 * A helper process submits nothing, so its start-up ends with the first job that waits for
	 * it.
	 */
	thread->process->has_fed |= is_other_process(walk, thread);
	end = walk_history(walk, thread, range);
	segment.task = thread->task;
	segment.begin = max_u64(end, range.floor);
	walk->failed |= hfk_path_note_segment(walk->path, &segment) != 0;
	return end;
}

/* Before a call that only waits, the device was at work from a launch on, or perhaps all along. */
static u64 start_of_walk(const struct hfk_job *job)
{
	if (!job->call.only_waits)
		return job->submit;
	if (job->call.device_idle_since)
		return job->call.device_idle_since < job->submit ? job->submit : 0;
	return hfk_starved_until(&job->call);
}

int hfk_walk_from_submit(struct hfk_walker *walker, const struct hfk_job *job,
			 struct hfk_path *path)
{
	struct hfk_thread *submitter = hfk_thread_find(&walker->model->threads, job->submitter);
	struct walk walk = { .walker = walker, .job = job, .path = path, .in_ioctl = job->ioctl };
	u64 from = start_of_walk(job), end;

	if (job->in_call || !from)
		return 0;
	end = walk_thread(&walk, (struct walk_range){ .serial = job->submitter, .from = from });
	if (walk.failed || !submitter)
		return walk.failed ? -1 : 0;
	return hfk_unproven_note(&walker->unproven, submitter, end, from);
}

int hfk_walk_from_done(struct hfk_walker *walker, const struct hfk_job *job, struct hfk_path *path)
{
	struct walk walk = { .walker = walker, .job = job, .path = path, .after_submit = true };
	bool cut_before = path->cut;

	path->cut = job->process &&
		    (job->signalled_by_unwatched || walker->model->trusted_since > job->submit);
	if (job->prepared)
		walk_thread(&walk, (struct walk_range){ .serial = job->submitter,
							.from = job->prepared,
							.floor = job->submit });
	/* Rule 2: a signaller is walked only between submit and done. */
	if (job->signaller && !job->within_wait)
		walk_thread(&walk, (struct walk_range){ .serial = job->signaller,
							.from = job->done ?: job->call.left,
							.floor = job->submit });
	path->cut_inside = path->cut;
	path->cut |= cut_before;
	return walk.failed ? -1 : 0;
}
