/* SPDX-License-Identifier: GPL-2.0 */
/* Watches the processes under a session's cgroup. */
#ifndef HFK_SOURCES_CGROUPS_H
#define HFK_SOURCES_CGROUPS_H

#include <linux/sched.h>

/* Call both under the session's lock, and forget only once no probe writes to the session. */
int hfk_cgroups_watch(unsigned int session_number, int fd);
void hfk_cgroups_forget(unsigned int session_number);
/* Watches @task for the sessions whose cgroup it is under. Call with interrupts off. */
void hfk_cgroups_admit(struct task_struct *task);

#endif
