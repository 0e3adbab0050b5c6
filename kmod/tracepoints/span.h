/* SPDX-License-Identifier: GPL-2.0 */
/* What the probes of the four paging events note of a call, from its entry to its return. */
#ifndef HFK_TRACEPOINTS_SPAN_H
#define HFK_TRACEPOINTS_SPAN_H

#include <linux/ctype.h>

#include "compat/syscall.h"
#include "sources/timed.h"
#include "tracepoints/enable.h"

/* Each slot of a probe holds one, since a mapping may be gone when the call returns. */
#define HFK_EVENT_NAME_SIZE 256

struct hfk_span {
	u64 begin;
	u64 ns;
	unsigned long switches;
	pid_t owner;
	u32 ioctl;
	u32 missed;
	bool slept;
};

/* @record ends in its name, which lies in the rest of the room. */
union hfk_named_mapping {
	struct hfk_record_mapping record;
	u8 room[sizeof(struct hfk_record_mapping) + HFK_EVENT_NAME_SIZE];
};

/* Call with interrupts off, and last, so that what the probe does is not timed. */
static inline void hfk_span_begin(struct hfk_span *span, struct mm_struct *mm)
{
	span->owner = mm ? hfk_owner_of(mm)->tgid : current->tgid;
	span->ioctl = hfk_current_ioctl();
	span->switches = current->nvcsw;
	span->begin = hfk_now();
}

/* Keep interrupts off until the event is written: a reader takes its time for the end. */
static inline void hfk_span_end(struct hfk_span *span, struct hfk_trace_event *event)
{
	span->missed = hfk_event_take_misses(event);
	span->slept = current->nvcsw != span->switches;
	span->ns = max(hfk_now(), span->begin) - span->begin;
}

/* A name must not end the line of a trace, or steer a terminal. */
static inline void hfk_make_printable(char *name)
{
	for (; *name; name++)
		if (iscntrl(*name))
			*name = '?';
}

#endif
