/* SPDX-License-Identifier: GPL-2.0 */
/* Which system call the current thread is in, read from its saved registers. */
#ifndef HFK_COMPAT_SYSCALL_H
#define HFK_COMPAT_SYSCALL_H

#include <linux/compat.h>
#include <linux/futex.h>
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

/* glibc waits for a mutex with a plain FUTEX_WAIT on the value 2, and for most else otherwise. */
static inline bool hfk_waits_for_mutex(void)
{
	unsigned long arguments[6];

	if (hfk_native_syscall() != __NR_futex)
		return false;
	syscall_get_arguments(current, task_pt_regs(current), arguments);
	return ((int)arguments[1] & FUTEX_CMD_MASK) == FUTEX_LOCK_PI ||
	       (((int)arguments[1] & FUTEX_CMD_MASK) == FUTEX_WAIT && (u32)arguments[2] == 2);
}

static inline bool hfk_is_receiving(void)
{
	int number = hfk_native_syscall();

	return number == __NR_recvfrom || number == __NR_recvmsg || number == __NR_recvmmsg ||
	       number == __NR_pread64 || number == __NR_preadv || number == __NR_io_getevents;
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
