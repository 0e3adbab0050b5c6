/* SPDX-License-Identifier: LGPL-2.1 */
/* A job's time, cut into phases by where its critical path ran, and each phase by state. */
#ifndef HFK_VIEWS_EXPLAIN_PHASES_H
#define HFK_VIEWS_EXPLAIN_PHASES_H

#include "blame/path.h"

/* Beyond these, phases are summed by thread, and a phase's further buffers go unlisted. */
#define HFK_MAX_PHASES 256
#define HFK_MAX_PHASE_CHARGES 256

enum hfk_state {
	HFK_STATE_PAGING, /* charged to this job, unlike the next two */
	HFK_STATE_STARTUP,
	HFK_STATE_OTHER_JOB,
	HFK_STATE_RUNNING,
	HFK_STATE_AWAKE, /* running or runnable, where the capture does not tell */
	HFK_STATE_RUNNABLE,
	HFK_STATE_ASLEEP,
	HFK_STATE_DEPENDENCY,
	HFK_STATE_QUEUED,
	HFK_STATE_BEHIND, /* handed to the engine, where an earlier job is not yet done */
	HFK_STATE_DEVICE,
	HFK_STATE_UNSIGNALLED, /* where no device's work shows */
	HFK_STATES
};

enum hfk_place_kind {
	HFK_PLACE_THREAD,
	HFK_PLACE_OTHER_THREADS,
	HFK_PLACE_QUEUE,
	HFK_PLACE_ENGINE,
};

struct hfk_place {
	enum hfk_place_kind kind;
	const struct hfk_task *task; /* for a thread */
	bool after_submit;
};

/* It holds its charges, and borrows its task from the job or its path. */
struct hfk_phase {
	struct hfk_place place;
	u64 begin;
	u64 end;
	u64 turns; /* how often the path came here: 1 until phases are summed */
	u64 ns[HFK_STATES];
	struct hfk_charge *charges; /* what ns[HFK_STATE_PAGING] consists of, the largest first */
	size_t charge_count;
	size_t charge_capacity;
};

struct hfk_phases {
	/* In the order in which they began. The queue, the engine and other threads always fit. */
	struct hfk_phase items[HFK_MAX_PHASES + 4];
	size_t count;
	size_t latest; /* the phase that last gained time */
	struct hfk_place latest_place;
	bool by_thread;
	u64 misfit_ns; /* paging that did not fit where its times put it */
};

bool hfk_same_thread(const struct hfk_task *a, const struct hfk_task *b);
u64 hfk_phase_ns(const struct hfk_phase *phase);

/* Windows come in order. Paging counts as running, until the entries are placed. */
int hfk_phases_add_time(struct hfk_phases *phases, const struct hfk_place *place,
			enum hfk_state state, u64 begin, u64 end);
/*
 * Turns the phases' time into paging. The sum of all phases stays, and charged paging is placed in
 * full.
 */
int hfk_phases_place(struct hfk_phases *phases, const struct hfk_path_paging *entries,
		     size_t count);
/*
 * Sums the phases by thread, and then sums the shortest threads, until at most @threads are named.
 */
int hfk_phases_condense(struct hfk_phases *phases, size_t threads);
void hfk_phases_release(struct hfk_phases *phases);

/* Shares of a window are rounded, so a few nanoseconds mean nothing. */
static inline bool hfk_is_estimate(const struct hfk_phases *phases)
{
	return phases->misfit_ns >= NS_PER_US;
}

#endif
