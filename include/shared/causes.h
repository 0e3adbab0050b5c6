/* SPDX-License-Identifier: LGPL-2.1 */
/*
 * The causes of paging, for hfkmod and libhfk. A row is X(ID, "name"), for HFK_CAUSE_ID.
 * This header does not compile unless the rows and enum hfk_cause agree.
 */
#ifndef HFK_SHARED_CAUSES_H
#define HFK_SHARED_CAUSES_H

#include "uapi/hfk_records.h"

/* clang-format off */

/* What the field "cause" of hfkmod's trace events can hold. */
#define HFK_FOR_EACH_TRACED_CAUSE(X)		\
	X(SWAP_IN, "swap-in")			\
	X(FILE_READ, "file-read")		\
	X(FILE_MAP, "file-map")			\
	X(FIRST_TOUCH, "first-touch")		\
	X(HUGE_PAGE, "huge-page")		\
	X(COPY_ON_WRITE, "copy-on-write")	\
	X(DEVICE_MAP, "device-map")		\
	X(USERFAULTFD, "userfaultfd")		\
	X(NUMA, "numa")				\
	X(MIGRATION, "migration")		\
	X(FILE_WRITE, "file-write")		\
	X(RECLAIM, "reclaim")			\
	X(COMPACTION, "compaction")		\
	X(MEMORY_LIMIT, "memory-limit")		\
	X(MMAP_LOCK, "mmap-lock")		\
	X(FORK, "fork")				\
	X(UNMAP, "unmap")			\
	X(BUFFER_ALLOC, "buffer-alloc")		\
	X(SWAP_OUT, "swap-out")			\
	X(BUFFER_MOVE, "buffer-move")		\
	X(DEVICE_MIGRATION, "device-migration")

/* What a paging record can hold. Each cause added here has a trace event of its own. */
#define HFK_FOR_EACH_RECORDED_CAUSE(X)		\
	HFK_FOR_EACH_TRACED_CAUSE(X)		\
	X(PINNING, "pinning")			\
	X(INVALIDATION, "invalidation")

/* The causes added here are in no record: libhfk derives them. */
#define HFK_FOR_EACH_CAUSE(X)			\
	HFK_FOR_EACH_RECORDED_CAUSE(X)		\
	X(FAULT_SERVICE, "fault-service")	\
	X(UNKNOWN, "unknown")

#define HFK_CAUSE_ROW(id, name) HFK_CAUSE_ROW_##id,
#define HFK_CAUSE_BIT(id, name) | 1ULL << HFK_CAUSE_##id
#define HFK_CAUSE_CASE(id, name) case HFK_CAUSE_##id:

enum { HFK_FOR_EACH_CAUSE(HFK_CAUSE_ROW) HFK_CAUSE_COUNT };

/* A bit for each cause. */
#define HFK_TRACED_CAUSES (0 HFK_FOR_EACH_TRACED_CAUSE(HFK_CAUSE_BIT))
#define HFK_RECORDED_CAUSES (0 HFK_FOR_EACH_RECORDED_CAUSE(HFK_CAUSE_BIT))
#define HFK_ALL_CAUSES (0 HFK_FOR_EACH_CAUSE(HFK_CAUSE_BIT))

_Static_assert(HFK_ALL_CAUSES == (1ULL << HFK_CAUSE_COUNT) - 1, "enum hfk_cause has a gap");

#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wswitch"
static inline void hfk_check_that_each_cause_has_a_row(enum hfk_cause cause)
{
	switch (cause) {
	HFK_FOR_EACH_CAUSE(HFK_CAUSE_CASE)
		break;
	}
}
#pragma GCC diagnostic pop

/* clang-format on */

#endif
