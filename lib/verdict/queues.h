/* SPDX-License-Identifier: LGPL-2.1 */
/* How a lead passes from a thread to its job, through the device's queue, and back. */
#ifndef HFK_VERDICT_QUEUES_H
#define HFK_VERDICT_QUEUES_H

#include "verdict/state.h"

/* Gives the job the thread's lead. */
int hfk_queue_job(const struct hfk_replay *replay, struct hfk_job *job, struct hfk_thread *thread);
/* Leaves the job with the lead that it has as it is done. */
int hfk_finish_job(struct hfk_replay *replay, struct hfk_job *job);
/* Whether a job of the thread's process has just signalled, and so is what wakes the thread. */
bool hfk_is_woken_by_job(const struct hfk_replay *replay, const struct hfk_thread *thread,
			 u64 time);
/* Ends the sleep that the thread is in. */
int hfk_wait_for_job(const struct hfk_replay *replay, struct hfk_thread *thread, u64 time);

#endif
