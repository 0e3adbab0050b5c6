// SPDX-License-Identifier: LGPL-2.1
/* Moves a job through the states that job.h describes, and counts it on its engine. */
#include <stdlib.h>

#include "model/device/moves.h"
#include "model/jobs.h"

#define PAUSE_GRACE_NS (100 * NS_PER_MS)

int hfk_job_load_engine(struct hfk_model *model, struct hfk_job *job, u64 time)
{
	job->loads_engine = true;
	TAILQ_INSERT_TAIL(&model->loading, job, loading_link);
	return hfk_engine_change_load(job->engine, time, 1);
}

int hfk_job_unload_engine(struct hfk_model *model, struct hfk_job *job, u64 time)
{
	if (!job->loads_engine)
		return 0;
	job->loads_engine = false;
	TAILQ_REMOVE(&model->loading, job, loading_link);
	return hfk_engine_change_load(job->engine, time, -1);
}

static bool may_wait_for_device(const struct hfk_job *job)
{
	return !job->synthetic && !job->engine->rules->no_device;
}

void hfk_job_join_process(struct hfk_job *job, struct hfk_process *process)
{
	job->process = process;
	TAILQ_INSERT_TAIL(&process->jobs, job, process_link);
	process->in_flight += may_wait_for_device(job);
	process->uses_many_engines |=
		!job->synthetic && process->last_engine && process->last_engine != job->engine;
	if (!job->synthetic)
		process->last_engine = job->engine;
	job->device_paging_before_ns = hfk_device_paging_total_ns(&process->device_paging);
	process->device_paging.epoch++;
}

/* A profiler's operators stand in place of the capture's ranges, which may be the same ones. */
static int label(const struct hfk_model *model, struct hfk_job *job, const struct hfk_event *event)
{
	const struct hfk_profiled *profiled = model->capture->profiled;
	u64 time = sub_sat(event->time,
			   profiled && hfk_is_profiled(event) ? profiled->lateness_ns : 0);

	if (profiled &&
	    hfk_operators_label(&profiled->operators, event->task, time, time, &job->range, NULL))
		return -1;
	job->range = job->range ?: hfk_get(hfk_ranges_label(&model->ranges, event->task));
	return 0;
}

int hfk_job_submit(struct hfk_model *model, struct hfk_job *job, const struct hfk_event *event,
		   struct hfk_thread *thread)
{
	const struct hfk_fence_rules *rules = job->engine->rules;

	job->task = hfk_get(event->task);
	job->submit = max_u64(event->time, 1);
	job->worker_paging_before_ns = model->worker_paging_ns;
	job->own |= !event->task || event->flags & HFK_CONTEXT_KERNEL ||
		    (rules->is_own_job && rules->is_own_job(job->ioctl)) ||
		    (rules->is_own && rules->is_own(model, job));
	hfk_moves_note_submit(model, job, event);
	if (label(model, job, event) ||
	    (!job->scheduled && hfk_job_load_engine(model, job, event->time)))
		return -1;
	if (job->own || !thread)
		return 0;
	job->in_call = thread->call;
	if (!job->in_call && hfk_threads_note_submit(&model->threads, thread, event->time))
		return -1;
	job->submitter = thread->serial;
	job->unwalked = true;
	thread->preparing = rules->prepares_after_fence ? job->fence_id : 0;
	TAILQ_INSERT_TAIL(&model->unwalked, job, unwalked_link);
	job->submitting_process = hfk_process_hold(thread->process);
	thread->process->submits++;
	if (!job->call.ignores_device)
		hfk_job_join_process(job, thread->process);
	return model->threads.follower->on_submit(model->threads.follower_owner, job, thread);
}

static void take_off_unwalked(struct hfk_model *model, struct hfk_job *job)
{
	if (job->unwalked)
		TAILQ_REMOVE(&model->unwalked, job, unwalked_link);
	job->unwalked = false;
}

void hfk_jobs_check_coverage(struct hfk_model *model)
{
	size_t i;

	if (model->covered_since == model->capture->covered_since)
		return;
	/* Another CPU's buffer has begun, so the unfinished jobs so far may have ended unseen. */
	model->covered_since = model->capture->covered_since;
	for (i = 0; i < model->engine_count; i++) {
		model->uncovered_jobs += model->engines[i]->unfinished;
		hfk_engine_forget_unfinished(model->engines[i]);
	}
}

static bool has_run_time(const struct hfk_job *job)
{
	return (!job->inexact || job->coalesced) && (job->run || !job->scheduled);
}

static void note_done(struct hfk_job *job)
{
	struct hfk_engine *engine = job->engine;

	job->engine_free_at = min_u64(hfk_job_engine_free_at(job), job->done);
	if (job->inexact) {
		engine->has_untimed |= job->untimed;
		engine->load_unsure_until = job->done;
	}
	if (has_run_time(job)) {
		engine->last_handed_over = hfk_job_handed_over(job);
		engine->last_done = job->done;
	}
}

static int count_job(struct hfk_model *model, const struct hfk_job *job)
{
	struct hfk_engine *engine = job->engine;

	if (!job->done) {
		hfk_jobs_check_coverage(model);
		if (job->submit < model->covered_since) {
			model->uncovered_jobs++;
			return 0;
		}
		engine->unfinished++;
		engine->unfinished_own += job->own;
		return 0;
	}
	engine->jobs++;
	engine->has_programs_fences |= !job->own && !job->synthetic && !engine->call;
	engine->inexact += job->inexact;
	engine->untimed += job->inexact && job->untimed;
	if (model->skips_percentiles)
		return 0;
	if (job->run && hfk_quantiles_add(&engine->queue_times, job->run - job->submit))
		return -1;
	return has_run_time(job) ?
		       hfk_quantiles_add(&engine->run_times, job->done - hfk_job_handed_over(job)) :
		       0;
}

static int complete(struct hfk_model *model, struct hfk_job *job)
{
	struct hfk_process *process = job->process;
	int result;

	take_off_unwalked(model, job);
	result = job->submit ? model->observer.complete(model->observer.owner, job) : 0;
	if (job->submit && !job->left_out && count_job(model, job))
		result = -1;
	if (process) {
		TAILQ_REMOVE(&process->jobs, job, process_link);
		hfk_device_paging_prune(&process->device_paging,
					TAILQ_EMPTY(&process->jobs) ?
						UINT64_MAX :
						TAILQ_FIRST(&process->jobs)->submit,
					model->now);
	}
	if (job->submitting_process)
		hfk_process_drop(&model->threads, job->submitting_process);
	free(job->replayed);
	hfk_put(job->task);
	hfk_put(job->range);
	free(job->dependencies);
	free(job);
	return result;
}

static void note_outlasting_bursts(struct hfk_job *job, const struct hfk_device_paging *device)
{
	size_t count = 0, i;

	for (i = 0; device->serving && i < HFK_LATEST_BURSTS && count < ARRAY_SIZE(job->outlasting);
	     i++)
		if (device->bursts[i] && device->bursts[i]->serving)
			job->outlasting[count++] = device->bursts[i];
}

static bool is_within_wait(const struct hfk_model *model, const struct hfk_job *job)
{
	const struct hfk_thread *thread = hfk_thread_find(&model->threads, job->submitter);

	return thread && thread->call && thread->call->process &&
	       thread->call->submit <= job->submit;
}

int hfk_job_end(struct hfk_model *model, struct hfk_job *job, u64 time)
{
	int result = hfk_job_unload_engine(model, job, time);
	struct hfk_process *process = job->process;

	job->within_wait = job->in_call && is_within_wait(model, job);
	if (job->submit && job->done)
		note_done(job);
	if (job->submit && (hfk_moves_note_done(model, job) ||
			    model->threads.follower->on_end(model->threads.follower_owner, job)))
		result = -1;
	if (process) {
		process->in_flight -= may_wait_for_device(job);
		note_outlasting_bursts(job, &process->device_paging);
		process->device_paging.epoch++;
	}
	/*
	 * Wait for the device's paging, or behind a job that does, so that jobs complete in the
	 * order of finishing.
	 */
	if (job->done &&
	    (!TAILQ_EMPTY(&model->finished) ||
	     (process && (process->device_paging.count || process->device_paging.serving)))) {
		TAILQ_INSERT_TAIL(&model->finished, job, link);
		return result;
	}
	return complete(model, job) ?: result;
}

/* A queue runs again before the work that restores it has ended, and that work may be held up. */
static u64 grace_for(const struct hfk_job *job)
{
	return job->process && job->process->device_paging.pause_is_open ? PAUSE_GRACE_NS :
									   HFK_GRACE_NS;
}

int hfk_jobs_complete(struct hfk_model *model, u64 time)
{
	struct hfk_job *job;
	int result = 0;

	/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): TAILQ_REMOVE moves the head on */
	while ((job = TAILQ_FIRST(&model->finished)) && job->done + grace_for(job) < time) {
		TAILQ_REMOVE(&model->finished, job, link);
		if (complete(model, job))
			result = -1;
	}
	return result;
}

int hfk_jobs_walk_before_fold(struct hfk_model *model, u64 time)
{
	struct hfk_job *job;

	while ((job = TAILQ_FIRST(&model->unwalked)) && job->submit <= time) {
		take_off_unwalked(model, job);
		if (model->observer.walk_before_fold(model->observer.owner, job))
			return -1;
	}
	return 0;
}
