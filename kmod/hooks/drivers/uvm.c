// SPDX-License-Identifier: GPL-2.0
/* NVIDIA's unified memory. Where rows share a purpose, the first has the newest name. */
#include <linux/kernel.h>

#include "hooks/hooks.h"

#define SERVICE(function, purpose, flags)                                         \
	{                                                                         \
		HFK_HOOK_CALL, function, purpose, HFK_HOOK_WORKERS_ONLY | (flags) \
	}

#define KERNEL_FAULTS "the faults of GPU kernels"
#define COPY_FAULTS "the faults of copy engines"
#define MOVES "which paging only follows access counters"

static const struct hfk_hook hooks[] = {
	/*
	 * Managed memory takes no host fault, but the service first retains its address space.
	 * This hook attaches first, so that no service is seen without its owner.
	 */
	SERVICE("uvm_va_space_mm_retain", "whose memory a GPU faults in", HFK_HOOK_RETURNS_MM),
	SERVICE("uvm_va_block_evict_chunks", "when a full GPU evicts memory", 0),
	SERVICE("uvm_parent_gpu_service_replayable_faults", KERNEL_FAULTS, 0),
	SERVICE("uvm_gpu_service_replayable_faults", KERNEL_FAULTS, 0),
	SERVICE("uvm_parent_gpu_service_non_replayable_fault_buffer", COPY_FAULTS, 0),
	SERVICE("uvm_gpu_service_non_replayable_fault_buffer", COPY_FAULTS, 0),
	SERVICE("uvm_service_access_counters", MOVES, HFK_HOOK_OPTIONAL),
	SERVICE("uvm_parent_gpu_service_access_counters", MOVES, HFK_HOOK_OPTIONAL),
	SERVICE("uvm_gpu_service_access_counters", MOVES, HFK_HOOK_OPTIONAL),
};

HFK_DEFINE_HOOK_TABLE(uvm, hooks, .name = "nvidia_uvm");
