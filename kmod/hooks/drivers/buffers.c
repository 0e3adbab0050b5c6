// SPDX-License-Identifier: GPL-2.0
/* The modules that keep buffers for GPU drivers: DRM's helpers for shared memory, and TTM. */
#include <linux/kernel.h>

#include "hooks/hooks.h"

static const struct hfk_hook drm_hooks[] = { HFK_DRM_PROBES(HFK_PAGING_HOOK) };
static const struct hfk_hook ttm_hooks[] = { HFK_TTM_PROBES(HFK_PAGING_HOOK, "") };
/* Which functions it exports, and so renames, differs between releases. */
static const struct hfk_hook amdttm_hooks[] = { HFK_TTM_PROBES(HFK_PAGING_HOOK, "")
							HFK_TTM_PROBES(HFK_PAGING_HOOK, "amd") };

HFK_DEFINE_HOOK_TABLE(drm, drm_hooks, .name = "drm");
HFK_DEFINE_HOOK_TABLE(ttm, ttm_hooks, .name = "ttm");
HFK_DEFINE_HOOK_TABLE(amdttm, amdttm_hooks, .name = "amdttm");
