/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HFK_SET_UP_H
#define HFK_SET_UP_H

#include "gpu.h"

/* A job, after a pause, ends the start-up and takes none of the paging so far. */
static inline void end_set_up(void)
{
	sleep_ms(20);
	run_job();
}

#endif
