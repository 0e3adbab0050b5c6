/* SPDX-License-Identifier: GPL-2.0 */
/* What the probes of the paging events note of a call, from its entry to its return. */
#ifndef HFK_TRACEPOINTS_TIMING_H
#define HFK_TRACEPOINTS_TIMING_H

#include <linux/ctype.h>

#include "compat/syscall.h"
#include "mm/mapping.h"
#include "mm/owner.h"
#include "tracepoints/producer.h"
#include "uapi/hfk_records.h"

struct hfk_traced_timing {
	u64 begin;
	u64 ns;
	unsigned long switches;
	pid_t owner;
	u32 ioctl;
	u32 missed;
	bool slept;
};

/* Call with interrupts off, and last, so that what the probe does is not timed. */
static inline void hfk_traced_begin(struct hfk_traced_timing *timing, struct mm_struct *mm)
{
	timing->owner = mm ? hfk_owner_of(mm)->tgid : current->tgid;
	timing->ioctl = hfk_current_ioctl();
	timing->switches = current->nvcsw;
	timing->begin = hfk_now();
}

/* Keep interrupts off until the event is written: a reader takes its time for the end. */
static inline void hfk_traced_end(struct hfk_traced_timing *timing,
				  struct hfk_event_producer *event)
{
	timing->missed = hfk_event_take_misses(event);
	timing->slept = current->nvcsw != timing->switches;
	timing->ns = max(hfk_now(), timing->begin) - timing->begin;
}

/* A name must not end the line of a trace, or steer a terminal. */
static inline void hfk_make_printable(char *name)
{
	for (; *name; name++)
		if (iscntrl(*name))
			*name = '?';
}

#endif
