/* SPDX-License-Identifier: GPL-2.0 */
/* Lets a probe, which must not sleep, have its thread do so on the way back to user space. */
#ifndef HFK_PROBE_TASK_WORK_H
#define HFK_PROBE_TASK_WORK_H

#include <linux/types.h>

int hfk_task_work_prepare(void);
/* Those under way go on, and keep the module loaded. */
void hfk_task_work_release(void);
/* False if none is to be had just now. */
bool hfk_task_work_add(void (*function)(unsigned int argument), unsigned int argument);

#endif
