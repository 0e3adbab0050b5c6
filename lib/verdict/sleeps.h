/* SPDX-License-Identifier: LGPL-2.1 */
/* What becomes of a lead in a sleep that no watched thread ended. */
#ifndef HFK_VERDICT_SLEEPS_H
#define HFK_VERDICT_SLEEPS_H

#include "verdict/state.h"

/* The timeouts that came just before a sleep, and so were a part of the same wait. */
struct hfk_timeouts {
	u64 begin;
	bool like_gil; /* the last lasted Python's switch interval */
};

/*
 * Applies the sleeps that ended by @time. That is put off until the lead is needed, since a sleep
 * may yet turn out to lie inside paging, or to be a timeout of a longer wait.
 */
void hfk_sleeps_settle(const struct hfk_replay *replay, struct hfk_thread *thread, u64 time);
/* For the sleep that @thread is in. */
struct hfk_timeouts hfk_timeouts_before(const struct hfk_replayed_thread *thread, bool may_be_gil);
/* Adds to the thread's intervals, and makes room first. */
int hfk_note_interval(const struct hfk_replay *replay, struct hfk_thread *thread,
		      const struct hfk_interval *interval);

#endif
