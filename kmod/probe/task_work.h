/* SPDX-License-Identifier: GPL-2.0 */
/* Lets a probe, which must not sleep, defer a call until its thread returns to user space. */
#ifndef HFK_PROBE_TASK_WORK_H
#define HFK_PROBE_TASK_WORK_H

#include <linux/types.h>

int hfk_task_work_prepare(void);
/* Work that is already added still runs, and keeps the module loaded until then. */
void hfk_task_work_release(void);
/* Has the current thread call @function. False outside task context, or with no spare file left. */
bool hfk_task_work_add(void (*function)(unsigned int argument), unsigned int argument);

#endif
