/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The system calls that free a process's pages. Most free few, and a return probe would cost each
 * of them too much. So a cheap callback sees the entry, and task work ends the few that are timed.
 * That also covers the last close of an unmapped file, which is what frees shared memory.
 */
#ifndef HFK_MM_UNMAP_H
#define HFK_MM_UNMAP_H

#include <linux/mman.h>
#include <linux/sizes.h>

#include "compat/syscall.h"
#include "mm/faultless.h"

#define HFK_LEAST_UNMAPPED_SIZE SZ_256K

extern const char *const hfk_unmap_functions[HFK_MAX_FTRACE_FUNCTIONS];

#define HFK_UNMAP_PROBE(handler)                                                \
	{                                                                       \
		.kind = HFK_PROBE_FTRACE, .name = HFK_SYSCALL_FUNCTION(munmap), \
		.functions = hfk_unmap_functions, .on_function = (handler)      \
	}

/* The range that the current system call is about to free, if it is large enough to time. */
static __always_inline bool hfk_unmap_range(unsigned long *start, unsigned long *length)
{
	struct pt_regs *regs = task_pt_regs(current);
	unsigned long arguments[6], end;

	syscall_get_arguments(current, regs, arguments);
	*start = arguments[0];
	end = *start + arguments[1];
	switch (syscall_get_nr(current, regs)) {
	case __NR_munmap:
		break;
	case __NR_brk:
		end = *start < current->mm->start_brk ? 0 : current->mm->brk;
		break;
	case __NR_mremap:
		*start += arguments[2];
		break;
	case __NR_madvise:
		if ((int)arguments[2] == MADV_DONTNEED || (int)arguments[2] == MADV_REMOVE)
			break;
		return false;
	default:
		return false;
	}
	*length = end - *start;
	return end > *start && *length >= HFK_LEAST_UNMAPPED_SIZE;
}

/* Fills in @call for such a range. hfk_faultless_put() must follow. */
void hfk_unmap_describe(struct hfk_faultless *call, unsigned long start, unsigned long length);

#endif
