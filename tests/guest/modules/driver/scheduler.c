// SPDX-License-Identifier: GPL-2.0
/* The calls of the GPU scheduler, which differ between kernels. */
#include "driver.h"

#ifndef SCHEDULER_LACKS_ARM

int timergpu_init_scheduler(struct drm_gpu_scheduler *scheduler, const char *name,
			    struct device *device)
{
	const struct drm_sched_init_args args = {
		.ops = &timergpu_job_ops,
#ifdef SCHEDULER_HAS_CREDITS
		.num_rqs = DRM_SCHED_PRIORITY_COUNT,
#endif
		.credit_limit = JOBS_ON_A_RING,
		.timeout = MAX_SCHEDULE_TIMEOUT,
		.name = name,
		.dev = device,
	};

	return drm_sched_init(scheduler, &args);
}

int timergpu_init_base(struct job *job, struct drm_sched_entity *entity)
{
#ifdef SCHEDULER_HAS_CREDITS
	return drm_sched_job_init(&job->base, entity, 1, job->client, 0);
#else
	return drm_sched_job_init(&job->base, entity, job->client);
#endif
}

int timergpu_depend_on(struct job *job, struct dma_fence *fence)
{
	return drm_sched_job_add_dependency(&job->base, fence);
}

int timergpu_depend_on_parts(struct job *job, struct dma_fence *whole)
{
	struct dma_fence_unwrap cursor;
	struct dma_fence *fence;
	int err = 0;

	dma_fence_unwrap_for_each(fence, &cursor, whole)
		err = err ?: timergpu_depend_on(job, dma_fence_get(fence));
	return err;
}

int timergpu_arm_base(struct job *job)
{
	drm_sched_job_arm(&job->base);
	return 0;
}

void timergpu_push_base(struct job *job)
{
	drm_sched_entity_push_job(&job->base);
}

void timergpu_clean_base(struct job *job)
{
	drm_sched_job_cleanup(&job->base);
}

#else

int timergpu_init_scheduler(struct drm_gpu_scheduler *scheduler, const char *name,
			    struct device *device)
{
	return drm_sched_init(scheduler, &timergpu_job_ops, JOBS_ON_A_RING, 0, MAX_SCHEDULE_TIMEOUT,
			      name);
}

int timergpu_init_base(struct job *job, struct drm_sched_entity *entity)
{
	job->base.entity = entity;
	xa_init_flags(&job->dependencies, XA_FLAGS_ALLOC);
	return 0;
}

int timergpu_depend_on(struct job *job, struct dma_fence *fence)
{
	u32 index;
	int err = xa_alloc(&job->dependencies, &index, fence, xa_limit_32b, GFP_KERNEL);

	if (err)
		dma_fence_put(fence);
	return err;
}

int timergpu_depend_on_parts(struct job *job, struct dma_fence *whole)
{
	struct dma_fence *link;
	int err = 0;

	dma_fence_chain_for_each(link, whole)
	{
		struct dma_fence_chain *chain = to_dma_fence_chain(link);

		err = err ?: timergpu_depend_on(job, dma_fence_get(chain ? chain->fence : link));
	}
	return err;
}

struct dma_fence *timergpu_next_dependency(struct drm_sched_job *base,
					   struct drm_sched_entity *entity)
{
	struct job *job = container_of(base, struct job, base);
	unsigned long index = 0;

	if (!xa_find(&job->dependencies, &index, ULONG_MAX, XA_PRESENT))
		return NULL;
	return xa_erase(&job->dependencies, index);
}

int timergpu_arm_base(struct job *job)
{
	return drm_sched_job_init(&job->base, job->base.entity, job->client);
}

void timergpu_push_base(struct job *job)
{
	drm_sched_entity_push_job(&job->base, job->base.entity);
}

void timergpu_clean_base(struct job *job)
{
	struct dma_fence *fence;

	while ((fence = timergpu_next_dependency(&job->base, NULL)))
		dma_fence_put(fence);
	if (job->base.s_fence)
		drm_sched_job_cleanup(&job->base);
}

#endif
