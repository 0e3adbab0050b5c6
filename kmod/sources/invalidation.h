/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HFK_SOURCES_INVALIDATION_H
#define HFK_SOURCES_INVALIDATION_H

#include <linux/mmu_notifier.h>

#include "probe/task_storage.h"
#include "uapi/hfk_records.h"

/* A task that is known to migrate pages, or to scan for NUMA, has that reason in @marks. */
enum hfk_reason hfk_reason_for(const struct mmu_notifier_range *range, struct hfk_marks *marks);

/*
 * Has the MMU notifier call that the current task is in recorded, however short it is.
 * False if it is in none on watched memory. Call with interrupts off.
 */
bool hfk_notifier_met_device(void);

#endif
