/* SPDX-License-Identifier: LGPL-2.1 */
/* What one thread did, oldest first, in bounded memory. */
#ifndef HFK_MODEL_HISTORY_H
#define HFK_MODEL_HISTORY_H

#include "event/event.h"

enum hfk_step_kind {
	HFK_STEP_PAGING,
	HFK_STEP_SLEEP,
	HFK_STEP_BIRTH, /* like an endless sleep, with the creator as its waker */
	HFK_STEP_BOUNDARY, /* a submit or an exec: no walk goes past it */
};

struct hfk_suspect;

struct hfk_paging_step {
	struct hfk_paging faults;
	struct hfk_suspect *suspect; /* the follower's; may be NULL */
	u64 exception_ns; /* the most that the exceptions around the faults can have taken */
	/* One window around all of the step that has been charged. Empty at first. */
	u64 charged_begin;
	u64 charged_end;
	u64 unproven_ns;
	/*
	 * The time between the faults, which counts with them if a pin turns out to enclose them.
	 */
	u64 between_ns;
	/* The record's time before a submit or a charge inside it, which no job can be charged. */
	u64 unplaced_ns;
	bool startup;
	bool in_call; /* inside a traced call, so that no other job may be charged */
	/* Start-up only for its own process: the jobs of other processes may be charged. */
	bool feeds;
};

/* Threads are known by serial numbers, which are never reused. 0 is no thread. */
struct hfk_wake_up {
	u64 by;
	u64 time;
};

struct hfk_sleep_step {
	u64 waker;
	u64 joined_begin; /* where the sleep began, if timeouts only interrupted it */
	u64 resumed; /* when the thread had a CPU again, or 0 */
	u64 walk_to; /* how far back to walk the waker, and where the walk of the sleeper goes on */
	u64 waker_floor; /* @walk_to, or earlier once this step stands for a run of sleeps */
	u64 paging_before_ns; /* the paging on the path before @joined_begin */
	bool timed_out;
	bool spare; /* the thread had time to spare, so nothing earlier delayed it */
	bool waker_paged;
	bool extends; /* one walk of the waker can cover this sleep and the previous sleep */
	/*
	 * The thread's state before the sleep, in case the sleep turns out to lie inside a fault.
	 */
	u64 earlier_paging_ns;
	struct hfk_wake_up earlier_wake_up;
};

/* Both @begin and @end ascend along a history. Folded steps share their times. */
struct hfk_step {
	u64 begin;
	u64 end;
	enum hfk_step_kind kind;
	union {
		struct hfk_paging_step paging;
		struct hfk_sleep_step sleep;
		u64 before_exec_ns; /* of a boundary: the paging that an exec has cut off */
	};
};

struct hfk_history {
	struct hfk_step *steps;
	size_t count;
	size_t capacity;
	u64 forgotten_until; /* steps before this time have been dropped */
	u64 charged_until; /* no paging after this time has been charged */
};

/* Returns a new step, zeroed but for its kind and times, or NULL for lack of memory. */
struct hfk_step *hfk_history_append(struct hfk_history *history, enum hfk_step_kind kind, u64 begin,
				    u64 end);
/* The number of steps that begin before @time. */
size_t hfk_history_before(const struct hfk_history *history, u64 time);
/* A run is a series of sleeps with one waker. Returns the sleep that @step extends, or NULL. */
struct hfk_step *hfk_previous_in_run(const struct hfk_history *history, struct hfk_step *step);
/*
 * Sums the paging from step @first on, in sums that all begin at @begin, and drops the other steps
 * there.
 */
void hfk_history_group(struct hfk_history *history, size_t first, u64 begin);
/* Frees a quarter of the steps or more, touching none that ends after the horizon. */
void hfk_history_shrink(struct hfk_history *history);
u64 hfk_history_horizon(const struct hfk_history *history);
void hfk_history_release(struct hfk_history *history);

static inline bool hfk_is_all_charged(const struct hfk_paging_step *step)
{
	return step->charged_begin <= step->faults.begin && step->charged_end >= step->faults.end &&
	       step->faults.begin < step->faults.end;
}

/* The share of a step that lies in a window and has not been charged, in up to two parts. */
void hfk_uncharged_within(const struct hfk_paging_step *step, u64 begin, u64 end,
			  struct hfk_paging parts[2]);

#endif
