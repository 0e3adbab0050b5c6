/* SPDX-License-Identifier: GPL-2.0 */
/* Lets a probe, which must not sleep, have its thread do so on the way back to user space. */
#ifndef HFK_PROBE_TASK_WORK_H
#define HFK_PROBE_TASK_WORK_H

#include <linux/types.h>

int hfk_detours_open(void);
/* Those under way go on, and keep the module loaded. */
void hfk_detours_close(void);
/* False if none is to be had just now. */
bool hfk_detour(void (*function)(unsigned int argument), unsigned int argument);

#endif
