/* SPDX-License-Identifier: GPL-2.0 */
/* Which system call the current thread is in, read from its saved registers. */
#ifndef HFK_COMPAT_SYSCALL_H
#define HFK_COMPAT_SYSCALL_H

#include <linux/compat.h>
#include <linux/sched/task_stack.h>
#include <linux/unistd.h>
#include <asm/syscall.h>

/* The number of ioctl() for 32-bit programs, on both x86 and Arm. */
#define HFK_COMPAT_NR_IOCTL 54

/* The function by which a 64-bit program enters a system call. */
#ifdef CONFIG_ARM64
#define HFK_SYSCALL_FUNCTION(name) "__arm64_sys_" #name
#else
#define HFK_SYSCALL_FUNCTION(name) "__x64_sys_" #name
#endif

/* Whether a thread of a program is in the kernel for a fault, an interrupt or its exit. */
static inline bool hfk_outside_syscall(void)
{
	if (!in_task() || current->flags & (PF_KTHREAD | PF_IO_WORKER))
		return false;
	return current->flags & PF_EXITING || syscall_get_nr(current, task_pt_regs(current)) < 0;
}

/* The number of the system call that a 64-bit program's thread is in, or -1. */
static inline int hfk_native_syscall(void)
{
	if (current->flags & (PF_KTHREAD | PF_IO_WORKER | PF_EXITING) || in_compat_syscall())
		return -1;
	return syscall_get_nr(current, task_pt_regs(current));
}

/* The ioctl that the current thread is in, or 0. This spares a probe on every ioctl. */
static inline u32 hfk_current_ioctl(void)
{
	unsigned long arguments[6];
	struct pt_regs *regs;
	int ioctl_nr;

	if (!in_task() || current->flags & (PF_KTHREAD | PF_IO_WORKER))
		return 0;
	regs = task_pt_regs(current);
	ioctl_nr = in_compat_syscall() ? HFK_COMPAT_NR_IOCTL : __NR_ioctl;
	if (syscall_get_nr(current, regs) != ioctl_nr)
		return 0;
	syscall_get_arguments(current, regs, arguments);
	return arguments[1];
}

#endif
