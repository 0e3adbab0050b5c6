/* SPDX-License-Identifier: LGPL-2.1 */
/* The drivers that hfk knows, and what hfkmod and libhfk must agree on about their fences. */
#ifndef HFK_SHARED_DRIVERS_H
#define HFK_SHARED_DRIVERS_H

#include <linux/types.h>
#ifdef __KERNEL__
#include <linux/string.h>
#else
#include <stdbool.h>
#include <string.h>
#endif

/* clang-format off */

/* hfkmod's tables of hooks, in the order in which they attach and HFK_IOC_HOOK lists them. */
#define HFK_FOR_EACH_HOOK_TABLE(X)	\
	X(scheduler)			\
	X(amdgpu)			\
	X(i915)				\
	X(xe)				\
	X(nouveau)			\
	X(mlx5_core)			\
	X(mlx5_ib)			\
	X(uvm)				\
	X(odp)				\
	X(rxe)				\
	X(drm)				\
	X(ttm)				\
	X(amdttm)			\
	X(fuse)				\
	X(nfs)

/* libhfk's handlers of drivers' events. Where several want one event, they get it in this order. */
#define HFK_FOR_EACH_DRIVER_OPS(X)	\
	X(scheduler)			\
	X(rdma)				\
	X(uvm)				\
	X(amdgpu)			\
	X(amdgpu_user_queues)		\
	X(amdgpu_userptr)		\
	X(kfd)				\
	X(nouveau)			\
	X(i915)				\
	X(xe)				\
	X(xe_rebind)

/* libhfk's rules for making jobs of a driver's fences. The first that fits a timeline is taken. */
#define HFK_FOR_EACH_FENCE_RULES(X)	\
	X(display)			\
	X(page_table)			\
	X(panthor)			\
	X(panfrost)			\
	X(ivpu)				\
	X(virtio_gpu)			\
	X(amdgpu_copy)			\
	X(amdgpu)			\
	X(nouveau_copy)			\
	X(nouveau_kernel)		\
	X(nouveau)			\
	X(nouveau_scheduler)

/* The names below are those that a fence's get_driver_name() returns. */

/*
 * Fences that stand for no work of a device: stubs, eviction fences, and Intel's fences for
 * display, preemption and work on the CPU. Intel's jobs bear a PCI address instead.
 */
#define HFK_FOR_EACH_NON_JOB_DRIVER(X)	\
	X("stub")			\
	X("amdgpu_amdkfd_fence")	\
	X("amdgpu_eviction_fence")	\
	X("amdgpu tlb fence")		\
	X("i915")			\
	X("xe")				\
	X("xe_oa")			\
	X("dma-fence")			\
	X("vma unbind fence")		\
	X("i915_ttm_memcpy_work")

/* Hardware fences that are only ever parts of the GPU scheduler's jobs. */
#define HFK_FOR_EACH_SCHEDULED_DRIVER(X)	\
	X("amdgpu")			\
	X("amdxdna")			\
	X("asahi")

/* Fences that a program signals, with no device behind them. */
#define HFK_FOR_EACH_SOFTWARE_DRIVER(X)	\
	X("vgem")			\
	X("sw_sync")

/* clang-format on */

#define HFK_SCHEDULER_DRIVER "drm_sched"
/* xe's schedulers for this work have the names of its queues, so libhfk gives it this one. */
#define HFK_TLB_TIMELINE "tlb-invalidation"

/* A display's fences bear the name of its driver, which may be a GPU's too. */
static inline bool hfk_is_display_timeline(const char *name)
{
	return !strncmp(name, "CRTC:", strlen("CRTC:")) ||
	       !strncmp(name, "CONNECTOR:", strlen("CONNECTOR:"));
}

/* A scheduler that only updates a GPU's page tables, as "msm-vm-bind" does. */
static inline bool hfk_is_page_table_timeline(const char *name)
{
	return strstr(name, "vm-bind") || !strcmp(name, HFK_TLB_TIMELINE);
}

/*
 * For each job, one thread makes the GPU scheduler's "scheduled" fence and then its "finished"
 * fence, which stands for the job. The two have the same seqno.
 */
static inline __u64 hfk_finished_fence_context(__u64 scheduled_context)
{
	return scheduled_context + 1;
}

#endif
