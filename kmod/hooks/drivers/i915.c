// SPDX-License-Identifier: GPL-2.0
/* The life of i915's requests, which do not pass through the GPU scheduler. */
#include <linux/kernel.h>

#include "hooks/hooks.h"

static const struct hfk_hook hooks[] = {
	{ HFK_HOOK_EVENT, "i915_request_add", "when requests are submitted, and to which engine" },
	{ HFK_HOOK_EVENT, "i915_request_retire", "when requests are retired" },
	/* Only with CONFIG_DRM_I915_LOW_LEVEL_TRACEPOINTS, which distributions leave off. */
	{ HFK_HOOK_EVENT, "i915_request_in", "when requests reach their engine",
	  HFK_HOOK_OPTIONAL },
	{ HFK_HOOK_EVENT, "i915_request_out", "when requests leave their engine",
	  HFK_HOOK_OPTIONAL },
	HFK_I915_PROBES(HFK_PAGING_HOOK)
};

HFK_DEFINE_HOOK_TABLE(i915, hooks, .name = "i915", .system = "i915");
