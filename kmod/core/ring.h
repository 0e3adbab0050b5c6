/* SPDX-License-Identifier: GPL-2.0 */
/* One CPU's ring of records, and the inline fast path of its writers. ring.c has the protocol. */
#ifndef HFK_CORE_RING_H
#define HFK_CORE_RING_H

#ifdef __KERNEL__
#include <linux/irq_work.h>
#include <linux/mm_types.h>
#include <linux/wait.h>
#include <asm/local.h>
#endif

#include "uapi/hfk.h"

/* The order of a ring's pages, in memory and in the device's offsets. */
enum hfk_ring_page {
	HFK_RING_TAIL_PAGE,
	HFK_RING_HEAD_PAGE,
	HFK_RING_DATA_PAGE,
};

/* Written by one CPU, with preemption off. Writers may interrupt each other. */
struct hfk_ring {
	local_t head; /* user space sees only a copy */
	local_t offered;
	local_t unreported; /* dropped since the last LOST record */
	unsigned int depth; /* of nested writers */
	unsigned long fast_limit; /* up to this head there is room, and no loss or wake-up is due */
	unsigned long size;
	unsigned long mask;
	unsigned long woken_at; /* the head at the last wake-up */
	u64 first_drop;
	void *data; /* mapped twice in a row, so no record is split */
	u64 *shared_head;
	const u64 *shared_tail;

	struct irq_work wake_work;
	wait_queue_head_t *readers;
	struct page **pages;
	unsigned long page_count;
};

int hfk_ring_init(struct hfk_ring *ring, unsigned long size, int node, wait_queue_head_t *readers);
void hfk_ring_destroy(struct hfk_ring *ring);
bool hfk_ring_write(struct hfk_ring *ring, const struct hfk_record *record);
void hfk_ring_report_loss(struct hfk_ring *ring, u64 now);
bool hfk_ring_above_watermark(const struct hfk_ring *ring);
int hfk_ring_mmap(struct hfk_ring *ring, struct vm_area_struct *vma, unsigned long first_page);
void *hfk_ring_reserve_slowly(struct hfk_ring *ring, size_t size, u64 now, unsigned int count);
void hfk_ring_commit_slowly(struct hfk_ring *ring);

static __always_inline void hfk_ring_enter(struct hfk_ring *ring)
{
	barrier();
	/* This need not be atomic: a nested writer restores the depth that it found. */
	ring->depth++;
	barrier();
}

/* Ends the outermost write, and returns the head that the reader now sees. */
static __always_inline unsigned long hfk_ring_publish(struct hfk_ring *ring)
{
	unsigned long head = local_read(&ring->head);

	smp_store_release(ring->shared_head, head); /* B, in ring.c */
	barrier();
	WRITE_ONCE(ring->depth, 0);
	barrier();
	return head;
}

/*
 * Room for @count records of @size bytes in all, or NULL if they are dropped.
 * Either way, hfk_ring_commit() must follow.
 */
static __always_inline void *hfk_ring_reserve(struct hfk_ring *ring, size_t size, u64 now,
					      unsigned int count)
{
	unsigned long head;

	hfk_ring_enter(ring);
	local_add(count, &ring->offered);
	head = local_read(&ring->head);
	if (likely(head + size <= ring->fast_limit &&
		   local_cmpxchg(&ring->head, head, head + size) == head))
		return ring->data + (head & ring->mask);
	return hfk_ring_reserve_slowly(ring, size, now, count);
}

/* Only the outermost writer publishes: its record precedes the nested records. */
static __always_inline void hfk_ring_commit(struct hfk_ring *ring)
{
	unsigned long head;

	barrier();
	if (unlikely(ring->depth > 1)) {
		ring->depth--;
		barrier();
		return;
	}
	head = hfk_ring_publish(ring);
	if (unlikely(head != local_read(&ring->head) || head > ring->fast_limit))
		hfk_ring_commit_slowly(ring);
}

#endif
