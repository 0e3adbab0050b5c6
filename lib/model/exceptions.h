/* SPDX-License-Identifier: LGPL-2.1 */
/* The exception around a fault lies outside the time that is recorded. This bounds its cost. */
#ifndef HFK_MODEL_EXCEPTIONS_H
#define HFK_MODEL_EXCEPTIONS_H

#include "event/event.h"

/* The latest first touches, whose time tells how fast the machine is. Zeroed at first. */
struct hfk_minor_faults {
	u64 ns;
	u64 count;
};

/* Takes each paging in turn. @previous_end is that of the thread's previous fault, and is updated. */
u64 hfk_most_exception_ns(struct hfk_minor_faults *minor, u64 *previous_end,
			  const struct hfk_paging *paging);

#endif
