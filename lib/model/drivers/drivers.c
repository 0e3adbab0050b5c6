// SPDX-License-Identifier: LGPL-2.1
#include <string.h>

#include "model/drivers/drivers.h"

#define DRIVER(driver_name, ...) \
	(&(const struct hfk_fence_rules){ .name = (driver_name), __VA_ARGS__ })

/* The first that fits is taken. */
static const struct hfk_fence_rules *const drivers[] = {
	&hfk_driver_virtio_gpu,
	&hfk_driver_amdgpu_copy,
	&hfk_driver_amdgpu,
	DRIVER("amdgpu", .behind_scheduler = true),
	&hfk_driver_nouveau_copy,
	&hfk_driver_nouveau_kernel,
	&hfk_driver_nouveau,
	&hfk_driver_nouveau_scheduler,
	DRIVER("qxl", .submits_at_emit = true),
	DRIVER("vgem", .software = true, .no_device = true),
	DRIVER("sw_sync", .software = true, .no_device = true),
	DRIVER("[device]", .software = true),
	DRIVER("drm_sched", .is_scheduler = true),
	DRIVER("stub", .not_work = true),
	DRIVER("dma_fence_array", .not_work = true),
	DRIVER("dma_fence_chain", .not_work = true, .is_chain = true),
	DRIVER("amdgpu_amdkfd_fence", .not_work = true),
	DRIVER("amdgpu_eviction_fence", .not_work = true),
	DRIVER("amdgpu tlb fence", .not_work = true),
	/* Intel's work bears a PCI address. These are for display, preemption and the CPU's chores. */
	DRIVER("i915", .not_work = true),
	DRIVER("xe", .not_work = true),
	DRIVER("dma-fence", .not_work = true),
	DRIVER("vma unbind fence", .not_work = true),
	DRIVER("i915_ttm_memcpy_work", .not_work = true),
};

const struct hfk_fence_rules *hfk_fence_rules_find(const char *name, const char *timeline)
{
	static const struct hfk_fence_rules generic;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(drivers); i++)
		if (!strcmp(drivers[i]->name, name) &&
		    (!drivers[i]->timeline || !strcmp(drivers[i]->timeline, timeline)) &&
		    (!drivers[i]->has_timeline || drivers[i]->has_timeline(timeline)))
			return drivers[i];
	return &generic;
}
