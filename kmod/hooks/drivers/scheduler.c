// SPDX-License-Identifier: GPL-2.0
/* The GPU scheduler, which most DRM drivers share. */
#include <linux/kernel.h>

#include "hooks/hooks.h"

/* Of each pair, the second is the name from Linux 6.17. */
static const struct hfk_hook hooks[] = {
	{ HFK_HOOK_EVENT, "drm_sched_job", "when jobs are queued" },
	{ HFK_HOOK_EVENT, "drm_sched_job_queue", "when jobs are queued" },
	{ HFK_HOOK_EVENT, "drm_run_job", "when jobs reach their ring" },
	{ HFK_HOOK_EVENT, "drm_sched_job_run", "when jobs reach their ring" },
	{ HFK_HOOK_EVENT, "drm_sched_process_job", "when jobs are done" },
	{ HFK_HOOK_EVENT, "drm_sched_job_done", "when jobs are done" },
	{ HFK_HOOK_EVENT, "drm_sched_job_wait_dep", "what jobs depend on" },
	{ HFK_HOOK_EVENT, "drm_sched_job_add_dep", "what jobs depend on" },
};

HFK_DEFINE_HOOK_TABLE(scheduler, hooks, .name = "gpu_sched", .system = "gpu_scheduler",
		      .any_module = true);
