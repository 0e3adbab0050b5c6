/* SPDX-License-Identifier: GPL-2.0 */
/* Why a task leaves its CPU. sched_switch passes its state only from Linux 5.18. */
#ifndef HFK_COMPAT_SCHED_H
#define HFK_COMPAT_SCHED_H

#include <linux/sched.h>

#include "hfk_features.h"

#ifdef HFK_HAVE_SWITCH_STATE

/* The last parameters of a handler, and the state of its parameter "prev". */
#define HFK_SWITCH_NEXT struct task_struct *next, unsigned int prev_state
#define HFK_PREV_STATE prev_state

#else

#define HFK_SWITCH_NEXT struct task_struct *next
#define HFK_PREV_STATE hfk_switch_state(prev)

static inline unsigned int hfk_switch_state(const struct task_struct *prev)
{
#ifdef HFK_HAVE_HIDDEN_TASK_STATE
	unsigned int state = READ_ONCE(prev->__state);
#else
	unsigned int state = READ_ONCE(prev->state);
#endif

	if (state != TASK_WAKING)
		return state;
	/* Another CPU is already waking @prev, but its flag for the load average still tells. */
	return prev->sched_contributes_to_load ? TASK_UNINTERRUPTIBLE : TASK_INTERRUPTIBLE;
}

#endif

/* Whether a runnable task leaves its CPU because a cgroup above it has used up its quota. */
static inline bool hfk_is_throttled(const struct task_struct *task)
{
#if defined(HFK_HAVE_TASK_THROTTLED)
	return READ_ONCE(task->throttled);
#elif defined(CONFIG_CFS_BANDWIDTH)
	const struct sched_entity *entity;

	/* The task stays queued in its cgroup, and the cgroup is taken off its parent's queue. */
	for (entity = &task->se; entity && READ_ONCE(entity->on_rq); entity = entity->parent)
		continue;
	return entity && entity != &task->se;
#else
	return false;
#endif
}

#endif
