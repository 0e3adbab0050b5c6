/* SPDX-License-Identifier: GPL-2.0 */
/* The cgroup that a task's record names. */
#ifndef HFK_CORE_CGROUP_PATH_H
#define HFK_CORE_CGROUP_PATH_H

#include <linux/sched.h>

#include "uapi/hfk.h"

/* Call under RCU, with @path zeroed. Returns its size with the NUL. A long path loses its start. */
size_t hfk_cgroup_path(struct task_struct *task, char path[HFK_CGROUP_SIZE]);

#endif
