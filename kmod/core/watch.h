/* SPDX-License-Identifier: GPL-2.0 */
/* Which sessions watch a process. */
#ifndef HFK_CORE_WATCH_H
#define HFK_CORE_WATCH_H

#include <linux/sched.h>

/* Sets of sessions are bit masks. The table and the mask are valid while any probe is attached. */
extern u8 *hfk_watch_table;
extern u8 hfk_watch_everyone;

/* The sessions that record the paging and the sleeps of @task. */
static inline unsigned int hfk_watchers(const struct task_struct *task)
{
	if (task->flags & PF_KTHREAD)
		return 0;
	return READ_ONCE(hfk_watch_table[task->tgid]) | READ_ONCE(hfk_watch_everyone);
}

int hfk_watch_open(unsigned int session, bool everyone);
void hfk_watch_close(unsigned int session);
/* Returns those of @sessions that did not watch @task before. Sources call hfk_admit(). */
unsigned int hfk_watch_add(const struct task_struct *task, unsigned int sessions);
void hfk_watch_inherit(const struct task_struct *parent, const struct task_struct *child,
		       unsigned int running);

#endif
