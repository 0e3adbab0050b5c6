/* SPDX-License-Identifier: LGPL-2.1 */
/* What the reader and the writer of .hfk files share: see Documentation/reference/format.md. */
#ifndef HFK_FILE_HFK_FORMAT_H
#define HFK_FILE_HFK_FORMAT_H

#include "event/event.h"

#define HFK_FILE_MAGIC "\x89HFK\r\n\x1a\n"
#define HFK_FILE_MAGIC_SIZE 8
#define HFK_FILE_VERSION 2
#define HFK_MERGED_VERSION 3 /* a directory, and then whole files of the earlier versions */
#define HFK_FILE_HEADER_SIZE 16 /* the magic, the version, and the header's own size */
#define HFK_MAX_FILE_HEADER_SIZE 65536
#define HFK_DIRECTORY_HEADER_SIZE 8 /* the size of its entries, and their CRC-32 */
/* Keeps sums and differences of times far from overflow. */
#define HFK_MAX_TIME (UINT64_C(1) << 62)

#define HFK_CHUNK_MAGIC "HFKc"
#define HFK_CHUNK_MAGIC_SIZE 4
#define HFK_CHUNK_HEADER_SIZE 8 /* the magic, and the size of the zstd frame */
#define HFK_MAX_CHUNK_SIZE (4U << 20) /* compressed or not */
/* From version 2 a chunk's entries are followed by its times, its ids, and the sizes of those. */
#define HFK_CHUNK_TRAILER_SIZE 8
#define HFK_CLOCK_PAIR_FIELDS 3

/* Entries below HFK_ENTRY_CHUNK are events, numbered as the rings' records. */
enum hfk_entry_type {
	HFK_ENTRY_CHUNK = 0x80,
	HFK_ENTRY_END = 0x81,
	HFK_ENTRY_FACT = 0x82,
	HFK_ENTRY_CONTEXT = 0x83,
	HFK_ENTRY_TASK = 0x84,
	HFK_ENTRY_MAPPING = 0x85,
	HFK_ENTRY_TIMELINE = 0x86,
	HFK_ENTRY_NOTE = 0x87,
	HFK_ENTRY_LIMIT = 0x88,
	HFK_ENTRY_LAST_NAME = 0x9f, /* each entry from the task to here defines a name */
	HFK_ENTRY_SKIP = 0xa0,
};

/* A fence event starts with its slot's age, shifted past two flags that say which fields follow. */
#define HFK_FENCE_NEW_ID 0x1
#define HFK_FENCE_NEW_NUMBERS 0x2
#define HFK_FENCE_SLOT_SHIFT 2
#define HFK_FENCE_SLOTS 256

struct hfk_fence_slot {
	u64 id;
	u64 context;
	u64 seqno;
};

/* What entries are relative to. Each chunk starts from zero. */
struct hfk_chunk_state {
	u64 time;
	u64 address;
	u64 context; /* of the latest fence with new numbers */
	u64 seqno;
	u32 turn; /* how many slots have been taken, each after the one before */
	u32 id_number; /* of the latest id from the column */
	struct hfk_fence_slot fences[HFK_FENCE_SLOTS];
};

/* Small differences of either sign become small numbers. */
static inline u64 hfk_fold_sign(u64 difference)
{
	return difference << 1 ^ -(difference >> 63);
}

static inline u64 hfk_unfold_sign(u64 folded)
{
	return folded >> 1 ^ -(folded & 1);
}

#endif
