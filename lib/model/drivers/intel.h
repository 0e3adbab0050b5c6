/* SPDX-License-Identifier: LGPL-2.1 */
/* i915's and xe's fences both give their device's PCI address as the driver's name. */
#ifndef HFK_MODEL_DRIVERS_INTEL_H
#define HFK_MODEL_DRIVERS_INTEL_H

#include "event/event.h"

bool hfk_is_i915_timeline(const struct hfk_timeline *timeline);
bool hfk_is_xe_timeline(const struct hfk_timeline *timeline);

#endif
