// SPDX-License-Identifier: GPL-2.0
#include <linux/mm_types.h>

#include "compat/syscall.h"
#include "compat/uprobes.h"
#include "sources/calls/delays.h"

/* Of two delayed threads that share a slot, only the later is known. */
static pid_t delayed[1024];

static pid_t *own_slot(void)
{
	return &delayed[current->pid % ARRAY_SIZE(delayed)];
}

void hfk_delay_begin(void)
{
	WRITE_ONCE(*own_slot(), current->pid);
}

void hfk_delay_end(void)
{
	if (READ_ONCE(*own_slot()) == current->pid)
		WRITE_ONCE(*own_slot(), 0);
}

void hfk_delays_forget(void)
{
	memset(delayed, 0, sizeof(delayed));
}

bool hfk_is_delayed_by_tracing(void)
{
	return READ_ONCE(*own_slot()) == current->pid ||
	       (current->mm && hfk_has_uprobes(current->mm) && hfk_outside_syscall() &&
		hfk_is_at_breakpoint(task_pt_regs(current)));
}
