/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a ring as user space does, from the pages that it would map. */
#ifndef HFK_KUNIT_READER_H
#define HFK_KUNIT_READER_H

#include <kunit/test.h>
#include <linux/mm.h>

#include "core/ring.h"

static inline u64 *ring_tail(const struct hfk_ring *ring)
{
	return page_address(ring->pages[HFK_RING_TAIL_PAGE]);
}

static inline u64 *ring_head(const struct hfk_ring *ring)
{
	return page_address(ring->pages[HFK_RING_HEAD_PAGE]);
}

/* Copies at most @size bytes of the next record, and frees its room. False if there is none. */
bool take_record(struct kunit *test, const struct hfk_ring *ring, void *record, size_t size);

#endif
