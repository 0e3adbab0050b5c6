/* SPDX-License-Identifier: LGPL-2.1 */
/*
 * Paging inside paging: a fault inside a pin, or reclaim inside a fault. Each nanosecond counts
 * once.
 */
#ifndef HFK_MODEL_NESTING_H
#define HFK_MODEL_NESTING_H

#include "model/thread.h"

/*
 * Puts @paging at the end of the thread's history, which must have room for a step, around the
 * steps that it encloses. Leaves @paging with the time that those steps do not account for.
 */
int hfk_nest_paging(struct hfk_threads *threads, struct hfk_thread *thread,
		    struct hfk_paging *paging);

#endif
