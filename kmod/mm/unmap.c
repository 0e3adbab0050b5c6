// SPDX-License-Identifier: GPL-2.0
/* Finds the mapping whose pages a system call is about to free. */
#include "compat/compat.h"
#include "mm/unmap.h"

const char *const hfk_unmap_functions[HFK_MAX_FTRACE_FUNCTIONS] = {
	HFK_SYSCALL_FUNCTION(munmap),
	HFK_SYSCALL_FUNCTION(brk),
	HFK_SYSCALL_FUNCTION(mremap),
	HFK_SYSCALL_FUNCTION(madvise),
};

void hfk_unmap_describe(struct hfk_faultless *call, unsigned long start, unsigned long length)
{
	*call = (struct hfk_faultless){
		.address = start & PAGE_MASK,
		.length = length,
		.cause = HFK_CAUSE_UNMAP,
		.ending = HFK_ENDS_MAYBE_IDLE,
		.holds_mmap_lock = mmap_read_trylock(current->mm),
	};
	if (call->holds_mmap_lock)
		call->vma = vma_lookup(current->mm, start);
}
