/* SPDX-License-Identifier: LGPL-2.1 */
/*
 * The sources of records, for hfkmod and libhfk.
 * This header does not compile unless the rows and enum hfk_source_id agree.
 */
#ifndef HFK_SHARED_SOURCES_H
#define HFK_SHARED_SOURCES_H

#include "uapi/hfk.h"

/* clang-format off */

/*
 * A row is X(ID, symbol, "name", by_default, "what it records"), for HFK_SOURCE_ID, which hfkmod
 * defines as hfk_source_symbol. libhfk asks for a source in every session if by_default is 1.
 */
#define HFK_FOR_EACH_SOURCE(X)                                                                     \
	X(TASKS, tasks, "tasks", 1, "forks and execs")                                             \
	X(SLEEPS, sleeps, "sleeps", 1, "sleeps and wake-ups")                                      \
	X(PAGING, paging, "paging", 1, "timed faults, by the CPU, GUP and HMM")                    \
	X(FENCES, fences, "fences", 1, "every dma_fence, and waits for it")                        \
	X(SYNCOBJ, syncobj, "syncobj", 1, "waits on DRM sync objects")                             \
	X(DEVICES, devices, "devices", 0, "who opens a GPU or RDMA device")                        \
	X(CGROUPS, cgroups, "cgroups", 1, "who joins a cgroup")                                    \
	X(MODULES, modules, "modules", 1, "drivers' events, as below; this pins their modules")    \
	X(RECLAIM, reclaim, "reclaim", 1, "direct reclaim")                                        \
	X(COMPACTION, compaction, "compaction", 1, "direct compaction")                            \
	X(MEMORY_LIMIT, memory_limit, "memory-limit", 1,                                           \
	  "reclaim and throttling by a memory cgroup")                                             \
	X(NUMA, numa, "numa", 1, "the scans of NUMA balancing")                                    \
	X(MIGRATION, migration, "migration", 1, "waits for pages in motion")                       \
	X(MMAP_LOCK, mmap_lock, "mmap-lock", 1, "waits for the mmap lock")                         \
	X(PINNING, pinning, "pinning", 1, "GUP and HMM, by programs and by drivers' workers")      \
	X(INVALIDATION, invalidation, "invalidation", 1,                                           \
	  "MMU notifiers, and the queues that they stop")                                          \
	X(STACKS, stacks, "stacks", 0, "call stacks, with --stacks")                               \
	X(CALLS, calls, "calls", 1, "calls of CUDA, HIP, GL and verbs, with CAP_SYS_ADMIN")        \
	X(RANGES, ranges, "ranges", 1, "ranges, from trace_marker and hfk_range()")                   \
	X(READS, reads, "reads", 1, "waits for a file's pages in read() and its relatives")        \
	X(SHARED_SWAP, shared_swap, "shared-swap", 1,                                              \
	  "shared memory that a read or a driver takes back from swap")                            \
	X(FORK, fork, "fork", 1, "the copying of a process's memory in fork()") \
	X(UNMAP, unmap, "unmap", 1, "the freeing of pages in munmap() and its relatives") \
	X(IO_URING, io_uring, "io-uring", 1, "waits for io_uring's reads of files") \
	X(BUFFERS, buffers, "buffers", 1, "the allocation, swapping and eviction of drivers' buffers") \
	X(PYTHON_SAMPLES, python_samples, "python-samples", 0, "Python's lines, with --sample")

#define HFK_SOURCE_ROW(id, ...) HFK_SOURCE_ROW_##id,
#define HFK_SOURCE_BIT(id, ...) | 1U << HFK_SOURCE_##id
#define HFK_SOURCE_DEFAULT_BIT(id, symbol, name, by_default, ...) | by_default##U << HFK_SOURCE_##id
#define HFK_SOURCE_CASE(id, ...) case HFK_SOURCE_##id:

enum { HFK_FOR_EACH_SOURCE(HFK_SOURCE_ROW) HFK_SOURCE_COUNT };

/* As in hfk_start.sources. */
#define HFK_ALL_SOURCES (0 HFK_FOR_EACH_SOURCE(HFK_SOURCE_BIT))
#define HFK_DEFAULT_SOURCES (0 HFK_FOR_EACH_SOURCE(HFK_SOURCE_DEFAULT_BIT))

_Static_assert(HFK_ALL_SOURCES == (1ULL << HFK_SOURCE_COUNT) - 1, "enum hfk_source_id has a gap");

#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wswitch"
static inline void hfk_check_that_each_source_has_a_row(enum hfk_source_id source)
{
	switch (source) {
	HFK_FOR_EACH_SOURCE(HFK_SOURCE_CASE)
		break;
	}
}
#pragma GCC diagnostic pop

/* clang-format on */

#endif
