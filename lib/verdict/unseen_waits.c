// SPDX-License-Identifier: LGPL-2.1
/*
 * A result that is ready in time shows no wait, and nor does one that is spun for. Yet the thread
 * that made it would hold back a submitter whose own paging was gone, and a spin would be shorter
 * if that thread's paging was.
 */
#include "verdict/unseen_waits.h"

/* A thread stays a partner for this many jobs after the last wait for it. */
#define PARTNER_JOBS 32
/* Only the threads that paged last are taken for the targets of a spin. */
#define SPIN_TARGETS 4
/* It would be a rare chance if a spin that hid some paging was this much shorter than it. */
#define PAGING_TO_SPIN 4

struct submit {
	struct hfk_thread *thread;
	u64 time;
	u64 entry; /* by then the thread had all that it needed from others */
};

/* When the thread began the paging inside the job's own ioctl, or else the time of the submit. */
static u64 entry_of_submit(const struct hfk_thread *thread, const struct hfk_job *job)
{
	const struct hfk_history *history = &thread->history;
	size_t left = job->ioctl ? hfk_history_before(history, job->submit) : 0;
	u64 entry = job->submit;

	while (left--) {
		const struct hfk_step *step = &history->steps[left];

		if (step->kind == HFK_STEP_SLEEP)
			continue;
		if (step->kind != HFK_STEP_PAGING || step->paging.faults.ioctl != job->ioctl)
			break;
		entry = step->begin;
	}
	return entry;
}

/* The submitter loses at most @limit, and nothing that its earlier jobs have counted. */
static void hold_back(const struct hfk_replay *replay, const struct submit *submit,
		      const struct hfk_replayed_thread *other, u64 limit, enum hfk_doubt doubt)
{
	struct hfk_thread *thread = submit->thread;
	struct hfk_replayed_thread *own = thread->replayed;
	u64 done = min_u64(other->state == HFK_ASLEEP ? other->since : UINT64_MAX, submit->entry);
	u64 since_done[HFK_SLOTS];
	unsigned int slot;

	/* What the submitter paged after the other thread was done hides behind nothing. */
	hfk_growth_since(replay, own, done, since_done);
	hfk_for_each_slot(slot, replay) {
		struct hfk_lead *lead = &own->lead[slot];
		u64 reach =
			hfk_shifted(other->lead[slot].least + since_done[slot],
				    other->giver == thread->serial ? other->offset[slot].least : 0);

		reach = max_u64(reach, thread->process->replayed->slots[slot].mark.least);
		hfk_lead_set(lead, lead->least - min_u64(sub_sat(lead->least, reach), limit),
			     lead->most, doubt);
	}
}

static void allow_for_partners(const struct hfk_replay *replay, const struct submit *submit)
{
	const struct hfk_replayed_thread *own = submit->thread->replayed;
	const struct hfk_partner *partner;
	const struct hfk_thread *other;

	for (partner = own->partners; partner < own->partners + HFK_PARTNERS; partner++) {
		/* A wait that did show has had its effect. */
		if (!partner->waits || partner->jobs == own->jobs ||
		    own->jobs - partner->jobs > PARTNER_JOBS * partner->waits)
			continue;
		other = hfk_thread_find(&replay->model->threads, partner->serial);
		if (other && !other->exited_at &&
		    (other->replayed->state != HFK_ASLEEP ||
		     other->replayed->since > own->last_job))
			hold_back(replay, submit, other->replayed, UINT64_MAX, HFK_DOUBT_QUEUE);
	}
}

/* The work that it handed out has ended in time, and may have been joined. */
static void allow_for_helper(const struct hfk_replay *replay, const struct submit *submit)
{
	struct hfk_replayed_thread *own = submit->thread->replayed;
	const struct hfk_thread *helper =
		own->helper ? hfk_thread_find(&replay->model->threads, own->helper) : NULL;

	own->helper = 0;
	if (helper && helper->replayed->state == HFK_ASLEEP &&
	    helper->replayed->giver == submit->thread->serial)
		hold_back(replay, submit, helper->replayed, UINT64_MAX, HFK_DOUBT_QUEUE);
}

static void allow_for_spin(const struct hfk_replay *replay, struct hfk_replayed_thread *own,
			   const struct hfk_replayed_thread *target, u64 ns)
{
	u64 growth[HFK_SLOTS];
	unsigned int slot;

	hfk_growth_since(replay, target, own->free_since, growth);
	hfk_for_each_slot(slot, replay) {
		struct hfk_lead *lead = &own->lead[slot];
		u64 ahead = max_u64(sub_sat(target->lead[slot].most, lead->most), growth[slot]);

		hfk_lead_set(lead, lead->least, lead->most + min_u64(ns, ahead), HFK_DOUBT_SPIN);
	}
}

static void allow_for_spins(const struct hfk_replay *replay, const struct submit *submit)
{
	struct hfk_thread *thread = submit->thread;
	struct hfk_replayed_thread *own = thread->replayed;
	u64 growth[HFK_SLOTS], ns = HFK_UNKNOWN, before = own->lead[HFK_ALL_PAGING].most;
	const struct hfk_thread *other;
	unsigned int left = SPIN_TARGETS;

	TAILQ_FOREACH(other, &thread->process->pagers, pager_link) {
		const struct hfk_replayed_thread *target = other->replayed;

		if (!left--)
			break;
		/* A thread that is waited for in sleeps, or submits its own jobs, is no target. */
		if (other == thread || target->is_supplier || target->jobs || !target->grown_at ||
		    ((other->exited_at || target->state == HFK_ASLEEP) &&
		     target->since <= own->free_since))
			continue;
		if (ns == HFK_UNKNOWN) {
			hfk_growth_since(replay, own, own->free_since, growth);
			ns = sub_sat(submit->time, own->free_since + growth[HFK_ALL_PAGING]);
		}
		allow_for_spin(replay, own, target,
			       sub_sat(ns + before, own->lead[HFK_ALL_PAGING].most));
		if (own->giver != other->serial)
			hold_back(replay, submit, target, PAGING_TO_SPIN * ns, HFK_DOUBT_SPIN);
	}
}

void hfk_allow_for_polls(const struct hfk_replay *replay, struct hfk_thread *thread, u64 begin,
			 u64 end)
{
	struct hfk_replayed_thread *own = thread->replayed;
	unsigned int left = SPIN_TARGETS, slot;
	u64 growth[HFK_SLOTS], ns = end - begin;
	const struct hfk_thread *other;

	TAILQ_FOREACH(other, &thread->process->pagers, pager_link) {
		if (!left-- || other->last_paging <= begin)
			break;
		/* A submit allows for the other threads. */
		if (other == thread || other->replayed->jobs ||
		    (own->jobs && !other->replayed->is_supplier))
			continue;
		hfk_growth_within(replay, other->replayed, begin, end, growth);
		hfk_for_each_slot(slot, replay)
			hfk_lead_set(&own->lead[slot], own->lead[slot].least,
				     own->lead[slot].most + min_u64(ns, growth[slot]),
				     HFK_DOUBT_SPIN);
		ns = sub_sat(ns, growth[HFK_ALL_PAGING]);
	}
}

void hfk_allow_for_unseen_waits(const struct hfk_replay *replay, struct hfk_thread *thread,
				const struct hfk_job *job)
{
	const struct submit submit = { thread, job->submit, entry_of_submit(thread, job) };

	allow_for_partners(replay, &submit);
	allow_for_helper(replay, &submit);
	allow_for_spins(replay, &submit);
}
