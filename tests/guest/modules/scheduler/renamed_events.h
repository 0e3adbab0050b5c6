/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Stands in for the trace header of Linux 6.12's GPU scheduler, and gives it the event names and
 * the fields that are uAPI from Linux 6.17.
 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM gpu_scheduler

#if !defined(HFK_RENAMED_EVENTS_H) || defined(TRACE_HEADER_MULTI_READ)

#include <linux/device.h>
#include <linux/tracepoint.h>

/* clang-format off */
DECLARE_EVENT_CLASS(job_on_ring,
	TP_PROTO(struct drm_sched_job *job, struct drm_sched_entity *queue),
	TP_ARGS(job, queue),
	TP_STRUCT__entry(
		__string(name, job->sched->name)
		__field(u32, job_count)
		__field(int, hw_job_count)
		__string(dev, dev_name(job->sched->dev))
		__field(u64, fence_context)
		__field(u64, fence_seqno)
		__field(u64, client_id)),
	TP_fast_assign(
		const struct drm_sched_fence *fences = job->s_fence;

		__assign_str(dev);
		__assign_str(name);
		__entry->client_id = fences->drm_client_id;
		__entry->fence_context = fences->finished.context;
		__entry->fence_seqno = fences->finished.seqno;
		__entry->hw_job_count = atomic_read(&job->sched->credit_count);
		__entry->job_count = spsc_queue_count(&queue->job_queue);),
	TP_printk("%llu:%llu on %s of %s", __entry->fence_context, __entry->fence_seqno,
		  __get_str(name), __get_str(dev)));

DEFINE_EVENT(job_on_ring, drm_sched_job_queue,
	TP_PROTO(struct drm_sched_job *job, struct drm_sched_entity *queue),
	TP_ARGS(job, queue));

DEFINE_EVENT(job_on_ring, drm_sched_job_run,
	TP_PROTO(struct drm_sched_job *job, struct drm_sched_entity *queue),
	TP_ARGS(job, queue));

TRACE_EVENT(drm_sched_job_done,
	TP_PROTO(struct drm_sched_fence *fences),
	TP_ARGS(fences),
	TP_STRUCT__entry(
		__field(u64, fence_context)
		__field(u64, fence_seqno)),
	TP_fast_assign(
		__entry->fence_context = fences->finished.context;
		__entry->fence_seqno = fences->finished.seqno;),
	TP_printk("%llu:%llu", __entry->fence_context, __entry->fence_seqno));

DECLARE_EVENT_CLASS(job_after_fence,
	TP_PROTO(struct drm_sched_job *job, struct dma_fence *earlier),
	TP_ARGS(job, earlier),
	TP_STRUCT__entry(
		__field(u64, fence_context)
		__field(u64, fence_seqno)
		__field(u64, ctx)
		__field(u64, seqno)),
	TP_fast_assign(
		__entry->ctx = earlier->context;
		__entry->seqno = earlier->seqno;
		__entry->fence_context = job->s_fence->finished.context;
		__entry->fence_seqno = job->s_fence->finished.seqno;),
	TP_printk("%llu:%llu after %llu:%llu", __entry->fence_context, __entry->fence_seqno,
		  __entry->ctx, __entry->seqno));

DEFINE_EVENT(job_after_fence, drm_sched_job_add_dep,
	TP_PROTO(struct drm_sched_job *job, struct dma_fence *earlier),
	TP_ARGS(job, earlier));

DEFINE_EVENT(job_after_fence, drm_sched_job_unschedulable,
	TP_PROTO(struct drm_sched_job *job, struct dma_fence *earlier),
	TP_ARGS(job, earlier));
/* clang-format on */

#endif

#ifndef HFK_RENAMED_EVENTS_H
#define HFK_RENAMED_EVENTS_H

/* What the scheduler's code calls. */
#define trace_drm_run_job trace_drm_sched_job_run
#define trace_drm_sched_process_job trace_drm_sched_job_done

static inline void trace_drm_sched_job(struct drm_sched_job *job, struct drm_sched_entity *queue)
{
	struct dma_fence *earlier;
	unsigned long i;

	trace_drm_sched_job_queue(job, queue);
	xa_for_each(&job->dependencies, i, earlier)
		trace_drm_sched_job_add_dep(job, earlier);
}

/* Unlike the old event, the new one leaves out dependencies that are met. */
static inline void trace_drm_sched_job_wait_dep(struct drm_sched_job *job,
						struct dma_fence *earlier)
{
	if (earlier->context != job->s_fence->finished.context && !dma_fence_is_signaled(earlier))
		trace_drm_sched_job_unschedulable(job, earlier);
}

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE gpu_scheduler_trace
#include <trace/define_trace.h>
