/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The functions in which a thread does memory management or waits for it, and their arguments.
 *
 * A row of a table is X("function", entry handler). Each file that expands a table defines the
 * handlers that it names, so neither the sessions nor the trace events can leave a function out.
 */
#ifndef HFK_MM_PRESSURE_H
#define HFK_MM_PRESSURE_H

#include <linux/cgroup.h>
#include <linux/compaction.h>
#include <linux/memcontrol.h>
#include <linux/page_counter.h>

#include "compat/compat.h"
#include "probe/attach.h"
#include "probe/helpers.h"
#include "shared/mm_functions.h"

#define HFK_NODE_RECLAIM_ORDER_ARG 3
#define HFK_CGROUP_RECLAIM_MEMCG_ARG 1

/* clang-format off */

#define HFK_RECLAIM_PROBES(X)			\
	X(HFK_RECLAIM_FUNCTION, on_reclaim)	\
	HFK_IF_BUILT(CONFIG_NUMA, X("node_reclaim", on_node_reclaim))

#define HFK_COMPACTION_PROBES(X) X(HFK_COMPACTION_FUNCTION, on_compaction)

#ifdef HFK_HAVE_INLINE_OVER_HIGH
#define HFK_THROTTLING_PROBE(X) X(HFK_OVER_HIGH_FUNCTION, on_over_high)
#else
/*
 * Here the function that throttles runs after every context switch, nearly always with nothing
 * to do, and a probe on it would cost the whole machine. So the sleep that it calls is probed.
 */
#define HFK_THROTTLING_PROBE(X) X("schedule_timeout_killable", on_killable_sleep)
#endif

#define HFK_MEMORY_LIMIT_PROBES(X)						\
	HFK_IF_BUILT(CONFIG_MEMCG,						\
		     X("try_to_free_mem_cgroup_pages", on_cgroup_reclaim)	\
		     HFK_THROTTLING_PROBE(X))

#define HFK_NUMA_PROBES(X) \
	HFK_IF_BUILT(CONFIG_NUMA_BALANCING, X(HFK_NUMA_SCAN_FUNCTION, on_numa_scan))

/* A fault's page table entry tells this cause, but GUP and HMM wait without a fault. */
#ifdef HFK_HAVE_SOFTLEAF_WAIT
#define HFK_MIGRATION_PROBES(X) X(HFK_MIGRATION_WAIT_FUNCTION, on_migration_wait)
#elif defined(HFK_HAVE_MIGRATION_WAIT_ON_LOCKED)
#define HFK_MIGRATION_PROBES(X) X(HFK_OLD_MIGRATION_WAIT_FUNCTION, on_migration_wait)
#else
/* The function in which these two sleep serves file reads too. */
#define HFK_MIGRATION_PROBES(X)					\
	X("migration_entry_wait", on_migration_wait)		\
	HFK_IF_BUILT(CONFIG_ARCH_ENABLE_THP_MIGRATION,		\
		     X("pmd_migration_entry_wait", on_migration_wait))
#endif

/* clang-format on */

/* At the return of the compaction. */
static inline bool hfk_compaction_failed(struct pt_regs *regs)
{
	return (enum compact_result)regs_return_value(regs) != COMPACT_SUCCESS;
}

/* @lock is what a contention tracepoint passes. */
static inline bool hfk_is_own_mmap_lock(const void *lock)
{
	return current->mm && lock == &current->mm->mmap_lock && in_task();
}

/* A memory cgroup's limit, or all ones for no limit. */
static inline u64 hfk_limit_in_bytes(unsigned long pages)
{
	return pages >= PAGE_COUNTER_MAX ? U64_MAX : (u64)pages << PAGE_SHIFT;
}

/* At the entry of schedule_timeout_killable(): whether memory.high throttles the thread. */
bool hfk_sleep_is_throttling(struct pt_regs *regs);
/* The current task's innermost cgroup that is over a high limit, or NULL. Call under RCU. */
struct mem_cgroup *hfk_memcg_over_high(void);

#endif
