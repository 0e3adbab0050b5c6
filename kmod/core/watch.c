// SPDX-License-Identifier: GPL-2.0
/*
 * Which processes each session watches: a byte per tgid, a bit per session.
 * Every fork overwrites the child's byte, so a reused pid inherits nothing and
 * an exit needs no probe. The session lock serialises open and close.
 */
#include <linux/atomic.h>
#include <linux/string.h>
#include <linux/threads.h>
#include <linux/vmalloc.h>

#include "core/watch.h"

/* Most of the table is empty, and is passed over in blocks. */
#define BLOCK 4096

u8 *hfk_watch_table __read_mostly;
u8 hfk_watch_everyone __read_mostly;
static unsigned int open_sessions;

static void change(u8 *entry, unsigned int set, unsigned int clear)
{
	u8 old, new;

	do {
		old = READ_ONCE(*entry);
		new = (old & ~clear) | set;
	} while (new != old && cmpxchg(entry, old, new) != old);
}

int hfk_watch_open(unsigned int session, bool everyone)
{
	if (!open_sessions) {
		hfk_watch_table = vzalloc(PID_MAX_LIMIT);
		if (!hfk_watch_table)
			return -ENOMEM;
	}
	open_sessions |= session;
	if (everyone)
		change(&hfk_watch_everyone, session, 0);
	return 0;
}

/* No probe may still set @session's bit. If that is the last session, no probe may still run. */
void hfk_watch_close(unsigned int session)
{
	unsigned int i;
	u8 *block;

	change(&hfk_watch_everyone, 0, session);
	open_sessions &= ~session;
	if (!open_sessions) {
		vfree(hfk_watch_table);
		hfk_watch_table = NULL;
		return;
	}
	for (block = hfk_watch_table; block < hfk_watch_table + PID_MAX_LIMIT; block += BLOCK) {
		if (memchr_inv(block, 0, BLOCK))
			for (i = 0; i < BLOCK; i++)
				change(&block[i], 0, session);
		cond_resched();
	}
}

unsigned int hfk_watch_add(const struct task_struct *task, unsigned int sessions)
{
	unsigned int added = sessions & ~hfk_watchers(task);

	if (task->flags & PF_KTHREAD)
		return 0;
	change(&hfk_watch_table[task->tgid], sessions, 0);
	return added;
}

void hfk_watch_inherit(const struct task_struct *parent, const struct task_struct *child,
		       unsigned int running)
{
	if (child->tgid != parent->tgid)
		change(&hfk_watch_table[child->tgid],
		       READ_ONCE(hfk_watch_table[parent->tgid]) & running, U8_MAX);
}
