/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* The record that names a call stack. Only a session that asks for stacks gets it. */
#ifndef _UAPI_HFK_STACKS_H
#define _UAPI_HFK_STACKS_H

#include "hfk_records.h"

#define HFK_STACK_MAX_REGISTERS 32
#define HFK_STACK_MAX_USER_SIZE 32768
#define HFK_STACK_MAX_KERNEL_SIZE 2048

/* hfk_record_stack.flags */
#define HFK_STACK_CROWDED 0x1 /* the ring had no room for the whole stack */
#define HFK_STACK_KERNEL_CUT 0x2 /* the kernel's outermost frames are left out */

/*
 * The data is, in this order:
 *  - the thread's user registers, by their DWARF numbers;
 *  - the kernel's frames, the innermost first, as lines of "symbol" or
 *    "symbol [module]", padded with NULs;
 *  - the user stack, from user_address upwards.
 * A kernel thread, or a process that is not watched, has only the kernel's frames.
 */
struct hfk_record_stack {
	struct hfk_record header; /* tid is the thread whose stack it is */
	__u64 id;
	__u64 ip; /* in user space, or 0 */
	__u64 user_address; /* the stack pointer, or a little below it */
	__u32 tgid;
	__u16 machine; /* as in ELF; 0 if hfkmod cannot read this program's registers */
	__u16 flags;
	__u16 register_count;
	__u16 kernel_size; /* in bytes, as is the next; multiples of HFK_RECORD_ALIGN */
	__u16 user_size;
	__u16 reserved;
	__u64 data[];
};

#endif
