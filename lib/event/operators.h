/* SPDX-License-Identifier: LGPL-2.1 */
/* The operators and ranges of a profiler's file that each thread is in, or has lately left. */
#ifndef HFK_EVENT_OPERATORS_H
#define HFK_EVENT_OPERATORS_H

#include "base/map.h"
#include "event/event.h"

#define HFK_MAX_PROFILED_NAME 200

/* Ready for use when zeroed. */
struct hfk_operators {
	struct hfk_map threads; /* by the host's tid */
};

/* Give them in the order of @begin, the outer first. @name must outlast the questions. */
int hfk_operators_add(struct hfk_operators *operators, const struct hfk_task *task,
		      const char *name, u64 begin, u64 end);
/*
 * Sets @label to "step 3 > aten::to": those that cover at least half of a window, which must have
 * ended about now. It is a new reference, or NULL if none does. @innermost may be NULL.
 */
int hfk_operators_label(const struct hfk_operators *operators, const struct hfk_task *task,
			u64 begin, u64 end, struct hfk_note **label, const char **innermost);
void hfk_operators_release(struct hfk_operators *operators);

#endif
