// SPDX-License-Identifier: LGPL-2.1
/*
 * A thread that waits for another's result can be no earlier than that thread. One that waits for
 * a lock met the holder by chance: it keeps its lead, and gains what the holder gained meanwhile.
 * Where the trace cannot tell which it was, the least lead takes the lower outcome, and the most
 * the higher.
 */
#include "verdict/sleeps.h"
#include "verdict/waits.h"

#define STEADY_WAITS 3
#define PAGING_TO_BRIEF_WAIT 16

enum wait_kind {
	FOR_LOCK,
	FOR_EITHER,
	FOR_RESULT,
};

struct wait {
	struct hfk_thread *thread;
	struct hfk_thread *waker;
	u64 begin;
	u64 end;
	enum wait_kind kind;
	bool is_surely_lock;
	bool contends; /* the thread has waited for a lock before its latest jobs too */
	bool was_handed_work; /* the waker, by the thread that now waits for it */
};

static enum wait_kind kind_of(const struct wait *wait)
{
	const struct hfk_replayed_thread *own = wait->thread->replayed;
	bool is_exchange = wait->was_handed_work || wait->thread->process != wait->waker->process;

	if (wait->is_surely_lock)
		return FOR_LOCK;
	if (wait->end - wait->begin < HFK_LONG_WAIT_NS)
		return is_exchange || own->steady_waits >= STEADY_WAITS ||
				       (own->giver == wait->waker->serial &&
					own->turns_waiting >= STEADY_WAITS) ?
			       FOR_EITHER :
			       FOR_LOCK;
	if (is_exchange || (!own->jobs && wait->waker->replayed->jobs) ||
	    (own->supplier && own->jobs - own->jobs_when_supplied <= HFK_JOBS_A_RESULT))
		return FOR_RESULT;
	return FOR_EITHER;
}

/*
 * The leads of two threads that seldom meet drift apart. So a waker counts from when it was handed
 * its work, or else a submitter loses no more than the time that the waker has been at work.
 */
static u64 most_to_lose(const struct wait *wait)
{
	const struct hfk_replayed_thread *own = wait->thread->replayed;

	/* It would be a rare chance if a result came so soon after paging that it hid. */
	if (wait->end - wait->begin < HFK_LONG_WAIT_NS)
		return PAGING_TO_BRIEF_WAIT * (wait->end - wait->begin);
	if (!own->jobs || wait->was_handed_work)
		return UINT64_MAX;
	return sub_sat(wait->end,
		       max_u64(wait->waker->replayed->rested_at,
			       own->supplier == wait->waker->serial ? own->supplied_at : 0));
}

static void begin_holding_back(const struct hfk_replay *replay, struct hfk_replayed_thread *thread,
			       u64 time)
{
	unsigned int slot;

	if (thread->held_back_at)
		return;
	thread->held_back_at = time;
	hfk_for_each_slot(slot, replay)
		thread->held_back[slot] = 0;
}

static struct hfk_bounds as_result(const struct wait *wait, unsigned int slot, u64 limit)
{
	const struct hfk_replayed_thread *waker = wait->waker->replayed;
	const struct hfk_lead *lead = &wait->thread->replayed->lead[slot];
	struct hfk_bounds other = { waker->lead[slot].least, waker->lead[slot].most };
	u64 ns = wait->end - wait->begin;

	if (wait->was_handed_work)
		other = (struct hfk_bounds){ hfk_shifted(other.least, waker->offset[slot].least),
					     hfk_shifted(other.most, waker->offset[slot].most) };
	return (struct hfk_bounds){
		min_u64(lead->least + ns, max_u64(other.least, sub_sat(lead->least, limit))),
		min_u64(lead->most + ns, max_u64(other.most, sub_sat(lead->most, limit))),
	};
}

/*
 * Two threads that meet again and again would meet otherwise without the paging. The holder would
 * come round to the lock more often, and a quicker waiter would find it free, or wait longer.
 */
static struct hfk_bounds as_lock(const struct wait *wait, unsigned int slot, u64 holder_growth,
				 u64 own_growth)
{
	const struct hfk_lead *lead = &wait->thread->replayed->lead[slot];
	u64 ns = min_u64(wait->end - wait->begin, holder_growth);
	u64 rest_ns = wait->end - wait->begin - ns, at_stake_ns = min_u64(rest_ns, own_growth);

	if (!wait->contends)
		return (struct hfk_bounds){ lead->least + ns, lead->most + ns };
	return (struct hfk_bounds){
		sub_sat(lead->least + sub_sat(ns, max_u64(rest_ns, ns / 3)), at_stake_ns),
		lead->most + ns + at_stake_ns,
	};
}

static void pass_leads(const struct hfk_replay *replay, const struct wait *wait,
		       struct hfk_interval *interval)
{
	u64 limit = most_to_lose(wait), growth[HFK_SLOTS], own_growth[HFK_SLOTS], best = 0;
	const struct hfk_replayed_thread *waker = wait->waker->replayed;
	struct hfk_replayed_thread *own = wait->thread->replayed;
	unsigned int slot;

	hfk_growth_since(replay, waker, wait->kind == FOR_RESULT ? UINT64_MAX : wait->begin,
			 growth);
	hfk_growth_since(replay, own, wait->contends ? own->contended_at : UINT64_MAX, own_growth);
	hfk_for_each_slot(slot, replay) {
		struct hfk_bounds next = as_result(wait, slot, limit), locked;
		enum hfk_doubt doubt = waker->lead[slot].doubt;
		struct hfk_lead *lead = &own->lead[slot];
		u64 width = sub_sat(next.most, next.least), gained;

		if (wait->kind != FOR_RESULT) {
			locked = as_lock(wait, slot, growth[slot], own_growth[slot]);
			next.least = wait->kind == FOR_LOCK ? locked.least :
							      min_u64(next.least, locked.least);
			next.most = max_u64(next.most, locked.most);
			if (sub_sat(next.most, next.least) > width)
				doubt = HFK_DOUBT_QUEUE;
		}
		gained = sub_sat(next.least, lead->least);
		own->held_back[slot] += sub_sat(lead->least, next.least);
		hfk_lead_set(lead, next.least, next.most, doubt);
		if (slot == HFK_ALL_PAGING) {
			interval->gained = gained;
		} else if (gained > best) {
			best = gained;
			interval->slot = slot;
		}
	}
}

/*
 * The thread had too little time to spare to keep up with the submitter that woke it. If the queue
 * between them is bounded, it would hold that submitter back.
 */
static void hold_back_waker(const struct hfk_replay *replay, const struct wait *wait)
{
	const struct hfk_replayed_thread *own = wait->thread->replayed;
	struct hfk_replayed_thread *waker = wait->waker->replayed;
	u64 worked_ns = sub_sat(wait->begin, own->rested_at);
	unsigned int slot;

	hfk_for_each_slot(slot, replay) {
		struct hfk_lead *lead = &waker->lead[slot];
		u64 reach = hfk_shifted(own->lead[slot].least + (wait->end - wait->begin),
					own->offset[slot].least);
		u64 ns = min_u64(sub_sat(lead->least, reach), worked_ns);

		hfk_lead_set(lead, lead->least - ns, lead->most, HFK_DOUBT_QUEUE);
		waker->held_back[slot] += ns;
	}
}

/* After a brief wait, the thread may have been at work all along, and so keeps a higher lead. */
static void note_hand_over(const struct hfk_replay *replay, const struct wait *wait)
{
	struct hfk_replayed_thread *own = wait->thread->replayed, *waker = wait->waker->replayed;
	unsigned int slot;

	hfk_for_each_slot(slot, replay) {
		struct hfk_offset *offset = &own->offset[slot];

		offset->least = (s64)(waker->lead[slot].least - own->lead[slot].least);
		offset->most = (s64)(waker->lead[slot].most - own->lead[slot].most);
		if (wait->kind != FOR_RESULT && offset->least < 0)
			offset->least = 0;
		if (wait->kind != FOR_RESULT && offset->most < 0)
			offset->most = 0;
	}
	own->turns_waiting = own->giver == wait->waker->serial ? own->turns_waiting + 1 : 1;
	own->giver = wait->waker->serial;
	if (wait->was_handed_work)
		waker->turns_waiting = 0;
	if (own->helper == wait->waker->serial)
		own->helper = 0;
	else if (!own->jobs)
		waker->helper = wait->thread->serial;
}

static void note_partner(struct hfk_replayed_thread *own, const struct hfk_thread *waker)
{
	struct hfk_partner *partner, *oldest = own->partners;

	for (partner = oldest; partner < own->partners + HFK_PARTNERS; partner++) {
		if (partner->serial == waker->serial) {
			oldest = partner;
			break;
		}
		if (!partner->serial || (oldest->serial && partner->jobs < oldest->jobs))
			oldest = partner;
	}
	if (oldest->serial != waker->serial)
		*oldest = (struct hfk_partner){ .serial = waker->serial };
	oldest->waits += !oldest->waits || oldest->jobs != own->jobs;
	oldest->jobs = own->jobs;
}

static void note_habits(const struct wait *wait)
{
	struct hfk_replayed_thread *own = wait->thread->replayed;

	if (own->jobs != own->jobs_at_last_wait)
		own->steady_waits =
			own->jobs - own->jobs_at_last_wait == 1 ? own->steady_waits + 1 : 1;
	own->jobs_at_last_wait = own->jobs;
	if (wait->kind != FOR_LOCK) {
		own->rested_at = wait->end;
		note_partner(own, wait->waker);
	}
	if (wait->end - wait->begin < HFK_LONG_WAIT_NS)
		return;
	own->supplier = wait->waker->serial;
	own->supplied_at = wait->end;
	own->jobs_when_supplied = own->jobs;
	own->free_since = wait->end;
	wait->waker->replayed->is_supplier |= wait->thread->process == wait->waker->process;
}

int hfk_wait_for_thread(const struct hfk_replay *replay, struct hfk_thread *thread,
			struct hfk_thread *waker, u64 time)
{
	struct hfk_replayed_thread *own = thread->replayed;
	struct hfk_timeouts timeouts = hfk_timeouts_before(own, thread->process == waker->process);
	struct wait wait = {
		.thread = thread,
		.waker = waker,
		.begin = timeouts.begin,
		.end = time,
		.is_surely_lock = own->state == HFK_BLOCKED ||
				  own->sleep_flags & HFK_CONTEXT_MUTEX || timeouts.like_gil,
		.contends = own->jobs < own->contends_until && own->contended_at < own->last_job,
		.was_handed_work = waker->replayed->giver == thread->serial,
	};
	struct hfk_interval interval = { wait.begin, time, time - wait.begin,
					 .waker = waker->serial, .by = waker->task };

	hfk_intervals_cut(&own->intervals, wait.begin);
	hfk_sleeps_settle(replay, thread, time);
	hfk_sleeps_settle(replay, waker, time);
	wait.kind = kind_of(&wait);
	if (wait.kind != FOR_LOCK && waker->replayed->jobs && own->giver == waker->serial) {
		begin_holding_back(replay, waker->replayed, time);
		hold_back_waker(replay, &wait);
	}
	begin_holding_back(replay, own, time);
	pass_leads(replay, &wait, &interval);
	if (!wait.is_surely_lock) {
		note_hand_over(replay, &wait);
		note_habits(&wait);
	}
	if (wait.is_surely_lock && own->jobs) {
		own->contends_until = own->jobs + HFK_JOBS_A_RESULT;
		own->contended_at = time;
	}
	if (interval.gained)
		own->grown_at = time;
	interval.kind = wait.kind == FOR_RESULT || thread->process != waker->process ?
				HFK_KIND_THREAD :
				HFK_KIND_LOCK;
	return hfk_note_interval(replay, thread, &interval);
}
