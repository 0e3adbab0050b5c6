// SPDX-License-Identifier: LGPL-2.1
/* Follows each fence from its init to its signal, and decides whether it is a job. */
#include <stdlib.h>

#include "model/drivers/driver_events.h"
#include "model/drivers/scheduler.h"
#include "model/fences.h"
#include "model/jobs.h"

int hfk_fences_end_job(struct hfk_model *model, struct hfk_job *job, u64 time)
{
	hfk_scheduler_forget(&model->scheduler, job);
	hfk_map_remove(&model->jobs, job->fence_id);
	TAILQ_REMOVE(&model->live, job, link);
	return hfk_job_end(model, job, time);
}

static void describe(struct hfk_job *job, const struct hfk_fence_event *fence)
{
	job->context = fence->context;
	job->seqno = fence->seqno;
	job->ioctl = fence->ioctl;
	job->own = fence->flags & HFK_FENCE_UNASKED;
}

static int new_job(struct hfk_model *model, struct hfk_engine *engine,
		   const struct hfk_event *event, struct hfk_thread *thread)
{
	struct hfk_job *job = hfk_zalloc(sizeof(*job));

	if (!job || hfk_map_put(&model->jobs, event->fence.id, job)) {
		free(job);
		return -1;
	}
	TAILQ_INSERT_TAIL(&model->live, job, link);
	describe(job, &event->fence);
	job->fence_id = event->fence.id;
	job->engine = engine;
	job->init = event->time;
	job->lazy = event->fence.flags & HFK_FENCE_LAZY && !engine->rules->software;
	if (engine->rules->is_scheduler && model->scheduler.has_events)
		return hfk_scheduler_adopt(&model->scheduler, job);
	return engine->rules->submits_at_emit ? 0 : hfk_job_submit(model, job, event, thread);
}

int hfk_fences_begin_job(struct hfk_model *model, struct hfk_engine *engine,
			 const struct hfk_event *event, struct hfk_thread *thread)
{
	struct hfk_job *evicted = hfk_map_get(&model->jobs, event->fence.id);

	if (!evicted && model->jobs.count == HFK_MAX_LIVE_JOBS) {
		model->dropped_jobs++;
		evicted = TAILQ_FIRST(&model->live);
	}
	if (evicted && hfk_fences_end_job(model, evicted, event->time))
		return -1;
	return new_job(model, engine, event, thread);
}

static int on_init(struct hfk_model *model, const struct hfk_event *event,
		   struct hfk_thread *thread)
{
	struct hfk_engine *engine;
	int is_job = 0, taken = hfk_drivers_sort_fence(model, event, &engine);

	if (taken)
		return taken < 0 ? -1 :
				   hfk_recent_put(&model->other_fences, event->fence.id, model);
	if (!engine && hfk_model_find_engine(model, event->fence.timeline, "", &engine))
		return -1;
	if (engine)
		is_job = hfk_scheduler_sort_fence(&model->scheduler, engine, event);
	else
		model->dropped_jobs++;
	if (is_job <= 0)
		return is_job ?: hfk_recent_put(&model->other_fences, event->fence.id, model);
	return hfk_fences_begin_job(model, engine, event, thread);
}

/* A thread that signals a lazy fence, or a scheduler's fence, has done none of the job's work. */
static void note_signaller(const struct hfk_model *model, struct hfk_job *job,
			   const struct hfk_event *event, const struct hfk_thread *thread)
{
	/* Stock events do not say which fences are lazy. */
	if (job->lazy || job->engine->rules->is_scheduler ||
	    (model->capture->is_from_ftrace && !job->engine->rules->software))
		return;
	if (thread)
		job->signaller = thread->serial;
	else
		job->signalled_by_unwatched = event->task && !(event->flags & HFK_CONTEXT_KERNEL);
}

/* A thread that enables a lazy fence and then signals it itself has found it done already. */
static bool is_late(const struct hfk_job *job, const struct hfk_event *event)
{
	return job->lazy &&
	       (!job->enabled || (event->task && event->task->host_tid == job->enabler));
}

static int on_signal(struct hfk_model *model, struct hfk_job *job, const struct hfk_event *event,
		     const struct hfk_thread *thread)
{
	/* Across a loss, the address may have passed to another fence unseen. */
	bool is_another = job->context != event->fence.context ||
			  (job->init <= model->trusted_since && job->seqno != event->fence.seqno);

	if (job->scheduled && !job->submit)
		model->scheduler.unpaired_jobs++;
	/*
	 * The scheduler also signals jobs that it kills, which never ran. But an imported trace
	 * may just lack the run.
	 */
	if (!is_another && job->submit &&
	    (job->run || !job->scheduled || model->capture->is_from_ftrace)) {
		job->done = max_u64(job->hardware_done ?: event->time, 1);
		job->inexact = job->untimed || is_late(job, event);
		note_signaller(model, job, event, thread);
	}
	return hfk_fences_end_job(model, job, event->time);
}

/* The next submit would have made its own fence first, so this paging is the latest job's. */
void hfk_fences_note_preparation(const struct hfk_model *model, const struct hfk_thread *thread,
				 const struct hfk_paging *paging)
{
	struct hfk_job *job = hfk_map_get(&model->jobs, thread->preparing);

	if (job && job->submitter == thread->serial && job->ioctl && paging->ioctl == job->ioctl)
		job->prepared = paging->end;
}

static void on_other_fence(struct hfk_model *model, const struct hfk_event *event)
{
	if (event->type == HFK_RECORD_FENCE_DESTROY)
		hfk_recent_take(&model->other_fences, event->fence.id);
	if (event->type != HFK_RECORD_FENCE_SIGNAL)
		return;
	model->unknown_signals += !hfk_recent_take(&model->other_fences, event->fence.id);
	hfk_scheduler_note_signal(&model->scheduler, event);
}

int hfk_fences_add(struct hfk_model *model, const struct hfk_event *event,
		   struct hfk_thread *thread)
{
	struct hfk_job *job = hfk_map_get(&model->jobs, event->fence.id);

	if (event->type == HFK_RECORD_FENCE_INIT) {
		if (job && hfk_fences_end_job(model, job, event->time))
			return -1;
		return on_init(model, event, thread);
	}
	if (event->type == HFK_RECORD_FENCE_MEMBER)
		return hfk_scheduler_note_member(&model->scheduler, event);
	if (!job) {
		on_other_fence(model, event);
		return 0;
	}
	switch (event->type) {
	case HFK_RECORD_FENCE_EMIT:
		if (job->submit || job->scheduled)
			return 0;
		describe(job, &event->fence);
		return hfk_job_submit(model, job, event, thread);
	case HFK_RECORD_FENCE_ENABLE:
		job->enabled = true;
		job->enabler = event->task ? event->task->host_tid : 0;
		return 0;
	case HFK_RECORD_FENCE_SIGNAL:
		return on_signal(model, job, event, thread);
	case HFK_RECORD_FENCE_DESTROY:
		return hfk_fences_end_job(model, job, event->time);
	default:
		return 0;
	}
}
