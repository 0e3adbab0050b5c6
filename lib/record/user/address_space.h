/* SPDX-License-Identifier: LGPL-2.1 */
/* A process's mappings, and which of their pages are in place. */
#ifndef HFK_RECORD_USER_ADDRESS_SPACE_H
#define HFK_RECORD_USER_ADDRESS_SPACE_H

#include "record/python/frames.h"

#define HFK_WATCHED_FILES 16

/* Ready for use once @pid is set, and the rest is zero. */
struct hfk_address_space {
	u32 pid;
	u64 read_at;
	struct hfk_mapping **mappings; /* in the order of their addresses */
	size_t count;
	size_t capacity;
	struct hfk_python python;
	bool has_unknown_python;
	bool has_torch;
	/* The mapped files of data, with the pages that each had at the last look. */
	struct {
		u64 start;
		u64 pages;
	} files[HFK_WATCHED_FILES];
};

struct hfk_residency {
	u64 present;
	u64 swapped;
	u64 absent;
};

/* Reads the mappings again, unless that was done after @since. */
int hfk_address_space_update(struct hfk_address_space *space, u64 since, u64 now);
struct hfk_mapping *hfk_mapping_at(const struct hfk_address_space *space, u64 address);
/* Counts pages. Of a large range it looks only at pieces, which lie evenly over it. */
struct hfk_residency hfk_residency_of(u32 pid, u64 address, u64 bytes);
/* The mapped file of data that has gained the most pages since the last look, or NULL. */
struct hfk_mapping *hfk_growing_file(struct hfk_address_space *space);
void hfk_address_space_release(struct hfk_address_space *space);

#endif
