/* SPDX-License-Identifier: LGPL-2.1 */
/*
 * The functions of the kernel's memory management that hfkmod probes, and that libhfk probes when
 * it records through tracefs. Arguments count from 1, as $argN does in a probe event.
 */
#ifndef HFK_SHARED_MM_FUNCTIONS_H
#define HFK_SHARED_MM_FUNCTIONS_H

#define HFK_FAULT_FUNCTION "handle_mm_fault"
#define HFK_FAULT_VMA_ARG 1
#define HFK_FAULT_ADDRESS_ARG 2
#define HFK_FAULT_FLAGS_ARG 3
#define HFK_FAULT_REGS_ARG 4

/* clang-format off */

/*
 * A row is X(function, mm_arg, start_arg, pages_arg). mm_arg is 0 where the memory is the caller's.
 * Not get_user_pages_fast() or _remote(): futexes, ptrace and KVM use those, and no GPU waits.
 */
#define HFK_FOR_EACH_GUP_FUNCTION(X)	\
	X(pin_user_pages_fast, 0, 1, 2)	\
	X(pin_user_pages, 0, 1, 2)	\
	X(get_user_pages, 0, 1, 2)	\
	X(pin_user_pages_remote, 1, 2, 3)

/* clang-format on */

#define HFK_HMM_FUNCTION "hmm_range_fault"
/* Newer kernels also have this one, which takes the mmap lock and retries by itself. */
#define HFK_UNLOCKED_HMM_FUNCTION "hmm_range_fault_unlocked_timeout"
#define HFK_HMM_RANGE_ARG 1

#define HFK_RECLAIM_FUNCTION "try_to_free_pages"
#define HFK_RECLAIM_ORDER_ARG 2
#define HFK_COMPACTION_FUNCTION "try_to_compact_pages"
#define HFK_COMPACTION_ORDER_ARG 2
#define HFK_NUMA_SCAN_FUNCTION "task_numa_work"

/* Throttling at memory.high. Where a kernel has the first, it is called only with work to do. */
#define HFK_OVER_HIGH_FUNCTION "__mem_cgroup_handle_over_high"
#define HFK_OLD_OVER_HIGH_FUNCTION "mem_cgroup_handle_over_high"

/* The wait for a page that is being migrated, under its newest name and the one before. */
#define HFK_MIGRATION_WAIT_FUNCTION "softleaf_entry_wait_on_locked"
#define HFK_OLD_MIGRATION_WAIT_FUNCTION "migration_entry_wait_on_locked"

/* A shorter call of the MMU notifiers that neither slept nor queued work has met no device. */
#define HFK_LEAST_NOTIFIER_NS 100000

#endif
