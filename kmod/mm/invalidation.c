// SPDX-License-Identifier: GPL-2.0
/* Why the MMU notifiers of an address space are being called. */
#include "compat/syscall.h"
#include "mm/invalidation.h"

/* Migration, reclaim and madvise() all give MMU_NOTIFY_CLEAR, so the context tells them apart. */
enum hfk_reason hfk_invalidation_reason(const struct mmu_notifier_range *range,
					struct hfk_task_storage *reasons)
{
	const u64 *reason = hfk_task_storage_find(reasons);

	if (reason)
		return *reason;
	if (current->flags & PF_MEMALLOC)
		return HFK_REASON_RECLAIM;
	switch (range->event) {
	case MMU_NOTIFY_UNMAP:
	case MMU_NOTIFY_RELEASE:
		return HFK_REASON_UNMAP;
	case MMU_NOTIFY_MIGRATE:
		return HFK_REASON_DEVICE_MIGRATION;
	case MMU_NOTIFY_CLEAR:
		/* khugepaged and KSM move the data to other pages, and a fault copies on write. */
		if (hfk_in_worker())
			return HFK_REASON_MIGRATION;
		return hfk_outside_syscall() ? HFK_REASON_PROTECTION : HFK_REASON_DISCARD;
	default:
		return HFK_REASON_PROTECTION;
	}
}
