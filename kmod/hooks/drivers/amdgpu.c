// SPDX-License-Identifier: GPL-2.0
/* amdgpu's submits and buffer moves, and the evictions of its compute queues (KFD). */
#include <linux/kernel.h>

#include "hooks/hooks.h"

#define OWNER                               \
	{                                   \
		"owner", 0, HFK_ARGUMENT_MM \
	}
#define PROCESS(index)                                 \
	{                                              \
		"process", index, HFK_ARGUMENT_POINTER \
	}
#define QUEUES                                    \
	{                                         \
		"queues", 0, HFK_ARGUMENT_POINTER \
	}

static const struct hfk_hook hooks[] = {
	{ HFK_HOOK_EVENT, "amdgpu_cs_ioctl", "which jobs are the program's, and not the driver's" },
	{ HFK_HOOK_EVENT, "amdgpu_sched_run_job", "when amdgpu takes a job", HFK_HOOK_OPTIONAL },
	{ HFK_HOOK_EVENT, "amdgpu_bo_move", "which buffer moves cross to or from system memory" },
	{ HFK_HOOK_CALL, "amdgpu_bo_move", "how long buffer moves take" },
	{ HFK_HOOK_CALL, "amdgpu_vm_update_range", "how long changed userptr memory takes to map",
	  HFK_HOOK_OPTIONAL | HFK_HOOK_WATCHED_ONLY },
	/* The first of this pair is the name in Linux 6.1. */
	{ HFK_HOOK_CALL, "amdgpu_mn_invalidate_gfx", "submits that wait behind a notifier" },
	{ HFK_HOOK_CALL, "amdgpu_hmm_invalidate_gfx", "submits that wait behind a notifier" },

	/* Its other arguments differ between builds, so its callers tell why it is called. */
	{ HFK_HOOK_CALL, "kfd_process_evict_queues", "when compute queues stop",
	  .arguments = { PROCESS(0) } },
	{ HFK_HOOK_ENTRY, "evict_process_worker", "which stops make room for other buffers" },
	{ HFK_HOOK_CALL, "amdgpu_amdkfd_evict_userptr", "which stops are for registered memory" },
	{ HFK_HOOK_ENTRY, "kfd_process_restore_queues", "when compute queues restart",
	  .arguments = { PROCESS(0) } },
	{ HFK_HOOK_ENTRY, "kgd2kfd_quiesce_mm", "whose queues a notifier stops",
	  .arguments = { OWNER } },
	{ HFK_HOOK_ENTRY, "kgd2kfd_resume_mm", "which eviction a restart ends",
	  .arguments = { OWNER } },
	{ HFK_HOOK_ENTRY, "kgd2kfd_schedule_evict_and_restore_process",
	  "who evicts a compute process's buffers", .arguments = { OWNER } },
	{ HFK_HOOK_ENTRY, "restore_process_worker", "the bytes that a restore moves back" },
	/* A kfd_process is opaque. Its owner makes these calls as it starts, and to map memory. */
	{ HFK_HOOK_ENTRY, "kfd_create_process_device_data", "whose a new compute process is",
	  .arguments = { PROCESS(1) } },
	{ HFK_HOOK_ENTRY, "kfd_bind_process_to_device", "whose a running compute process is",
	  .arguments = { PROCESS(1) } },

	/* User queues came in Linux 6.16. */
	{ HFK_HOOK_ENTRY,
	  "amdgpu_userq_evict",
	  "when user queues stop",
	  HFK_HOOK_OPTIONAL,
	  { QUEUES } },
	{ HFK_HOOK_CALL, "amdgpu_userq_restore_worker", "the restore of user queues",
	  HFK_HOOK_OPTIONAL },
	{ HFK_HOOK_CALL,
	  "amdgpu_userq_ensure_ev_fence",
	  "who waits for user queues",
	  HFK_HOOK_OPTIONAL | HFK_HOOK_WATCHED_ONLY,
	  { QUEUES } },

	/* A kernel without this function, such as Debian's, serves no such faults. */
	{ HFK_HOOK_CALL, "svm_range_restore_pages", "the service of SVM retry faults",
	  HFK_HOOK_OPTIONAL | HFK_HOOK_WORKERS_ONLY },
};

HFK_DEFINE_HOOK_TABLE(amdgpu, hooks, .name = "amdgpu", .system = "amdgpu");
