// SPDX-License-Identifier: GPL-2.0
/* Two of amdgpu's rings, on the real GPU scheduler. A job sleeps for its time, in its turn. */
#include <linux/delay.h>
#include <linux/slab.h>
#include <linux/version.h>

#include "amdgpu.h"
#define CREATE_TRACE_POINTS
#include "events.h"

#define HAS_CREDITS (LINUX_VERSION_PATCHLEVEL >= 12)

struct engine {
	struct drm_gpu_scheduler scheduler;
	struct workqueue_struct *queue;
	u64 context, seqno;
};

static struct engine engines[ENGINES];
static DEFINE_SPINLOCK(fence_lock);

static const char *driver_name(struct dma_fence *fence)
{
	return "amdgpu";
}

static const char *ring_name(struct dma_fence *fence)
{
	WARN_ONCE(true, "the amdgpu of Linux 5.15 crashes if a new fence is asked this");
	return fence->context == engines[GFX].context ? "gfx_0.0.0" : "sdma0";
}

static struct dma_fence *emit_fence(struct engine *engine)
{
	static const struct dma_fence_ops ops = { .get_driver_name = driver_name,
						  .get_timeline_name = ring_name };
	struct dma_fence *fence = kzalloc(sizeof(*fence), GFP_KERNEL | __GFP_NOFAIL);

	dma_fence_init(fence, &ops, &fence_lock, engine->context, ++engine->seqno);
	return fence;
}

static void execute(struct work_struct *work)
{
	struct job *job = container_of(work, struct job, work);
	struct dma_fence *fence = job->hardware;

	if (job->ms)
		msleep(job->ms);
	if (job->done_ns)
		*job->done_ns = ktime_get_ns();
	dma_fence_signal(fence);
	dma_fence_put(fence);
}

static struct dma_fence *run_job(struct drm_sched_job *base)
{
	struct engine *engine = container_of(base->sched, struct engine, scheduler);
	struct job *job = container_of(base, struct job, base);
	struct dma_fence *fence;

	trace_amdgpu_sched_run_job(&base->s_fence->finished);
	/* Flushing the job's address space takes a fence of its own. */
	if (engine == &engines[GFX]) {
		fence = emit_fence(engine);
		dma_fence_signal(fence);
		dma_fence_put(fence);
	}
	fence = emit_fence(engine);
	job->hardware = dma_fence_get(fence);
	INIT_WORK(&job->work, execute);
	queue_work(engine->queue, &job->work);
	return fence;
}

static void free_job(struct drm_sched_job *base)
{
	drm_sched_job_cleanup(base);
	kfree(container_of(base, struct job, base));
}

struct job *new_job(struct client *client, enum engine_id engine, unsigned int ms)
{
	struct job *job = kzalloc(sizeof(*job), GFP_KERNEL | __GFP_NOFAIL);

#if HAS_CREDITS
	WARN_ON(drm_sched_job_init(&job->base, &client->entities[engine], 1, client, 0));
#else
	WARN_ON(drm_sched_job_init(&job->base, &client->entities[engine], client));
#endif
	job->ms = ms;
	drm_sched_job_arm(&job->base);
	return job;
}

struct dma_fence *push_job(struct job *job)
{
	struct dma_fence *finished = dma_fence_get(&job->base.s_fence->finished);

	drm_sched_entity_push_job(&job->base);
	return finished;
}

static void leave_first_engines(struct client *client, int count)
{
	while (count--)
		drm_sched_entity_destroy(&client->entities[count]);
}

int join_engines(struct client *client)
{
	int i, err;

	for (i = 0; i < ENGINES; i++) {
		struct drm_gpu_scheduler *scheduler = &engines[i].scheduler;

		err = drm_sched_entity_init(&client->entities[i], DRM_SCHED_PRIORITY_NORMAL,
					    &scheduler, 1, NULL);
		if (err) {
			leave_first_engines(client, i);
			return err;
		}
	}
	return 0;
}

void leave_engines(struct client *client)
{
	leave_first_engines(client, ENGINES);
}

static int start_engine(struct engine *engine, const char *name, struct device *device)
{
	static const struct drm_sched_backend_ops ops = { .run_job = run_job,
							  .free_job = free_job };
	const struct drm_sched_init_args args = {
		.ops = &ops,
#if HAS_CREDITS
		.num_rqs = DRM_SCHED_PRIORITY_COUNT,
#endif
		.credit_limit = 2,
		.timeout = MAX_SCHEDULE_TIMEOUT,
		.name = name,
		.dev = device,
	};
	int err;

	engine->context = dma_fence_context_alloc(1);
	engine->queue = alloc_ordered_workqueue("%s-engine", 0, name);
	if (!engine->queue)
		return -ENOMEM;
	err = drm_sched_init(&engine->scheduler, &args);
	if (err)
		destroy_workqueue(engine->queue);
	return err;
}

static void stop_engine(struct engine *engine)
{
	destroy_workqueue(engine->queue);
	drm_sched_fini(&engine->scheduler);
}

int start_engines(struct device *device)
{
	int err = start_engine(&engines[GFX], "gfx_0.0.0", device);

	if (err)
		return err;
	err = start_engine(&engines[SDMA], "sdma0", device);
	if (err)
		stop_engine(&engines[GFX]);
	return err;
}

void stop_engines(void)
{
	stop_engine(&engines[SDMA]);
	stop_engine(&engines[GFX]);
	/* Fences are freed after a grace period. */
	rcu_barrier();
}
