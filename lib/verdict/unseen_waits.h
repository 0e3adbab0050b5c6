/* SPDX-License-Identifier: LGPL-2.1 */
/* What a thread may have depended on, though it never went to sleep for it. */
#ifndef HFK_VERDICT_UNSEEN_WAITS_H
#define HFK_VERDICT_UNSEEN_WAITS_H

#include "verdict/state.h"

/* Widens the thread's lead, just before it submits. */
void hfk_allow_for_unseen_waits(const struct hfk_replay *replay, struct hfk_thread *thread,
				const struct hfk_job *job);
/* Widens the lead of a thread that slept on timers from @begin to @end. */
void hfk_allow_for_polls(const struct hfk_replay *replay, struct hfk_thread *thread, u64 begin,
			 u64 end);

#endif
