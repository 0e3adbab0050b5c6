// SPDX-License-Identifier: LGPL-2.1
/* Hands each event to the part of the model that it concerns. */
#include <stdlib.h>

#include "model/calls.h"
#include "model/device/fault_handlers.h"
#include "model/device/moves.h"
#include "model/device/synthetic_jobs.h"
#include "model/device/worker_faults.h"
#include "model/device/workers.h"
#include "model/drivers/driver_events.h"
#include "model/drivers/scheduler.h"
#include "model/fences.h"
#include "model/jobs.h"
#include "model/model.h"

static int before_folding(void *model, u64 time)
{
	return hfk_jobs_walk_before_fold(model, time);
}

void hfk_model_init(struct hfk_model *model, const struct hfk_observer *observer)
{
	*model = (struct hfk_model){ .observer = *observer,
				     .other_fences.limit = HFK_MAX_LIVE_JOBS };
	hfk_threads_init(&model->threads, before_folding, model);
	model->threads.follower = observer->follower;
	model->threads.follower_owner = observer->follower_owner;
	hfk_scheduler_init(&model->scheduler);
	hfk_workers_init(&model->workers);
	hfk_calls_init(&model->calls);
	TAILQ_INIT(&model->synthetic_jobs.open);
	TAILQ_INIT(&model->live);
	TAILQ_INIT(&model->loading);
	TAILQ_INIT(&model->finished);
	TAILQ_INIT(&model->unwalked);
}

void hfk_model_begin(struct hfk_model *model, const struct hfk_capture *capture)
{
	model->capture = capture;
	model->scheduler.has_events = hfk_capture_has_source(capture, "modules");
	model->began_late = capture->read_from ||
			    (hfk_capture_fact(capture, HFK_FACT_WATCH) && !capture->is_sampled);
}

/* A loss sorts before its gap, so the history so far is still whole, and is walked now. */
static int on_loss(struct hfk_model *model, const struct hfk_event *event)
{
	if (hfk_jobs_complete(model, UINT64_MAX) || hfk_jobs_walk_before_fold(model, UINT64_MAX))
		return -1;
	model->trusted_since = max_u64(model->trusted_since, event->lost.until);
	hfk_drivers_forget(model);
	hfk_moves_forget(&model->moves);
	hfk_workers_forget(model);
	hfk_fault_handlers_forget(model);
	/* A job whose signal is lost would keep its engine busy for ever. */
	while (!TAILQ_EMPTY(&model->loading))
		if (hfk_job_unload_engine(model, TAILQ_FIRST(&model->loading), event->time))
			return -1;
	return 0;
}

static int on_unwatched_paging(struct hfk_model *model, struct hfk_event *event)
{
	struct hfk_fault_handler_call *handler_call = hfk_fault_handler_call_of(model, event);
	u64 inside_ns = 0;

	if (event->paging.cause == HFK_CAUSE_PINNING)
		inside_ns = hfk_worker_faults_take(&model->workers.faults, event);
	else if (event->paging.cause != HFK_CAUSE_INVALIDATION &&
		 hfk_worker_faults_add(&model->workers.faults, event))
		return -1;
	return handler_call ? hfk_fault_handler_add_paging(model, handler_call, &event->paging) :
			      hfk_workers_add_paging(model, event, inside_ns);
}

static int on_worker_pin(struct hfk_model *model, const struct hfk_event *event)
{
	struct hfk_fault_handler_call *handler_call = hfk_fault_handler_call_of(model, event);

	/*
	 * The pin's end may be among the lost records, and a later pin's end would then pass for
	 * it.
	 */
	if (event->time < model->trusted_since)
		return 0;
	return handler_call ? hfk_fault_handler_begin_pin(model, handler_call, event) :
			      hfk_workers_begin_pin(model, event);
}

static int on_paging(struct hfk_model *model, struct hfk_event *event, struct hfk_thread *thread)
{
	if (event->work && hfk_workers_begin_pause(model, event))
		return -1;
	if (thread ? hfk_threads_add_paging(&model->threads, thread, &event->paging) :
		     on_unwatched_paging(model, event))
		return -1;
	if (thread && unlikely(thread->preparing))
		hfk_fences_note_preparation(model, thread, &event->paging);
	model->paging_ns += event->paging.ns;
	return 0;
}

/* With no default, so that the compiler asks where a new type of record goes. */
static int dispatch(struct hfk_model *model, struct hfk_event *event, struct hfk_thread *thread)
{
	switch ((enum hfk_record_type)event->type) {
	case HFK_RECORD_FENCE_INIT:
	case HFK_RECORD_FENCE_EMIT:
	case HFK_RECORD_FENCE_ENABLE:
	case HFK_RECORD_FENCE_SIGNAL:
	case HFK_RECORD_FENCE_DESTROY:
	case HFK_RECORD_FENCE_MEMBER:
	case HFK_RECORD_SYNCOBJ_BEGIN:
	case HFK_RECORD_SYNCOBJ_END:
		return hfk_fences_add(model, event, thread);
	case HFK_RECORD_WAIT_BEGIN:
	case HFK_RECORD_WAIT_END:
		return hfk_moves_add_wait(model, event, thread);
	case HFK_RECORD_MODULE:
		return hfk_driver_events_add(model, event, thread);
	case HFK_RECORD_PAGING:
		return on_paging(model, event, thread);
	case HFK_RECORD_SERVICE:
		return on_worker_pin(model, event);
	case HFK_RECORD_WORK_DONE:
		return hfk_workers_end_pause(model, event);
	case HFK_RECORD_LOST:
		return on_loss(model, event);
	/* hfk_threads_add() and hfk_calls_add() have taken these. */
	case HFK_RECORD_SLEEP:
	case HFK_RECORD_BLOCK:
	case HFK_RECORD_WAKE:
	case HFK_RECORD_RUN:
	case HFK_RECORD_FORK:
	case HFK_RECORD_EXEC:
	case HFK_RECORD_EXIT:
	case HFK_RECORD_OPEN:
	case HFK_RECORD_OWNER:
	case HFK_RECORD_CALL:
	case HFK_RECORD_RETURN:
	case HFK_RECORD_LIBRARY:
	/* These make no job and no paging. */
	case HFK_RECORD_MISSED:
	case HFK_RECORD_PREEMPT:
	case HFK_RECORD_RANGE:
	/* These only define what later records refer to, and are never events. */
	case HFK_RECORD_TASK:
	case HFK_RECORD_MAPPING:
	case HFK_RECORD_TIMELINE:
	case HFK_RECORD_FORMAT:
	case HFK_RECORD_LIMIT:
	case HFK_RECORD_STACK:
	case HFK_RECORD_PRELOADED:
	case HFK_RECORD_PYTHON_CODE:
	case HFK_RECORD_PYTHON_STACK:
	case HFK_RECORD_PYTHON_SAMPLE:
		break;
	}
	return 0;
}

int hfk_model_add(struct hfk_model *model, struct hfk_event *event)
{
	struct hfk_thread *thread;

	model->now = event->time;
	if ((!TAILQ_EMPTY(&model->synthetic_jobs.open) &&
	     hfk_synthetic_jobs_end(model, event->time)) ||
	    (!TAILQ_EMPTY(&model->finished) && hfk_jobs_complete(model, event->time)) ||
	    hfk_threads_add(&model->threads, event, &thread) || hfk_calls_add(model, event, thread))
		return -1;
	if (model->drivers.observers && event->type != HFK_RECORD_MODULE &&
	    hfk_drivers_observe(model, event))
		return -1;
	return dispatch(model, event, thread);
}

int hfk_model_end(struct hfk_model *model)
{
	int result = 0;
	size_t i;

	hfk_drivers_forget(model);
	hfk_workers_forget(model);
	hfk_fault_handlers_forget(model);
	result |= hfk_synthetic_jobs_end(model, UINT64_MAX);
	result |= hfk_jobs_complete(model, UINT64_MAX);
	result |= hfk_calls_end(model);
	/* The unfinished jobs come last, since it is not known when their engines' work ended. */
	while (!TAILQ_EMPTY(&model->live))
		result |= hfk_fences_end_job(model, TAILQ_FIRST(&model->live), model->now);
	if (model->capture)
		hfk_jobs_check_coverage(model);
	for (i = 0; i < model->engine_count; i++)
		hfk_engine_sum_up(model->engines[i]);
	return result;
}

void hfk_model_shrink(struct hfk_model *model)
{
	const struct hfk_model before = *model;
	size_t i;

	model->engines = NULL;
	model->engine_count = 0;
	model->notices = (struct hfk_notices){ 0 };
	hfk_model_release(model);
	hfk_model_init(model, &before.observer);
	model->engines = before.engines;
	model->engine_count = before.engine_count;
	model->notices = before.notices;
	model->paging_ns = before.paging_ns;
	model->threads.startup_ns = before.threads.startup_ns;
	for (i = 0; i < model->engine_count; i++) {
		free(model->engines[i]->loads);
		model->engines[i]->loads = NULL;
	}
}

void hfk_model_release(struct hfk_model *model)
{
	while (model->engine_count)
		hfk_engine_free(model->engines[--model->engine_count]);
	free(model->engines);
	hfk_map_clear(&model->engines_by_name, NULL);
	hfk_map_clear(&model->jobs, NULL);
	hfk_recent_clear(&model->other_fences);
	hfk_calls_release(&model->calls);
	hfk_drivers_release(model);
	hfk_scheduler_release(&model->scheduler);
	hfk_workers_forget(model);
	hfk_fault_handlers_forget(model);
	hfk_recent_clear(&model->workers.faults);
	hfk_moves_release(&model->moves);
	hfk_notices_release(&model->notices);
	hfk_ranges_end(&model->ranges, model->now);
	hfk_threads_release(&model->threads);
	hfk_put(model->no_mapping);
}
