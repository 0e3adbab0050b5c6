/* SPDX-License-Identifier: GPL-2.0 */
/* The task to which paging in an address space is attributed. */
#ifndef HFK_MM_OWNER_H
#define HFK_MM_OWNER_H

#include "compat/compat.h"
#include "probe/helpers.h"

/* Call under RCU. Where the kernel records no owner, it is the current task. */
static inline struct task_struct *hfk_owner_of(struct mm_struct *mm)
{
	if (likely(mm == current->mm && !hfk_in_worker()))
		return current;
	return hfk_mm_owner(mm) ?: current;
}

#endif
