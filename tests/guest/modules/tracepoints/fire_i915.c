// SPDX-License-Identifier: GPL-2.0
/* Fires each of i915's tracepoints that hfk takes and Debian builds, as it loads. */
#include "i915_drv.h"
#include "i915_trace.h"

#include "fire.h"

static struct drm_minor minor;
static struct drm_i915_private device = { .drm.primary = &minor };
static struct intel_engine_cs engine = { .i915 = &device };
static struct i915_request request = { .i915 = &device, .engine = &engine };

static int fire_request(int card, u16 class, u16 instance, u64 context, u32 seqno)
{
	minor.index = card;
	engine.uabi_class = class;
	engine.uabi_instance = instance;
	request.fence.context = context;
	request.fence.seqno = seqno;
	request.tail = seqno / 8;
	return FIRE(i915_request_add, &request) ?: FIRE(i915_request_retire, &request);
}

static int __init fire(void)
{
	return fire_request(2, I915_ENGINE_CLASS_COPY, 3, 1207, 93) ?:
		       fire_request(5, I915_ENGINE_CLASS_VIDEO, I915_ENGINE_CLASS_INVALID_VIRTUAL,
				    0x123456789ab, 0x87654321);
}

static void __exit leave(void)
{
}

module_init(fire);
module_exit(leave);
MODULE_DESCRIPTION("Fires i915's tracepoints, for hfk's tests");
MODULE_LICENSE("GPL");
