// SPDX-License-Identifier: GPL-2.0
/* Jobs that bypass the scheduler: one fence each, which may signal lazily. */
#include <linux/hrtimer.h>
#include <linux/slab.h>

#include "driver.h"

struct direct_job {
	struct dma_fence fence; /* first, since dma_fence_free() frees the job */
	spinlock_t lock; /* the fence's */
	struct hrtimer timer;
	ktime_t end;
};

static atomic_t armed_timers;
static DECLARE_WAIT_QUEUE_HEAD(timer_fired);

static struct direct_job *job_of(struct dma_fence *fence)
{
	return container_of(fence, struct direct_job, fence);
}

static enum hrtimer_restart interrupt(struct hrtimer *timer)
{
	struct direct_job *job = container_of(timer, struct direct_job, timer);

	dma_fence_signal(&job->fence);
	dma_fence_put(&job->fence);
	if (atomic_dec_and_test(&armed_timers))
		wake_up(&timer_fired);
	return HRTIMER_NORESTART;
}

static bool arm_interrupt(struct dma_fence *fence)
{
	struct direct_job *job = job_of(dma_fence_get(fence));

	atomic_inc(&armed_timers);
	hrtimer_start(&job->timer, job->end, HRTIMER_MODE_ABS_PINNED);
	return true;
}

static bool has_ended(struct dma_fence *fence)
{
	return ktime_after(ktime_get(), job_of(fence)->end);
}

static const char *timeline_name(struct dma_fence *fence)
{
	return "copy";
}

static const struct dma_fence_ops prompt_ops = {
	.get_driver_name = timergpu_driver_name,
	.get_timeline_name = timeline_name,
};

static const struct dma_fence_ops lazy_ops = {
	.get_driver_name = timergpu_driver_name,
	.get_timeline_name = timeline_name,
	.enable_signaling = arm_interrupt,
	.signaled = has_ended,
};

struct dma_fence *timergpu_start_direct(const struct timergpu_submit *submit)
{
	struct direct_job *job = kzalloc(sizeof(*job), GFP_KERNEL);
	bool lazy = submit->route == TIMERGPU_LAZY;

	if (!job)
		return ERR_PTR(-ENOMEM);
	spin_lock_init(&job->lock);
	dma_fence_init(&job->fence, lazy ? &lazy_ops : &prompt_ops, &job->lock,
		       dma_fence_context_alloc(1), 1);
	hrtimer_setup(&job->timer, interrupt, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_PINNED);
	job->end = ktime_add_ns(ktime_get(), submit->duration_ns);
	if (!lazy)
		arm_interrupt(&job->fence);
	return &job->fence;
}

void timergpu_drain_direct(void)
{
	wait_event(timer_fired, !atomic_read(&armed_timers));
}
