/* SPDX-License-Identifier: LGPL-2.1 */
/* Joins faults that follow each other in a stream, as hfkmod does in its rings. */
#ifndef HFK_RECORD_TRACEFS_COALESCER_H
#define HFK_RECORD_TRACEFS_COALESCER_H

#include "event/event.h"

/* Ready for use once @source and @owner are set, and the rest is zero. */
struct hfk_coalescer {
	int (*source)(void *owner, struct hfk_event *event);
	void *owner;
	struct hfk_event sum; /* holds its task and its mapping */
	struct hfk_event ahead;
	bool is_ahead;
};

/* Returns what the source does: 1 for an event, 0 at the end of a pass, -1 on failure. */
int hfk_coalescer_next(struct hfk_coalescer *coalescer, struct hfk_event *event);
void hfk_coalescer_release(struct hfk_coalescer *coalescer);

#endif
