/* SPDX-License-Identifier: GPL-2.0 */
/* How to ask for a fence's timeline without crashing an old driver. */
#ifndef HFK_COMPAT_FENCES_H
#define HFK_COMPAT_FENCES_H

#include <linux/dma-fence.h>
#include <linux/string.h>

/*
 * Call at the fence's init. Asked for a timeline then, the amdgpu of Linux 5.15 follows a stray
 * pointer. amdgpu's rings are named by the scheduler's fences anyway.
 */
static inline const char *hfk_timeline_name(struct dma_fence *fence, const char *driver)
{
	if (driver[0] == 'a' && !strcmp(driver, "amdgpu"))
		return "";
	return fence->ops->get_timeline_name(fence) ?: "";
}

#endif
