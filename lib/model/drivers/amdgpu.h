/* SPDX-License-Identifier: LGPL-2.1 */
/* What the files of amdgpu's parts share. */
#ifndef HFK_MODEL_DRIVERS_AMDGPU_H
#define HFK_MODEL_DRIVERS_AMDGPU_H

#include <linux/ioctl.h>

#include "model/drivers/driver_events.h"

#define HFK_AMDGPU_IOCTL_CS _IOWR('d', 0x44, u64[3])

enum hfk_amdgpu_placement {
	HFK_AMDGPU_SYSTEM = 0,
	HFK_AMDGPU_GTT = 1, /* system memory that the GPU has mapped, as is the last */
	HFK_AMDGPU_VRAM = 2,
	HFK_AMDGPU_PREEMPTIBLE = 6,
};

/* Reads the event amdgpu_bo_move. False unless the move copies to or from system memory. */
bool hfk_amdgpu_read_move(const struct hfk_driver_event *event, struct hfk_move *move);

#endif
