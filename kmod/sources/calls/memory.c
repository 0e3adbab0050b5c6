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

/* A call must not wait for the lock. The unlock may wake a writer, which an int3 probe may not. */
static bool lock_mappings(void)
{
	return !in_nmi() && mmap_read_trylock(current->mm);
}

static enum hfk_memory memory_at(unsigned long address)
{
	struct vm_area_struct *vma = address ? vma_lookup(current->mm, address) : NULL;

	if (!vma || !(vma->vm_flags & (VM_READ | VM_WRITE)))
		return HFK_MEMORY_UNKNOWN;
	if (vma->vm_ops && vma->vm_file && !S_ISREG(file_inode(vma->vm_file)->i_mode))
		return HFK_MEMORY_DRIVER;
	return HFK_MEMORY_PAGEABLE;
}

static bool is_host_memory(enum hfk_memory memory)
{
	return memory == HFK_MEMORY_PAGEABLE;
}

/* A copy's arguments need not say which of its two ends is the device. */
bool hfk_describe_ends(struct hfk_record_call *record, u64 first, u64 second)
{
	enum hfk_memory at_first, at_second;
	bool takes_second;

	if ((!first && !second) || !lock_mappings()) {
		record->address = first && second ? 0 : first | second;
		return max(first, second) >= HFK_LOWEST_ADDRESS;
	}
	at_first = memory_at(first);
	at_second = memory_at(second);
	mmap_read_unlock(current->mm);
	takes_second = is_host_memory(at_second) || (at_second && !at_first);
	if (is_host_memory(at_first) && is_host_memory(at_second))
		return false;
	if (second && !takes_second && is_host_memory(at_first))
		record->flags |= HFK_CALL_TO_HOST;
	record->address = takes_second ? second : first;
	record->memory = takes_second ? at_second : at_first;
	if (is_host_memory(record->memory))
		describe_page(record);
	return record->memory != HFK_MEMORY_UNKNOWN;
}
