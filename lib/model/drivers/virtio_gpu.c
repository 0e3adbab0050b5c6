// SPDX-License-Identifier: LGPL-2.1
/* virtio-gpu's fences, which become jobs as they are emitted. */
#include <linux/ioctl.h>

#include "model/drivers/drivers.h"

#define IOCTL_RESOURCE_CREATE 0x44

/* Allocating a buffer takes a fence, but hands the device none of the program's work. */
static bool is_own_job(u32 ioctl)
{
	return _IOC_NR(ioctl) == IOCTL_RESOURCE_CREATE;
}

const struct hfk_fence_rules hfk_virtio_gpu_fences = {
	.name = "virtio_gpu",
	.submits_at_emit = true,
	.is_own_job = is_own_job,
};
