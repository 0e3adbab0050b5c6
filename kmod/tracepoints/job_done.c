// SPDX-License-Identifier: GPL-2.0
/*
 * hfk_job_done: the signal of each fence that stands for work, with the time since its submit.
 * A fence is followed by its address, since virtio-gpu numbers it only at the submit.
 */
#include <linux/dma-fence-array.h>
#include <linux/dma-fence-chain.h>
#include <linux/vmalloc.h>
#include <trace/events/dma_fence.h>

#include "compat/fences.h"
#include "probe/task_storage.h"
#include "shared/drivers.h"
#include "tracepoints/hfk_trace.h"

#define BUCKET_BITS 10
#define WAYS 8

/* A search reads one cache line. A fence's events never overlap, so CPUs race only for a way. */
struct bucket {
	const struct dma_fence *fences[WAYS];
	struct hfk_traced_job jobs[WAYS];
} ____cacheline_aligned;

static struct bucket *buckets __read_mostly;
/* The key of the finished fence that each thread makes next. */
static struct hfk_task_storage *expected_fences __read_mostly;

#define NAME(driver) driver,

/* clang-format off */
static const char *const drivers_without_jobs[] = {
	HFK_FOR_EACH_NON_JOB_DRIVER(NAME)
	HFK_FOR_EACH_SCHEDULED_DRIVER(NAME)
};

/* clang-format on */

/* Their fences have the operations of lazy fences, but a program signals them, and never late. */
static const char *const software_drivers[] = { HFK_FOR_EACH_SOFTWARE_DRIVER(NAME) };

static struct bucket *bucket_of(const struct dma_fence *fence)
{
	return &buckets[hash_ptr(fence, BUCKET_BITS)];
}

static struct hfk_traced_job *find(const struct dma_fence *fence)
{
	struct bucket *bucket = bucket_of(fence);
	unsigned int way = WAYS;

	while (way--)
		if (READ_ONCE(bucket->fences[way]) == fence)
			return &bucket->jobs[way];
	return NULL;
}

static struct hfk_traced_job *add(const struct dma_fence *fence)
{
	struct bucket *bucket = bucket_of(fence);
	unsigned int way = WAYS;

	while (way--)
		if (!READ_ONCE(bucket->fences[way]) && !cmpxchg(&bucket->fences[way], NULL, fence))
			return &bucket->jobs[way];
	atomic_inc(&hfk_event_job_done.set.misses);
	return NULL;
}

static void forget(const struct dma_fence *fence, const struct hfk_traced_job *job)
{
	struct bucket *bucket = bucket_of(fence);

	if (!job)
		return;
	/* Pairs with the cmpxchg in add(). */
	smp_store_release(&bucket->fences[job - bucket->jobs], NULL);
}

static u64 fence_key(u64 context, u64 seqno)
{
	return hfk_key_add(hfk_key_add(1, context), seqno);
}

/* Any other fence of the GPU scheduler is a "scheduled" one, and tells which to expect next. */
static bool is_finished_fence(const struct dma_fence *fence)
{
	u64 finished_context = hfk_finished_fence_context(fence->context);

	if (hfk_task_storage_take(expected_fences) == fence_key(fence->context, fence->seqno))
		return true;
	if (!hfk_task_storage_add(expected_fences, fence_key(finished_context, fence->seqno)))
		atomic_inc(&hfk_event_job_done.set.misses);
	return false;
}

/* Both of Intel's drivers bear a PCI address. Only i915 names a client, as in "Xorg[937]". */
static bool is_xe_hardware(const char *driver, const char *timeline)
{
	return strnlen(driver, 5) == 5 && driver[4] == ':' && !strchr(timeline, '[');
}

static bool is_job(struct dma_fence *fence, const char *driver, const char *timeline)
{
	if (dma_fence_is_array(fence) || to_dma_fence_chain(fence) ||
	    hfk_is_display_timeline(timeline))
		return false;
	if (!strcmp(driver, HFK_SCHEDULER_DRIVER))
		return is_finished_fence(fence);
	/* A scheduler's thread makes the hardware's fence for a job that is counted already. */
	return !hfk_in_worker() && !is_xe_hardware(driver, timeline) &&
	       match_string(drivers_without_jobs, ARRAY_SIZE(drivers_without_jobs), driver) < 0;
}

static void copy_name(char *to, const char *from, size_t size)
{
	strscpy_pad(to, from, size);
	hfk_make_printable(to);
}

static void submit(struct hfk_traced_job *job)
{
	job->tgid = current->tgid;
	job->tid = current->pid;
	job->ioctl = hfk_current_ioctl();
	copy_name(job->comm, current->comm, sizeof(job->comm));
	job->submit = hfk_now();
}

/* The names are read only here: later they may be freed. */
static void on_init(void *data, struct dma_fence *fence)
{
	const char *driver, *timeline;
	struct hfk_traced_job *job;

	/* A driver may free a fence that it never used, with no event. */
	forget(fence, find(fence));
	/* An old i915's slab constructor makes fences of context 0, whose names crash if read. */
	if (!fence->context || !in_task())
		return;
	driver = fence->ops->get_driver_name(fence) ?: "";
	timeline = hfk_timeline_name(fence, driver);
	job = is_job(fence, driver, timeline) ? add(fence) : NULL;
	if (!job)
		return;
	copy_name(job->driver, driver, sizeof(job->driver));
	copy_name(job->timeline, timeline, sizeof(job->timeline));
	job->lazy = fence->ops->signaled && fence->ops->enable_signaling &&
		    match_string(software_drivers, ARRAY_SIZE(software_drivers), driver) < 0;
	job->enabled = false;
	submit(job);
}

static void on_emit(void *data, struct dma_fence *fence)
{
	struct hfk_traced_job *job = find(fence);

	if (job && in_task())
		submit(job);
}

static void on_enable_signal(void *data, struct dma_fence *fence)
{
	struct hfk_traced_job *job = find(fence);

	if (!job)
		return;
	job->enabled = true;
	job->enabler = in_task() ? current->pid : 0;
}

/* A thread that enables a lazy fence and then signals it itself has found it done already. */
static bool is_late(const struct hfk_traced_job *job)
{
	return job->lazy && (!job->enabled || (in_task() && job->enabler == current->pid));
}

static void on_signaled(void *data, struct dma_fence *fence)
{
	const struct hfk_traced_job *job = find(fence);

	if (!job)
		return;
	trace_hfk_job_done(job, fence, max(hfk_now(), job->submit) - job->submit, is_late(job),
			   hfk_event_take_misses(&hfk_event_job_done));
	forget(fence, job);
}

static void on_destroy(void *data, struct dma_fence *fence)
{
	forget(fence, find(fence));
}

static void release(void)
{
	vfree(buckets);
	hfk_task_storage_free(expected_fences);
}

static int prepare(void)
{
	buckets = vzalloc(sizeof(*buckets) << BUCKET_BITS);
	expected_fences = hfk_task_storage_new();
	if (buckets && expected_fences)
		return 0;
	release();
	return -ENOMEM;
}

/* The init attaches last, so that no fence enters the table and leaves unseen. */
static struct hfk_probe probes[] = {
	HFK_TRACEPOINT(dma_fence_destroy, on_destroy),
	HFK_TRACEPOINT(dma_fence_signaled, on_signaled),
	HFK_TRACEPOINT(dma_fence_enable_signal, on_enable_signal),
	HFK_TRACEPOINT(dma_fence_emit, on_emit),
	HFK_TRACEPOINT(dma_fence_init, on_init),
};

struct hfk_event_producer hfk_event_job_done = {
	.set.log_name = "hfk_job_done",
	HFK_PROBES(probes),
	.set.prepare = prepare,
	.set.release = release,
};
