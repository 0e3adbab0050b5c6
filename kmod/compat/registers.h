/* SPDX-License-Identifier: GPL-2.0 */
/* A thread's user registers, in the order in which DWARF numbers them. */
#ifndef HFK_COMPAT_REGISTERS_H
#define HFK_COMPAT_REGISTERS_H

#include <linux/elf-em.h>
#include <linux/ptrace.h>
#include <linux/sched.h>
#include <linux/string.h>

#if defined(CONFIG_X86_64)

#define HFK_MACHINE EM_X86_64
/* The bytes below the stack pointer in which a function may save registers. */
#define HFK_RED_ZONE 128
/* Where glibc keeps a thread's first 32 keys, from the thread pointer. */
#define HFK_THREAD_KEYS 784
#define HFK_THREAD_KEY_WORDS 64

/* The thread pointer, as the last context switch or system call saved it. */
static inline unsigned long hfk_thread_pointer(void)
{
	return current->thread.fsbase;
}

/* Returns the number of registers: 0 for a 32-bit program. */
static inline unsigned int hfk_dwarf_registers(struct pt_regs *regs, u64 *to)
{
	const u64 values[] = {
		regs->ax,  regs->dx,  regs->cx,	 regs->bx,  regs->si,  regs->di,
		regs->bp,  regs->sp,  regs->r8,	 regs->r9,  regs->r10, regs->r11,
		regs->r12, regs->r13, regs->r14, regs->r15, regs->ip,
	};

	if (!user_64bit_mode(regs))
		return 0;
	memcpy(to, values, sizeof(values));
	return ARRAY_SIZE(values);
}

#elif defined(CONFIG_ARM64)

#define HFK_MACHINE EM_AARCH64
#define HFK_RED_ZONE 0
/* They lie below the thread pointer, by a distance that grows with glibc's releases. */
#define HFK_THREAD_KEYS (-2048)
#define HFK_THREAD_KEY_WORDS 144

static inline unsigned long hfk_thread_pointer(void)
{
	return current->thread.uw.tp_value;
}

static inline unsigned int hfk_dwarf_registers(struct pt_regs *regs, u64 *to)
{
	if (compat_user_mode(regs))
		return 0;
	memcpy(to, regs->regs, sizeof(regs->regs));
	to[ARRAY_SIZE(regs->regs)] = regs->sp;
	return ARRAY_SIZE(regs->regs) + 1;
}

#else

#define HFK_MACHINE EM_NONE
#define HFK_RED_ZONE 0
#define HFK_THREAD_KEYS 0
#define HFK_THREAD_KEY_WORDS 1

static inline unsigned long hfk_thread_pointer(void)
{
	return 0;
}

static inline unsigned int hfk_dwarf_registers(struct pt_regs *regs, u64 *to)
{
	return 0;
}

#endif
#endif
