/* SPDX-License-Identifier: LGPL-2.1 */
/*
 * Between the faults of neighbouring pages, a pin has pinned nothing else. That time is spent for
 * the faults, and is where a pin gives up its CPU, so it counts with the faults.
 */
#ifndef HFK_MODEL_PINS_H
#define HFK_MODEL_PINS_H

#include "event/event.h"

/* Zeroed where the paging before was no fault of a pin. */
struct hfk_last_fault {
	u64 end;
	u64 address;
	u64 length;
};

/*
 * Takes each paging of a thread in turn. Returns the time between a pin's faults, inside @paging
 * and just before it.
 */
u64 hfk_time_between_faults(struct hfk_last_fault *last, const struct hfk_paging *paging);

#endif
