// SPDX-License-Identifier: GPL-2.0
/* xe's own jobs and moves, the rebinds that follow an invalidation, and its service of GPU faults. */
#include <linux/kernel.h>

#include "hooks/hooks.h"

static const struct hfk_hook hooks[] = {
	{ HFK_HOOK_EVENT, "xe_sched_job_exec", "which jobs are the driver's own" },
	{ HFK_HOOK_EVENT, "xe_sched_job_set_error", "which queues are long-running" },
	{ HFK_HOOK_EVENT, "xe_vma_userptr_invalidate", "when an invalidation stops queues" },
	{ HFK_HOOK_EVENT, "xe_vm_rebind_worker_enter", "when a rebind begins" },
	{ HFK_HOOK_EVENT, "xe_vm_rebind_worker_exit", "when a rebind restarts queues" },
	{ HFK_HOOK_EVENT, "xe_bo_move", "which buffer moves cross to or from system memory" },
	{ HFK_HOOK_CALL, "xe_bo_move", "how long buffer moves take" },
	/* The second of this pair is the name in Linux 7. */
	{ HFK_HOOK_CALL, "pf_queue_work_func", "the service of GPU faults", HFK_HOOK_WORKERS_ONLY },
	{ HFK_HOOK_CALL, "xe_pagefault_queue_work", "the service of GPU faults",
	  HFK_HOOK_WORKERS_ONLY },
};

HFK_DEFINE_HOOK_TABLE(xe, hooks, .name = "xe", .system = "xe");
