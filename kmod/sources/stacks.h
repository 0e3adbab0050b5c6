/* SPDX-License-Identifier: GPL-2.0 */
/* Copies of stacks, taken without a fault. */
#ifndef HFK_SOURCES_STACKS_H
#define HFK_SOURCES_STACKS_H

#include <linux/types.h>

int hfk_stacks_prepare(void);
void hfk_stacks_release(void);
/*
 * Names the current thread's stack, at the return of a fault or call that took @ns, and returns
 * its id or 0. Call in task context, with interrupts off. Each @key gets an id of its own.
 */
u64 hfk_stack_name(unsigned int sessions, u64 key, bool with_kernel, u64 ns);
/* The current process's next faults get a fresh copy of their stack. */
void hfk_stacks_note_submit(void);

#endif
