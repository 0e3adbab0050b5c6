// SPDX-License-Identifier: GPL-2.0
/* Remembers when each file last lacked a page, and whether that page had been evicted. */
#include <linux/hash.h>

#include "mm/refault.h"
#include "probe/helpers.h"

#define SLOT_BITS 9
/* Some reads, such as those of fadvise(), pass no probe that would correct an old answer. */
#define MEMORY_NS (60ULL * NSEC_PER_SEC)

/* Where two files meet in a slot, the earlier one is forgotten. */
static struct slot {
	const struct address_space *missing;
	const struct address_space *evicted;
	u64 time;
} slots[1 << SLOT_BITS];

static struct slot *slot_of(const struct address_space *file)
{
	return &slots[hash_ptr(file, SLOT_BITS)];
}

/* Reclaim leaves a shadow entry in the place of a page. Dropping the cache leaves none. */
void hfk_refault_note(const struct address_space *file, const void *entry)
{
	struct slot *slot = slot_of(file);

	WRITE_ONCE(slot->missing, file);
	WRITE_ONCE(slot->evicted, xa_is_value(entry) ? file : NULL);
	WRITE_ONCE(slot->time, hfk_now());
}

bool hfk_is_refault(const struct address_space *file)
{
	const struct slot *slot = slot_of(file);

	return READ_ONCE(slot->evicted) == file && hfk_now() < READ_ONCE(slot->time) + MEMORY_NS;
}

bool hfk_missed_a_page_since(const struct address_space *file, u64 time)
{
	const struct slot *slot = slot_of(file);

	return READ_ONCE(slot->missing) == file && READ_ONCE(slot->time) >= time;
}
