// SPDX-License-Identifier: GPL-2.0
/* Jobs on the kernel's GPU scheduler, from the submit until their truth is read. */
#include <linux/slab.h>
#include <drm/drm_syncobj.h>

#include "driver.h"

static DECLARE_WAIT_QUEUE_HEAD(job_freed);

static void release_job(struct kref *references)
{
	kfree(container_of(references, struct job, references));
}

static void put_job(struct job *job)
{
	kref_put(&job->references, release_job);
}

static void free_job(struct drm_sched_job *base)
{
	struct job *job = container_of(base, struct job, base);
	struct client *client = job->client;

	timergpu_clean_base(job);
	dma_fence_put(job->hardware_fence);
	put_job(job);
	if (atomic_dec_and_test(&client->jobs_in_flight))
		wake_up_all(&job_freed);
}

/* The rings have no time limit, so there is no timedout_job. */
const struct drm_sched_backend_ops timergpu_job_ops = {
#ifdef SCHEDULER_LACKS_ARM
	.dependency = timergpu_next_dependency,
#endif
	.run_job = timergpu_run_job,
	.free_job = free_job,
};

/* amdgpu takes a point of a timeline apart into its fences, and most drivers leave it whole. */
static int add_dependency(struct job *job, struct drm_file *file, const struct timergpu_sync *sync)
{
	struct dma_fence *whole;
	int err;

	if (!sync->syncobj)
		return 0;
	err = drm_syncobj_find_fence(file, sync->syncobj, sync->point, 0, &whole);
	if (err)
		return err;
	if (sync->whole)
		return timergpu_depend_on(job, whole);
	err = timergpu_depend_on_parts(job, whole);
	dma_fence_put(whole);
	return err;
}

static int prepare_job(struct job *job, struct drm_file *file, struct timergpu_submit *submit)
{
	struct client *client = job->client;
	int i, err;

	job->transfer.region = xa_load(&client->demand_regions, submit->region);
	if (submit->region && !job->transfer.region)
		return -ENOENT;
	err = timergpu_init_base(job, &client->entities[submit->route - TIMERGPU_DMA]);
	if (err)
		return err;
	for (i = 0; i < TIMERGPU_DEPENDENCIES && !err; i++)
		err = add_dependency(job, file, &submit->after[i]);
	if (!err)
		err = xa_alloc(&client->jobs, &submit->job, job, xa_limit_32b, GFP_KERNEL);
	if (!err) {
		err = timergpu_arm_base(job);
		if (err)
			xa_erase(&client->jobs, submit->job);
	}
	if (err)
		timergpu_clean_base(job);
	return err;
}

static struct dma_fence *push_job(struct job *job)
{
	struct client *client = job->client;
	struct dma_fence *finished;

	kref_get(&job->references);
	atomic_inc(&client->jobs_in_flight);
	finished = dma_fence_get(&job->base.s_fence->finished);
	job->truth.context = finished->context;
	job->truth.seqno = finished->seqno;
	job->truth.submit_ns = ktime_get_ns();
	timergpu_push_base(job);
	return finished;
}

/* Returns the finished fence. */
struct dma_fence *timergpu_queue_job(struct drm_file *file, struct timergpu_submit *submit,
				     const struct timergpu_job_truth *so_far)
{
	struct job *job = kzalloc(sizeof(*job), GFP_KERNEL);
	struct client *client = file->driver_priv;
	struct dma_fence *finished;
	int err;

	if (!job)
		return ERR_PTR(-ENOMEM);
	kref_init(&job->references);
	job->client = client;
	job->truth = *so_far;
	job->remaining_ns = submit->duration_ns;
	mutex_lock(&client->submit_lock);
	err = prepare_job(job, file, submit);
	finished = err ? ERR_PTR(err) : push_job(job);
	mutex_unlock(&client->submit_lock);
	if (err)
		put_job(job);
	return finished;
}

int timergpu_job_truth_ioctl(struct drm_device *device, void *data, struct drm_file *file)
{
	struct client *client = file->driver_priv;
	struct timergpu_job_truth *truth = data;
	u32 id = truth->job;
	struct job *job;

	mutex_lock(&client->submit_lock);
	job = xa_load(&client->jobs, id);
	if (job) {
		spin_lock_irq(&timergpu_lock);
		*truth = job->truth;
		spin_unlock_irq(&timergpu_lock);
		truth->job = id;
		if (truth->done_ns)
			put_job(xa_erase(&client->jobs, id));
	}
	mutex_unlock(&client->submit_lock);
	return job ? 0 : -ENOENT;
}

int timergpu_open_jobs(struct client *client)
{
	int i, err;

	mutex_init(&client->submit_lock);
	xa_init_flags(&client->jobs, XA_FLAGS_ALLOC1);
	for (i = 0; i < RINGS; i++) {
		struct drm_gpu_scheduler *scheduler = timergpu_scheduler(i);

		err = drm_sched_entity_init(&client->entities[i], DRM_SCHED_PRIORITY_NORMAL,
					    &scheduler, 1, NULL);
		if (err) {
			while (i--)
				drm_sched_entity_fini(&client->entities[i]);
			return err;
		}
	}
	return 0;
}

/* Jobs that are still queued are killed. Those on a ring run to their end. */
void timergpu_close_jobs(struct client *client)
{
	unsigned long id;
	struct job *job;
	int i;

	for (i = 0; i < RINGS; i++)
		drm_sched_entity_fini(&client->entities[i]);
	wait_event(job_freed, !atomic_read(&client->jobs_in_flight));
	xa_for_each(&client->jobs, id, job)
		put_job(job);
	xa_destroy(&client->jobs);
}
