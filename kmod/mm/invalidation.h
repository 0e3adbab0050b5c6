/* SPDX-License-Identifier: GPL-2.0 */
/* The functions that invalidate a range of memory or wait for that, and the reason for a call. */
#ifndef HFK_MM_INVALIDATION_H
#define HFK_MM_INVALIDATION_H

#include <linux/mmu_notifier.h>

#include "probe/attach.h"
#include "probe/helpers.h"
#include "probe/task_storage.h"
#include "shared/mm_functions.h"
#include "uapi/hfk_records.h"

#define HFK_NOTIFIER_FUNCTION "__mmu_notifier_invalidate_range_start"
/* It sleeps while another thread invalidates the range of its first argument. */
#define HFK_READ_BEGIN_FUNCTION "mmu_interval_read_begin"

/* At the entry of HFK_NOTIFIER_FUNCTION. */
static inline const struct mmu_notifier_range *hfk_notifier_range(struct pt_regs *regs)
{
	return (void *)hfk_argument(regs, 1);
}

enum hfk_reason hfk_invalidation_reason(const struct mmu_notifier_range *range,
					struct hfk_task_storage *reasons);

/* clang-format off */

#define HFK_REASON_HANDLER(name, result)					\
	static __maybe_unused int name(struct kretprobe_instance *instance,	\
				       struct pt_regs *regs)			\
	{									\
		return result;							\
	}

/* The handlers of HFK_REASON_PROBES keep in @reasons which tasks migrate pages or scan for NUMA. */
#define HFK_DEFINE_REASON_HANDLERS(reasons)							\
	HFK_REASON_HANDLER(on_migrate, !hfk_task_storage_add(reasons, HFK_REASON_MIGRATION))	\
	HFK_REASON_HANDLER(on_numa_scan, !hfk_task_storage_add(reasons, HFK_REASON_NUMA))	\
	HFK_REASON_HANDLER(end_reason, (hfk_task_storage_take(reasons), 0))

#define HFK_REASON_PROBE(function, entry) HFK_TIMED(function, entry, end_reason, char),
#define HFK_REASON_PROBES									\
	HFK_IF_BUILT(CONFIG_MIGRATION, HFK_REASON_PROBE("migrate_pages", on_migrate))		\
	HFK_IF_BUILT(CONFIG_NUMA_BALANCING, HFK_REASON_PROBE(HFK_NUMA_SCAN_FUNCTION, on_numa_scan))

/* clang-format on */

#endif
