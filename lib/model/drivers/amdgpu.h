/* SPDX-License-Identifier: LGPL-2.1 */
/* What amdgpu.c and kfd.c share. */
#ifndef HFK_MODEL_DRIVERS_AMDGPU_H
#define HFK_MODEL_DRIVERS_AMDGPU_H

#include "model/drivers/driver_events.h"

/* Reads the event amdgpu_bo_move. False unless the move copies to or from system memory. */
bool hfk_amdgpu_read_move(const struct hfk_driver_event *event, struct hfk_move *move);

#endif
