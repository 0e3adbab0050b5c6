/* SPDX-License-Identifier: LGPL-2.1 */
/* How leads pass from one thread to another. */
#ifndef HFK_VERDICT_WAITS_H
#define HFK_VERDICT_WAITS_H

#include "verdict/state.h"

/* Ends the sleep that @thread is in. */
int hfk_wait_for_thread(const struct hfk_replay *replay, struct hfk_thread *thread,
			struct hfk_thread *waker, u64 time);

#endif
