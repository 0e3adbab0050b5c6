/* SPDX-License-Identifier: LGPL-2.1 */
/* Places a capture in wall time, from its pairs of CLOCK_MONOTONIC and CLOCK_REALTIME. */
#ifndef HFK_EVENT_CLOCK_PAIRS_H
#define HFK_EVENT_CLOCK_PAIRS_H

#include "base/base.h"

/* The kernel slews both clocks together, so pairs that differ by this much had a step between. */
#define HFK_CLOCK_STEP_NS (10 * NS_PER_MS)

/* Ready for use when zeroed. */
struct hfk_clock_pairs {
	u64 count;
	u64 first_realtime;
	s64 lowest; /* this and the next two are CLOCK_REALTIME less CLOCK_MONOTONIC */
	s64 highest;
	s64 latest;
	u64 error; /* the largest that was noted, or HFK_UNKNOWN */
};

/* The kernel's bound on how wrong CLOCK_REALTIME is now, or HFK_UNKNOWN if it has none. */
u64 hfk_realtime_error(void);
void hfk_clock_pairs_add(struct hfk_clock_pairs *pairs, u64 monotonic, u64 realtime, u64 error);
/* Returns what to add to the capture's times. @spread is how far from that any pair lies. */
s64 hfk_clock_pairs_shift(const struct hfk_clock_pairs *pairs, u64 *spread);

#endif
