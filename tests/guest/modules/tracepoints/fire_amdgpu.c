// SPDX-License-Identifier: GPL-2.0
/* Fires each of amdgpu's tracepoints that hfk takes, as it loads. No two values are alike. */
#include "amdgpu.h"
#include "amdgpu_cs.h"
#include "amdgpu_trace.h"

#include "fire.h"

static const char *timeline_name(struct dma_fence *fence)
{
	return "timeline_of_sdma";
}

static const struct dma_fence_ops fence_ops = { .get_timeline_name = timeline_name };
static struct amdgpu_ring ring = { .name = "sdma1.3" };
static struct drm_sched_fence fences = { .finished.ops = &fence_ops };
static struct amdgpu_job job = { .base = { .sched = &ring.sched, .s_fence = &fences } };
static struct amdgpu_bo buffer;

static int fire_job(u64 id, u64 context, u64 seqno, u32 ibs)
{
	job.base.id = id;
	job.num_ibs = ibs;
	fences.finished.context = context;
	fences.finished.seqno = seqno;
	return FIRE(amdgpu_cs_ioctl, &job) ?: FIRE(amdgpu_sched_run_job, &job);
}

static int fire_move(size_t size, u32 from, u32 to)
{
	buffer.tbo.base.size = size;
	return FIRE(amdgpu_bo_move, &buffer, to, from);
}

static int __init fire(void)
{
	int err = fire_job(41, 1207, 93, 3);

	err = err ?: fire_job(0x123456789ab, 0xfedcba98, 0x87654321, 17);
	err = err ?: fire_move(SZ_16M, TTM_PL_TT, TTM_PL_VRAM);
	err = err ?: fire_move(3ULL * SZ_2G, TTM_PL_VRAM, AMDGPU_PL_PREEMPT);
	return err ?: fire_move(SZ_4K, TTM_PL_SYSTEM, -1);
}

static void __exit leave(void)
{
}

module_init(fire);
module_exit(leave);
MODULE_DESCRIPTION("Fires amdgpu's tracepoints, for hfk's tests");
MODULE_LICENSE("GPL");
