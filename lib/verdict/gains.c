// SPDX-License-Identifier: LGPL-2.1
/*
 * A job's delay is how far its lead is above the mark: the highest lead of its process's latest
 * jobs. So paging that comes with every frame, and that every frame's sleep makes up for, counts
 * only once.
 */
#include "verdict/gains.h"

/* The mark is the highest lead of at least this many jobs, over at least this long. */
#define MARK_JOBS 32
#define MARK_NS NS_PER_S

static struct hfk_gain *gain_of(struct hfk_replay *replay, unsigned int slot)
{
	return slot ? &replay->fixes.in_slot[slot]->gain : &replay->total;
}

/* A process that began after the latest growth adds to the gain. Any other runs beside it. */
static bool add_delay(struct hfk_gain *gain, const struct hfk_replayed_process *process,
		      struct hfk_process_gain *own, const struct hfk_lead *delay, u64 time)
{
	struct hfk_bounds old = gain->ns;

	if (own->owner != gain) {
		if (process->first_seen > gain->grown_at)
			gain->before = gain->ns;
		own->owner = gain;
		own->reached = gain->before;
	}
	own->reached.least += delay->least;
	own->reached.most = max_u64(own->reached.most + delay->most, own->reached.least);
	gain->ns.least = max_u64(gain->ns.least, own->reached.least);
	gain->ns.most = max_u64(gain->ns.most, own->reached.most);
	gain->doubt_ns[delay->doubt] +=
		sub_sat(gain->ns.most - old.most, gain->ns.least - old.least);
	gain->grown_at = time;
	return gain->ns.least > old.least || (!old.least && gain->ns.most > old.most);
}

static void add_to_slot(struct hfk_replay *replay, struct hfk_job *job, unsigned int slot,
			const struct hfk_lead *delay)
{
	struct hfk_replayed_process *process = job->submitting_process->replayed;
	bool has_grown =
		add_delay(gain_of(replay, slot), process, &process->slots[slot], delay, job->done);

	if (slot != HFK_ALL_PAGING)
		return;
	job->delay_ns += delay->least;
	job->delay_max_ns += max_u64(delay->least, delay->most);
	replay->worst_job.least = max_u64(replay->worst_job.least, job->delay_ns);
	replay->worst_job.most = max_u64(replay->worst_job.most, job->delay_max_ns);
	if (has_grown && replay->most_delayed != job->task) {
		hfk_put(replay->most_delayed);
		replay->most_delayed = hfk_get(job->task);
	}
}

static void raise_to(struct hfk_bounds *bounds, const struct hfk_lead *lead)
{
	bounds->least = max_u64(bounds->least, lead->least);
	bounds->most = max_u64(bounds->most, lead->most);
}

static void move_marks(struct hfk_replay *replay, struct hfk_job *job)
{
	struct hfk_replayed_process *process = job->submitting_process->replayed;
	bool lets_go = ++process->next_mark_jobs > MARK_JOBS &&
		       job->done >= process->next_mark_since + MARK_NS;
	unsigned int slot;

	for (slot = 0; slot < job->replayed->slots; slot++) {
		const struct hfk_lead *lead = &job->replayed->lead[slot];
		struct hfk_process_gain *own = &process->slots[slot];
		const struct hfk_lead delay = { sub_sat(lead->least, own->mark.least),
						sub_sat(lead->most, own->mark.most),
						.doubt = lead->doubt };

		if ((delay.least || delay.most) && !job->left_out)
			add_to_slot(replay, job, slot, &delay);
		raise_to(&own->mark, lead);
		raise_to(&own->next_mark, lead);
		if (!lets_go)
			continue;
		own->mark = own->next_mark;
		own->next_mark = (struct hfk_bounds){ lead->least, lead->most };
	}
	if (lets_go || !process->next_mark_since) {
		process->next_mark_jobs = 0;
		process->next_mark_since = job->done;
	}
}

void hfk_gains_add_job(struct hfk_replay *replay, struct hfk_job *job, u64 begin)
{
	if (job->replayed)
		move_marks(replay, job);
	if (job->left_out)
		return;
	begin = min_u64(begin, sub_sat(job->done, job->delay_max_ns));
	replay->span_begin = replay->span_end ? min_u64(replay->span_begin, begin) : begin;
	if (job->submitting_process)
		begin = min_u64(begin, job->submitting_process->replayed->first_seen);
	replay->run_begin = replay->span_end ? min_u64(replay->run_begin, begin) : begin;
	replay->span_end = max_u64(replay->span_end, job->done);
}

int hfk_gains_add_paging(struct hfk_replay *replay, struct hfk_job *job, struct hfk_task *task,
			 const struct hfk_paging *paging, u64 delay_ns)
{
	const struct hfk_lead delay = { delay_ns, delay_ns, .doubt = HFK_DOUBT_NONE };
	struct hfk_suspect *suspect = NULL;

	if (replay->wants_fixes && hfk_fixes_find(&replay->fixes, task, paging, &suspect))
		return -1;
	if (suspect) {
		hfk_fixes_add(&replay->fixes, suspect, task, paging);
		suspect->charged_ns += paging->ns;
	}
	if (job->left_out || !job->submitting_process)
		return 0;
	add_to_slot(replay, job, HFK_ALL_PAGING, &delay);
	if (suspect && suspect->fix->slot)
		add_to_slot(replay, job, suspect->fix->slot, &delay);
	return 0;
}

static void widen(struct hfk_gain *gain, const struct hfk_replay *replay, bool lacks_sleeps)
{
	/* Any wait may have used the lead up. */
	if (lacks_sleeps) {
		gain->doubt_ns[HFK_DOUBT_SLEEP] += gain->ns.least;
		gain->ns.least = 0;
	}
	/* The lost time may have been paging, or waits that used up a lead. */
	gain->doubt_ns[HFK_DOUBT_MISSING] += min_u64(gain->ns.least, replay->lost_ns);
	gain->ns.least = sub_sat(gain->ns.least, replay->lost_ns);
	gain->ns.most += replay->lost_ns;
}

static void allow_for_unfollowed(struct hfk_replay *replay)
{
	struct hfk_fix *fix;
	size_t cursor = 0;

	while ((fix = hfk_map_next(&replay->fixes.by_key, &cursor))) {
		u64 ns = sub_sat(fix->unfollowed_ns, fix->gain.ns.most);

		fix->gain.ns.most += ns;
		fix->gain.doubt_ns[HFK_DOUBT_QUEUE] += ns;
		ns = sub_sat(fix->gain.ns.most, replay->total.ns.most) * !!ns;
		replay->total.ns.most += ns;
		replay->total.doubt_ns[HFK_DOUBT_QUEUE] += ns;
	}
}

static void limit(struct hfk_bounds *bounds, struct hfk_bounds limits)
{
	bounds->least = min_u64(bounds->least, limits.least);
	bounds->most = min_u64(bounds->most, limits.most);
}

void hfk_gains_sum_up(struct hfk_replay *replay)
{
	bool lacks_sleeps = hfk_capture_fact(replay->model->capture, HFK_FACT_ABSENT "sleeps");
	struct hfk_gain *total = &replay->total;
	struct hfk_fix *fix;
	size_t cursor = 0;
	u64 span_ns;

	if (!replay->span_end)
		return;
	allow_for_unfollowed(replay);
	widen(total, replay, lacks_sleeps);
	total->doubt_ns[HFK_DOUBT_MISSING] += replay->lost_ns;
	replay->worst_job.least *= !lacks_sleeps;
	replay->worst_job.most = max_u64(replay->worst_job.most, replay->lost_ns);
	/* The first jobs may have been lost, or have waited for paging long before them. */
	span_ns = max_u64(replay->span_end - replay->span_begin, total->ns.most);
	replay->span_begin = max_u64(sub_sat(replay->span_end, span_ns),
				     min_u64(replay->model->capture->begin, replay->span_begin));
	span_ns = replay->span_end - replay->span_begin;
	limit(&total->ns, (struct hfk_bounds){ span_ns, span_ns });

	while ((fix = hfk_map_next(&replay->fixes.by_key, &cursor))) {
		widen(&fix->gain, replay, lacks_sleeps);
		fix->gain.ns.most += fix->unreplayed_ns;
		limit(&fix->gain.ns, total->ns);
	}
	hfk_fixes_sum_up(&replay->fixes);
}
