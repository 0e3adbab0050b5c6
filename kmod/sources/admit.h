/* SPDX-License-Identifier: GPL-2.0 */
/* How a process that is already running comes to be watched. */
#ifndef HFK_SOURCES_ADMIT_H
#define HFK_SOURCES_ADMIT_H

#include <linux/sched.h>

/* Has @sessions watch @task, and look for libraries that it has mapped. For any context. */
void hfk_admit(const struct task_struct *task, unsigned int sessions);

#endif
