// SPDX-License-Identifier: GPL-2.0
/* A ring's pages: making, mapping and freeing them. */
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "compat/charge.h"
#include "compat/compat.h"
#include "core/ring.h"

/* Deferred, because a writer may hold a run queue's lock. */
static void wake_readers(struct irq_work *work)
{
	wake_up_interruptible(container_of(work, struct hfk_ring, wake_work)->readers);
}

/* On failure too, the caller owes hfk_ring_destroy(). @ring must be zeroed, but for its size. */
int hfk_ring_init(struct hfk_ring *ring, unsigned long size, int node, wait_queue_head_t *readers)
{
	const gfp_t gfp = HFK_GFP_MAPPABLE | __GFP_ZERO | __GFP_RETRY_MAYFAIL | __GFP_NOWARN;
	unsigned long data_pages = size >> PAGE_SHIFT;
	struct page **data;

	ring->size = size;
	ring->mask = size - 1;
	ring->readers = readers;
	init_irq_work(&ring->wake_work, wake_readers);

	ring->pages = kvcalloc(HFK_RING_DATA_PAGE + 2 * data_pages, sizeof(struct page *),
			       GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!ring->pages)
		return -ENOMEM;
	while (ring->page_count < HFK_RING_DATA_PAGE + data_pages) {
		struct page *page = alloc_pages_node(node, gfp, 0);

		if (!page)
			return -ENOMEM;
		ring->pages[ring->page_count++] = page;
		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
	}

	ring->shared_tail = page_address(ring->pages[HFK_RING_TAIL_PAGE]);
	ring->shared_head = page_address(ring->pages[HFK_RING_HEAD_PAGE]);
	data = ring->pages + HFK_RING_DATA_PAGE;
	memcpy(data + data_pages, data, data_pages * sizeof(struct page *));
	ring->data = vmap(data, 2 * data_pages, VM_MAP, PAGE_KERNEL);
	return ring->data ? 0 : -ENOMEM;
}

void hfk_ring_destroy(struct hfk_ring *ring)
{
	irq_work_sync(&ring->wake_work);
	vunmap(ring->data);
	while (ring->page_count) {
		put_page(ring->pages[--ring->page_count]);
		cond_resched();
	}
	kvfree(ring->pages);
}

/* Maps exactly one of tail, head and data. Only the tail can ever be written. */
int hfk_ring_mmap(struct hfk_ring *ring, struct vm_area_struct *vma, unsigned long first_page)
{
	unsigned long count = first_page == HFK_RING_DATA_PAGE ? ring->size >> PAGE_SHIFT : 1;
	vm_flags_t forbidden = VM_MAYEXEC;
	unsigned long i;
	int err;

	if (first_page > HFK_RING_DATA_PAGE || vma_pages(vma) != count ||
	    !(vma->vm_flags & VM_MAYSHARE))
		return -EINVAL;
	if (first_page != HFK_RING_TAIL_PAGE) {
		if (vma->vm_flags & VM_WRITE)
			return -EPERM;
		forbidden |= VM_MAYWRITE;
	}
	if (vma->vm_flags & VM_EXEC)
		return -EPERM;
	hfk_vma_change_flags(vma, VM_DONTEXPAND | VM_DONTCOPY | VM_DONTDUMP, forbidden);

	for (i = 0; i < count; i++) {
		err = vm_insert_page(vma, vma->vm_start + (i << PAGE_SHIFT),
				     ring->pages[first_page + i]);
		if (err)
			return err;
	}
	return 0;
}
