/* SPDX-License-Identifier: LGPL-2.1 */
/* The replay of the device's work behind traced calls, where a profiler's file shows that work. */
#ifndef HFK_VERDICT_STREAMS_H
#define HFK_VERDICT_STREAMS_H

#include "verdict/state.h"

int hfk_streams_add(const struct hfk_replay *replay, struct hfk_thread *thread,
		    const struct hfk_device_work *work);
/* Limits the thread's lead by the work that the call has waited for. */
void hfk_streams_wait(const struct hfk_replay *replay, struct hfk_thread *thread,
		      const struct hfk_job *job);
/* Limits the job's lead by how much earlier the device could have taken more work. */
void hfk_streams_limit(const struct hfk_replay *replay, const struct hfk_thread *thread,
		       struct hfk_job *job);

#endif
