// SPDX-License-Identifier: GPL-2.0
/*
 * One CPU's ring. tests/bench/ring builds this file in user space too.
 *
 *	writer				reader
 *	load-acquire tail  (A)		load-acquire head  (C)
 *	store the record		load the records
 *	store-release head (B)		store-release tail (D)
 *
 * B pairs with C, so a record is whole before it is read. D pairs with A, so it
 * is read before it is overwritten. The tail is the reader's and may hold
 * anything: it decides whether there is room, and never where to write.
 *
 * One look at the tail sets a limit for the head, up to which a writer checks
 * nothing more. That common case is inline, in ring.h.
 */
#include "ring.h"

/* Ordinary records leave this many bytes free, so that a flush can always report loss. */
#define LOSS_HEADROOM sizeof(struct hfk_record_lost)

static unsigned long watermark(const struct hfk_ring *ring)
{
	return ring->size / 4;
}

static void *reserve(struct hfk_ring *ring, size_t size, size_t keep_free)
{
	unsigned long head, tail;

	do {
		head = local_read(&ring->head);
		tail = smp_load_acquire(ring->shared_tail); /* A */
		if (head - tail > ring->size || head - tail + size + keep_free > ring->size)
			return NULL;
	} while (local_cmpxchg(&ring->head, head, head + size) != head);
	return ring->data + (head & ring->mask);
}

static bool write_loss(struct hfk_ring *ring, u64 now, size_t keep_free)
{
	u64 first_drop = ring->first_drop;
	struct hfk_record_lost *lost;

	lost = reserve(ring, sizeof(*lost), keep_free);
	if (!lost)
		return false;
	*lost = (struct hfk_record_lost){
		.header = { .size = sizeof(*lost), .type = HFK_RECORD_LOST, .time = first_drop },
		.count = local_xchg(&ring->unreported, 0),
		.until = now,
	};
	return true;
}

/* The rest of hfk_ring_reserve(), for a record that ends past the fast limit. */
void *hfk_ring_reserve_slowly(struct hfk_ring *ring, size_t size, u64 now, unsigned int count)
{
	void *to = NULL;

	if (!local_read(&ring->unreported) || write_loss(ring, now, size + LOSS_HEADROOM))
		to = reserve(ring, size, LOSS_HEADROOM);
	if (!to) {
		WRITE_ONCE(ring->fast_limit, 0);
		if (local_add_return(count, &ring->unreported) == count)
			ring->first_drop = now;
	}
	return to;
}

/* The limit is where the ring fills or the reader is to be woken. After a drop it is 0. */
static void set_fast_limit(struct hfk_ring *ring, unsigned long head)
{
	unsigned long tail = smp_load_acquire(ring->shared_tail); /* A */
	unsigned long end =
		min(tail + ring->size - LOSS_HEADROOM, ring->woken_at + watermark(ring) - 1);

	WRITE_ONCE(ring->fast_limit, head - tail > ring->size ? 0 : end);
	barrier();
	if (local_read(&ring->unreported))
		WRITE_ONCE(ring->fast_limit, 0);
}

/* The rest of hfk_ring_commit(), for the outermost writer. */
void hfk_ring_commit_slowly(struct hfk_ring *ring)
{
	unsigned long head;

	/* A nested writer may come after each load, and leaves publishing to this writer. */
	do {
		hfk_ring_enter(ring);
		head = local_read(&ring->head);
		if (head - ring->woken_at >= watermark(ring)) {
			ring->woken_at = head;
			smp_store_release(ring->shared_head, head); /* B */
			irq_work_queue(&ring->wake_work);
		}
		set_fast_limit(ring, head);
	} while (hfk_ring_publish(ring) != local_read(&ring->head));
}

bool hfk_ring_write(struct hfk_ring *ring, const struct hfk_record *record)
{
	const u64 *from = (const u64 *)record;
	size_t size = record->size, word;
	u64 *to = hfk_ring_reserve(ring, size, record->time, 1);

	for (word = 0; to && word < size / sizeof(*to); word++)
		to[word] = from[word];
	hfk_ring_commit(ring);
	return to;
}

void hfk_ring_report_loss(struct hfk_ring *ring, u64 now)
{
	if (!local_read(&ring->unreported))
		return;
	hfk_ring_enter(ring);
	write_loss(ring, now, 0);
	hfk_ring_commit(ring);
}

bool hfk_ring_above_watermark(const struct hfk_ring *ring)
{
	return READ_ONCE(*ring->shared_head) - READ_ONCE(*ring->shared_tail) >= watermark(ring);
}
