/* SPDX-License-Identifier: LGPL-2.1 */
/* What the readers of amdgpu's two halves, graphics and compute, share. */
#ifndef HFK_MODEL_DRIVERS_AMDGPU_H
#define HFK_MODEL_DRIVERS_AMDGPU_H

#include "model/drivers/readers.h"

/* Of the event amdgpu_bo_move. False unless it copies to or from system memory. */
bool hfk_amdgpu_read_move(const struct hfk_module_report *report, struct hfk_move *move);

#endif
