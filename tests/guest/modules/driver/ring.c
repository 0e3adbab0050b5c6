// SPDX-License-Identifier: GPL-2.0
/* The hardware: two rings, each of which works through its jobs in order, with a timer. */
#include <linux/hrtimer.h>
#include <linux/slab.h>

#include "driver.h"

struct ring {
	struct drm_gpu_scheduler scheduler;
	struct hrtimer timer;
	spinlock_t fence_lock; /* of its hardware fences */
	u64 context, seqno;
	/* Under timergpu_lock. */
	struct list_head jobs;
	u64 end_ns; /* of the first job, while that makes progress; else 0 */
};

static const char *const ring_names[RINGS] = { "dma", "gfx" };
static struct ring rings[RINGS];

static struct ring *ring_of(const struct job *job)
{
	return container_of(job->base.sched, struct ring, scheduler);
}

static struct job *first_job(struct ring *ring)
{
	return list_first_entry_or_null(&ring->jobs, struct job, on_ring);
}

static void interrupt_at(struct ring *ring, u64 time)
{
	ring->end_ns = time;
	hrtimer_start(&ring->timer, ns_to_ktime(time), HRTIMER_MODE_ABS);
}

static void end_faults(struct transfer *transfer);

static void hold_job(struct ring *ring, struct job *job, u64 now)
{
	if (job->paused_since)
		return;
	job->paused_since = now;
	job->truth.pauses++;
	if (ring->end_ns)
		job->remaining_ns = ring->end_ns - min(now, ring->end_ns);
	ring->end_ns = 0;
}

/* Starts, stops or continues the first job, as its state and its client's now demand. */
static void update_ring(struct ring *ring)
{
	struct job *job = first_job(ring);
	u64 now = ktime_get_ns();

	if (!job || job->faulting)
		return;
	if (job->client->paused_since) {
		hold_job(ring, job, now);
		return;
	}
	if (job->paused_since)
		job->truth.paused_ns += now - job->paused_since;
	job->paused_since = 0;
	if (ring->end_ns)
		return;
	job->faulting = job->transfer.region && timergpu_start_transfer(&job->transfer, end_faults);
	if (!job->faulting)
		interrupt_at(ring, now + job->remaining_ns);
}

void timergpu_update_rings(void)
{
	int i;

	for (i = 0; i < RINGS; i++)
		update_ring(&rings[i]);
}

static void end_faults(struct transfer *transfer)
{
	struct job *job = container_of(transfer, struct job, transfer);

	spin_lock_irq(&timergpu_lock);
	job->truth.fault_ns = transfer->fault_ns;
	job->truth.faults = transfer->faults;
	job->faulting = false;
	transfer->region = NULL;
	update_ring(ring_of(job));
	spin_unlock_irq(&timergpu_lock);
}

int timergpu_finish_ioctl(struct drm_device *device, void *data, struct drm_file *file)
{
	struct ring *ring;

	spin_lock_irq(&timergpu_lock);
	for (ring = rings; ring < rings + RINGS; ring++) {
		if (ring->end_ns && first_job(ring)->client == file->driver_priv)
			interrupt_at(ring, ktime_get_ns());
	}
	spin_unlock_irq(&timergpu_lock);
	return 0;
}

/* A pause leaves the timer armed, so it may fire for nothing. */
static enum hrtimer_restart interrupt(struct hrtimer *timer)
{
	struct ring *ring = container_of(timer, struct ring, timer);
	struct dma_fence *fence = NULL;
	unsigned long flags;

	spin_lock_irqsave(&timergpu_lock, flags);
	if (ring->end_ns && ring->end_ns <= ktime_get_ns()) {
		struct job *job = first_job(ring);

		list_del(&job->on_ring);
		ring->end_ns = 0;
		update_ring(ring);
		fence = dma_fence_get(job->hardware_fence);
		job->truth.done_ns = ktime_get_ns();
	}
	spin_unlock_irqrestore(&timergpu_lock, flags);
	if (fence)
		dma_fence_signal(fence);
	dma_fence_put(fence);
	return HRTIMER_NORESTART;
}

/* Not the scheduler's name, so that a test can tell where a ring's name came from. */
static const char *timeline_name(struct dma_fence *fence)
{
	return "engine";
}

static const struct dma_fence_ops fence_ops = {
	.get_driver_name = timergpu_driver_name,
	.get_timeline_name = timeline_name,
};

struct dma_fence *timergpu_run_job(struct drm_sched_job *base)
{
	struct job *job = container_of(base, struct job, base);
	struct ring *ring = ring_of(job);
	u64 now = ktime_get_ns();
	struct dma_fence *fence = kzalloc(sizeof(*fence), GFP_KERNEL);

	if (!fence)
		return ERR_PTR(-ENOMEM);
	dma_fence_init(fence, &fence_ops, &ring->fence_lock, ring->context, ++ring->seqno);
	job->hardware_fence = dma_fence_get(fence);

	spin_lock_irq(&timergpu_lock);
	job->truth.run_ns = now;
	list_add_tail(&job->on_ring, &ring->jobs);
	update_ring(ring);
	spin_unlock_irq(&timergpu_lock);
	return fence;
}

struct drm_gpu_scheduler *timergpu_scheduler(unsigned int index)
{
	return &rings[index].scheduler;
}

static int start_ring(struct ring *ring, const char *name, struct device *device)
{
	INIT_LIST_HEAD(&ring->jobs);
	spin_lock_init(&ring->fence_lock);
	ring->context = dma_fence_context_alloc(1);
	hrtimer_setup(&ring->timer, interrupt, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
	return timergpu_init_scheduler(&ring->scheduler, name, device);
}

static void stop_first_rings(int count)
{
	while (count--) {
		hrtimer_cancel(&rings[count].timer);
		drm_sched_fini(&rings[count].scheduler);
	}
}

int timergpu_start_rings(struct device *device)
{
	int i, err;

	for (i = 0; i < RINGS; i++) {
		err = start_ring(&rings[i], ring_names[i], device);
		if (err) {
			stop_first_rings(i);
			return err;
		}
	}
	return 0;
}

void timergpu_stop_rings(void)
{
	stop_first_rings(RINGS);
}
