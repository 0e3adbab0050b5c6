/* SPDX-License-Identifier: LGPL-2.1 */
/* Estimates each thread's paging and sleeps, from its state and its counts of faults. */
#ifndef HFK_RECORD_USER_SAMPLING_H
#define HFK_RECORD_USER_SAMPLING_H

#include "record/user/state.h"

/* Times some faults of the recorder's own. */
u64 hfk_measure_fault_ns(void);
/* Finds out what the threads have done since their last samples, and queues nothing of it yet. */
int hfk_sample_threads(struct hfk_user_recording *recording, struct hfk_user_process *process);
/* Queues what the thread did until it sent a message at @time. */
int hfk_tell_until_message(struct hfk_user_recording *recording, struct hfk_user_thread *thread,
			   u64 time);
/* Queues the rest, for each thread that was sampled. */
int hfk_tell_samples(struct hfk_user_recording *recording, struct hfk_user_process *process);

#endif
