// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>

#include "compat/compat.h"
#include "compat/uprobes.h"
#include "sources/calls/memory.h"

/* Looks at the first page of pageable memory, and never faults it in. */
static void describe_page(struct hfk_record_call *record)
{
	struct page *page;
	int node;

	if (get_user_pages_fast_only(record->address & PAGE_MASK, 1, 0, &page) != 1)
		return;
	if (hfk_page_maybe_pinned(page))
		record->memory = HFK_MEMORY_PINNED;
	node = page_to_nid(page);
	put_page(page);
	if (node < U8_MAX)
		record->node_number = node + 1;
	if (node != cpu_to_mem(raw_smp_processor_id()))
		record->flags |= HFK_CALL_OTHER_NODE;
}

/* The unlock may wake a writer, which neither an int3 probe nor one on PREEMPT_RT may do. */
static bool lock_mappings(bool may_sleep)
{
	if (may_sleep)
		return !mmap_read_lock_killable(current->mm);
	return !IS_ENABLED(CONFIG_PREEMPT_RT) && !in_nmi() && mmap_read_trylock(current->mm);
}

static enum hfk_memory memory_at(unsigned long address, bool may_sleep)
{
	enum hfk_memory memory = HFK_MEMORY_PAGEABLE;
	struct vm_area_struct *vma;

	if (!address || !lock_mappings(may_sleep))
		return HFK_MEMORY_UNKNOWN;
	vma = vma_lookup(current->mm, address);
	if (!vma || !(vma->vm_flags & (VM_READ | VM_WRITE)))
		memory = HFK_MEMORY_UNKNOWN;
	else if (vma->vm_ops && vma->vm_file && !S_ISREG(file_inode(vma->vm_file)->i_mode))
		memory = HFK_MEMORY_DRIVER;
	mmap_read_unlock(current->mm);
	return memory;
}

static bool is_host_memory(enum hfk_memory memory)
{
	return memory == HFK_MEMORY_PAGEABLE;
}

/* A copy's arguments need not say which of its two ends is the device. */
void hfk_describe_ends(struct hfk_record_call *record, u64 first, u64 second, bool may_sleep)
{
	enum hfk_memory at_first = memory_at(first, may_sleep),
			at_second = memory_at(second, may_sleep);
	bool takes_second = is_host_memory(at_second) || (at_second && !at_first);

	if (is_host_memory(at_first) && is_host_memory(at_second))
		return;
	if (second && !takes_second && is_host_memory(at_first))
		record->flags |= HFK_CALL_TO_HOST;
	record->address = takes_second ? second : first;
	record->memory = takes_second ? at_second : at_first;
	if (is_host_memory(record->memory))
		describe_page(record);
}
