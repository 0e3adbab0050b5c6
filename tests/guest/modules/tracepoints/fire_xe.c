// SPDX-License-Identifier: GPL-2.0
/* Fires each of xe's tracepoints that hfk takes, as it loads. No two values are alike. */
#include "xe_bo.h"
#include "xe_device_types.h"
#include "xe_trace.h"
#include "xe_trace_bo.h"

#include "fire.h"

static struct device pci = { .init_name = "0000:03:00.0" };
static struct xe_device device = { .drm.dev = &pci };
static struct xe_tile tile = { .xe = &device };
static struct xe_gt gt = { .tile = &tile };
static struct xe_guc_exec_queue guc_queue = { .id = 517, .state = ATOMIC_INIT(0x23) };
static struct xe_exec_queue queue = { .gt = &gt, .guc = &guc_queue };
static struct dma_fence fence = { .seqno = 0x87654321 };
static struct xe_vm vm = { .xe = &device, .usm.asid = 0x4321 };
static struct xe_vma vma;
static struct xe_bo buffer = { .size = SZ_64M, .ttm.bdev = &device.ttm };

static int fire_job(struct xe_sched_job *job)
{
	int err;

	job->q = &queue;
	job->fence = &fence;
	job->lrc_seqno = 93;
	job->ptrs[0].batch_addr = 0x7f1234567000;
	queue.flags = EXEC_QUEUE_FLAG_KERNEL | EXEC_QUEUE_FLAG_VM;
	err = FIRE(xe_sched_job_exec, job);
	queue.flags = EXEC_QUEUE_FLAG_HIGH_PRIORITY;
	fence.error = -EOPNOTSUPP;
	return err ?: FIRE(xe_sched_job_set_error, job);
}

static int __init fire(void)
{
	struct xe_sched_job *job = kzalloc(struct_size(job, ptrs, 1), GFP_KERNEL);
	int err = job ? fire_job(job) : -ENOMEM;

	/* What lib/model/drivers/xe.c takes a job's flags to mean. */
	BUILD_BUG_ON(EXEC_QUEUE_FLAG_KERNEL != 0x1 || EXEC_QUEUE_FLAG_VM != 0x4);
	kfree(job);
	vma.gpuva.vm = &vm.gpuvm;
	vma.gpuva.va.addr = 0x1a0000;
	vma.gpuva.va.range = SZ_16M;
	vma.gpuva.gem.offset = 0x7f89abcde000;
	err = err ?: FIRE(xe_vma_userptr_invalidate, &vma);
	err = err ?: FIRE(xe_bo_move, &buffer, XE_PL_VRAM0, XE_PL_TT, false);
	err = err ?: FIRE(xe_vm_rebind_worker_enter, &vm);
	return err ?: FIRE(xe_vm_rebind_worker_exit, &vm);
}

static void __exit leave(void)
{
}

module_init(fire);
module_exit(leave);
MODULE_DESCRIPTION("Fires xe's tracepoints, for hfk's tests");
MODULE_LICENSE("GPL");
