/* SPDX-License-Identifier: GPL-2.0 */
/* Lets a probe, which must not sleep, defer a call until its thread returns to user space. */
#ifndef HFK_PROBE_TASK_WORK_H
#define HFK_PROBE_TASK_WORK_H

#include <linux/build_bug.h>
#include <linux/types.h>

#define HFK_TASK_WORK_SIZE 496
#define HFK_TASK_WORK_SIZE_OF(data) \
	(sizeof(data) + BUILD_BUG_ON_ZERO(sizeof(data) > HFK_TASK_WORK_SIZE))

/* Each user calls this pair once. */
int hfk_task_work_prepare(void);
/* Work that is already added still runs, and keeps the module loaded until then. */
void hfk_task_work_release(void);
bool __hfk_task_work_add(void (*function)(void *data), const void *data, size_t size, bool is_late);

/*
 * Has the current thread call @function on a copy of the variable @data. The latest work runs first.
 * False outside task context, or with no spare file left.
 */
#define hfk_task_work_add(function, data) \
	__hfk_task_work_add(function, &(data), HFK_TASK_WORK_SIZE_OF(data), false)
/* The same, for a thread that may first sleep for long. It cannot use up the spare files. */
#define hfk_task_work_add_late(function, data) \
	__hfk_task_work_add(function, &(data), HFK_TASK_WORK_SIZE_OF(data), true)

#endif
