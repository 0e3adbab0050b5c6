// SPDX-License-Identifier: GPL-2.0
/* What a fork copies and a driver does for its own buffers, and how each faultless call ends. */
#include <linux/file.h>
#include <linux/mm.h>
#include <linux/sizes.h>
#include <linux/uaccess.h>

#include "mm/faultless.h"
#include "probe/helpers.h"

/* A smaller mapping is copied in microseconds. */
#define LEAST_FORKED_SIZE SZ_256K
/* A driver's function returns sooner if it finds nothing to do. */
#define LEAST_BUSY_NS 20000

/* Only a mapping with private pages is copied. The child faults the others in. */
bool hfk_fork_copy(struct hfk_faultless *call, struct pt_regs *regs)
{
	struct vm_area_struct *vma = (void *)hfk_argument(regs, 2);

	call->vma = vma;
	call->address = vma->vm_start;
	call->length = vma->vm_end - vma->vm_start;
	call->cause = HFK_CAUSE_FORK;
	return vma->anon_vma && call->length >= LEAST_FORKED_SIZE;
}

/* A vendor's build may have other arguments, and a kernel address must not pass for a size. */
static u64 plausible_size(u64 size)
{
	return size < BIT_ULL(40) && PAGE_ALIGNED(size) ? size : 0;
}

static bool is_for_a_driver(struct hfk_faultless *call, enum hfk_cause cause,
			    enum hfk_ending ending)
{
	call->cause = cause;
	call->via = HFK_VIA_DRIVER;
	call->ending = ending;
	return true;
}

/* Its range has the first byte and the last. */
bool hfk_memfd_pin(struct hfk_faultless *call, struct pt_regs *regs)
{
	call->length = plausible_size(hfk_argument(regs, 3) - hfk_argument(regs, 2) + 1);
	return is_for_a_driver(call, HFK_CAUSE_BUFFER_ALLOC, HFK_ENDS_MAYBE_IDLE);
}

bool hfk_gem_pages(struct hfk_faultless *call, struct pt_regs *regs)
{
	return is_for_a_driver(call, HFK_CAUSE_BUFFER_ALLOC, HFK_ENDS_WITH_PAGE_ARRAY);
}

bool hfk_i915_pages(struct hfk_faultless *call, struct pt_regs *regs)
{
	call->length = plausible_size(hfk_argument(regs, 3));
	return is_for_a_driver(call, HFK_CAUSE_BUFFER_ALLOC, HFK_ENDS_MAYBE_IDLE);
}

/* The size of a TTM buffer lies only in that module's structures. */
bool hfk_ttm_pages(struct hfk_faultless *call, struct pt_regs *regs)
{
	return is_for_a_driver(call, HFK_CAUSE_BUFFER_ALLOC, HFK_ENDS_MAYBE_IDLE);
}

bool hfk_ttm_swap_in(struct hfk_faultless *call, struct pt_regs *regs)
{
	return is_for_a_driver(call, HFK_CAUSE_SWAP_IN, HFK_ENDS_MAYBE_IDLE);
}

bool hfk_swap_out(struct hfk_faultless *call, struct pt_regs *regs)
{
	return is_for_a_driver(call, HFK_CAUSE_SWAP_OUT, HFK_ENDS_WITH_PAGE_COUNT);
}

bool hfk_ttm_move(struct hfk_faultless *call, struct pt_regs *regs)
{
	return is_for_a_driver(call, HFK_CAUSE_BUFFER_MOVE, HFK_ENDS_MAYBE_IDLE);
}

void hfk_faultless_put(const struct hfk_faultless *call)
{
	if (call->file)
		fput(call->file);
	if (call->holds_mmap_lock)
		mmap_read_unlock(current->mm);
}

/* The pages are those of one file in memory, which is as large as the buffer. */
static u64 size_of_pages(struct page **pages)
{
	struct address_space *file;
	struct inode *inode;
	struct page *first;
	loff_t size;

	if (IS_ERR_OR_NULL(pages) || get_kernel_nofault(first, pages) ||
	    get_kernel_nofault(file, &first->mapping) || get_kernel_nofault(inode, &file->host) ||
	    get_kernel_nofault(size, &inode->i_size))
		return 0;
	return plausible_size(size);
}

bool hfk_faultless_end(enum hfk_ending ending, unsigned long result, u64 ns, u64 *length)
{
	if (ending != HFK_ENDS_AS_BEGUN && ns < LEAST_BUSY_NS)
		return false;
	if (ending == HFK_ENDS_WITH_PAGE_COUNT)
		*length = plausible_size((u64)max((int)result, 0) << PAGE_SHIFT);
	else if (ending == HFK_ENDS_WITH_PAGE_ARRAY)
		*length = size_of_pages((struct page **)result);
	return true;
}
