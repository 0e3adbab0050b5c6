// SPDX-License-Identifier: LGPL-2.1
/*
 * Pairs the GPU scheduler's fences and events into jobs, with their queue times and dependencies.
 */
#include <stdlib.h>
#include <string.h>

#include "model/drivers/driver_events.h"
#include "model/drivers/scheduler.h"
#include "model/jobs.h"

#define MAX_ARMED 4096
#define MAX_MEMBERS 65536

enum key_seed {
	KEY_THREAD = 1,
	KEY_ID,
};

static u64 thread_key(const struct hfk_event *event)
{
	return hfk_hash_number(KEY_THREAD, event->task ? event->task->host_tid : 0);
}

void hfk_scheduler_init(struct hfk_scheduler *scheduler)
{
	*scheduler = (struct hfk_scheduler){
		.armed = { .limit = MAX_ARMED },
		.members = { .limit = MAX_MEMBERS, .release = free },
	};
}

void hfk_scheduler_release(struct hfk_scheduler *scheduler)
{
	hfk_map_clear(&scheduler->jobs, NULL);
	hfk_recent_clear(&scheduler->armed);
	hfk_recent_clear(&scheduler->members);
}

/* One thread makes the scheduled fence and then the finished one, whose context is the next. */
static int is_finished_fence(struct hfk_scheduler *scheduler, const struct hfk_event *event)
{
	const struct hfk_fence_event *fence = &event->fence;
	u64 thread = thread_key(event);

	scheduler->is_used = true;
	if (hfk_recent_take(&scheduler->armed,
			    thread ^ hfk_fence_key(fence->context, fence->seqno)))
		return 1;
	return hfk_recent_put(
		&scheduler->armed,
		thread ^ hfk_fence_key(hfk_finished_fence_context(fence->context), fence->seqno),
		scheduler);
}

/* A chain's member comes in the thread's next event. */
static int note_chain(struct hfk_scheduler *scheduler, const struct hfk_event *event)
{
	u64 *key = hfk_zalloc(sizeof(*key));

	if (!key)
		return -1;
	*key = hfk_fence_key(event->fence.context, event->fence.seqno);
	return hfk_recent_put(&scheduler->members, thread_key(event), key);
}

int hfk_scheduler_note_member(struct hfk_scheduler *scheduler, const struct hfk_event *event)
{
	u64 *key = hfk_recent_take(&scheduler->members, thread_key(event));
	u64 chain;

	if (!key)
		return 0;
	chain = *key;
	*key = hfk_fence_key(event->fence.context, event->fence.seqno);
	return hfk_recent_put(&scheduler->members, chain, key);
}

static void remove_key(struct hfk_scheduler *scheduler, const struct hfk_job *job, u64 key)
{
	if (hfk_map_get(&scheduler->jobs, key) == job)
		hfk_map_remove(&scheduler->jobs, key);
}

int hfk_scheduler_sort_fence(struct hfk_scheduler *scheduler, struct hfk_engine *engine,
			     const struct hfk_event *event)
{
	const struct hfk_fence_rules *rules = engine->rules;
	struct hfk_job *running;

	if (rules->is_chain && scheduler->has_events)
		return note_chain(scheduler, event);
	if (rules->not_work)
		return 0;
	if (rules->is_scheduler) {
		if (!engine->hardware && scheduler->early_thread == thread_key(event))
			engine->hardware = hfk_get(scheduler->early_engine->timeline);
		scheduler->early_thread = 0;
		return is_finished_fence(scheduler, event);
	}
	/*
	 * A fence that the driver makes while it hands a job to the engine is the hardware's
	 * fence.
	 */
	running = event->task ? hfk_map_get(&scheduler->jobs, thread_key(event)) : NULL;
	if (running && !running->engine->hardware)
		running->engine->hardware = hfk_get(event->fence.timeline);
	if (!running && rules->behind_scheduler && !(event->flags & HFK_CONTEXT_KERNEL)) {
		scheduler->early_thread = thread_key(event);
		scheduler->early_engine = engine;
	}
	return !running && !hfk_recent_get(&scheduler->armed, thread_key(event)) &&
	       !rules->behind_scheduler;
}

int hfk_scheduler_adopt(struct hfk_scheduler *scheduler, struct hfk_job *job)
{
	job->scheduled = true;
	return hfk_map_put(&scheduler->jobs, hfk_fence_key(job->context, job->seqno), job);
}

int hfk_scheduler_expect_events(struct hfk_model *model, const struct hfk_event *event)
{
	struct hfk_job *job;

	if (model->scheduler.has_events || !model->capture->is_from_ftrace)
		return 0;
	model->scheduler.has_events = true;
	/*
	 * The job that is being submitted already counted as submitted when its fences were made.
	 */
	TAILQ_FOREACH(job, &model->live, link) {
		if (!job->engine->rules->is_scheduler || job->task != event->task)
			continue;
		job->submit = max_u64(event->time, 1);
		if (hfk_job_unload_engine(model, job, event->time) ||
		    hfk_scheduler_adopt(&model->scheduler, job))
			return -1;
	}
	return 0;
}

void hfk_scheduler_forget(struct hfk_scheduler *scheduler, struct hfk_job *job)
{
	if (!job->scheduled)
		return;
	remove_key(scheduler, job, hfk_fence_key(job->context, job->seqno));
	remove_key(scheduler, job, job->id_key);
	remove_key(scheduler, job, job->runner_key);
}

/* The scheduled fence signals once the driver has taken the job. */
void hfk_scheduler_note_signal(struct hfk_scheduler *scheduler, const struct hfk_event *event)
{
	const struct hfk_job *job = hfk_map_get(
		&scheduler->jobs, hfk_fence_key(hfk_finished_fence_context(event->fence.context),
						event->fence.seqno));

	if (job)
		remove_key(scheduler, job, job->runner_key);
	else if (event->task)
		hfk_recent_take(&scheduler->armed, thread_key(event));
}

/* Before Linux 6.17, a job's dependencies name it by its engine and its number there. */
static u64 id_key(const struct hfk_decoded *fields)
{
	char engine[HFK_FENCE_NAME_SIZE];
	u64 id, name;

	if (!hfk_field_number(fields, "id", &id))
		return 0;
	if (hfk_field_text(fields, "name", engine, sizeof(engine)))
		return hfk_hash_string(hfk_hash_number(KEY_ID, id), engine);
	/* Linux 5.10 records the address of the name. */
	if (hfk_field_number(fields, "name", &name))
		return hfk_hash_number(hfk_hash_number(KEY_ID, id), name);
	return 0;
}

static struct hfk_job *find_job(const struct hfk_driver_event *event, bool by_id)
{
	const struct hfk_model *model = event->model;
	u64 context, seqno, fence;
	struct hfk_job *job;

	if (hfk_field_number(&event->fields, "fence_context", &context) &&
	    hfk_field_number(&event->fields, "fence_seqno", &seqno))
		return hfk_map_get(&model->scheduler.jobs, hfk_fence_key(context, seqno));
	if (by_id)
		return hfk_map_get(&model->scheduler.jobs, id_key(&event->fields));
	if (!hfk_field_number(&event->fields, "fence", &fence))
		return NULL;
	job = hfk_map_get(&model->jobs, fence);
	/* Across a loss, the address may have passed to another job unseen. */
	return job && job->scheduled && job->init > model->trusted_since ? job : NULL;
}

static int note_id(struct hfk_scheduler *scheduler, struct hfk_job *job, u64 key)
{
	struct hfk_job *namesake = hfk_map_remove(&scheduler->jobs, key);

	/* Two devices have engines of one name, and nothing tells their jobs apart. */
	if (namesake) {
		namesake->lacks_dependencies = true;
		job->lacks_dependencies = true;
		return 0;
	}
	job->id_key = key;
	return hfk_map_put(&scheduler->jobs, key, job);
}

static int on_queue(const struct hfk_driver_event *event)
{
	struct hfk_model *model = event->model;
	char device[HFK_FENCE_NAME_SIZE];
	u64 key = id_key(&event->fields);
	struct hfk_engine *engine = NULL;
	struct hfk_job *job;

	if (hfk_scheduler_expect_events(model, event->raw))
		return -1;
	job = find_job(event, false);
	if (!job || job->queued)
		return 0;
	job->queued = true;
	if (hfk_field_text(&event->fields, "dev", device, sizeof(device)) &&
	    hfk_model_find_engine(model, job->engine->timeline, device, &engine))
		return -1;
	if (engine && !engine->hardware)
		engine->hardware = hfk_get(job->engine->hardware);
	job->engine = engine ?: job->engine;
	if (key && note_id(&model->scheduler, job, key))
		return -1;
	return job->submit ? 0 : hfk_job_submit(model, job, event->raw, event->thread);
}

int hfk_scheduler_run(struct hfk_model *model, struct hfk_job *job, const struct hfk_event *event)
{
	struct hfk_scheduler *scheduler = &model->scheduler;

	remove_key(scheduler, job, job->id_key);
	remove_key(scheduler, job, job->runner_key);
	job->runner_key = thread_key(event);
	if (hfk_map_put(&scheduler->jobs, job->runner_key, job))
		return -1;
	if (!job->submit)
		return 0;
	job->run = max_u64(event->time, 1);
	if (job->process)
		job->process->device_paging.epoch++;
	return hfk_job_load_engine(model, job, event->time);
}

static int on_run(const struct hfk_driver_event *event)
{
	struct hfk_job *job = find_job(event, false);
	struct hfk_scheduler *scheduler = &event->model->scheduler;

	/* A job from before the capture has a hardware fence too, which is no job. */
	if (!job && event->raw->task)
		return hfk_recent_put(&scheduler->armed, thread_key(event->raw), scheduler);
	return job && !job->run ? hfk_scheduler_run(event->model, job, event->raw) : 0;
}

static int on_done(const struct hfk_driver_event *event)
{
	struct hfk_job *job = find_job(event, false);

	if (job && job->run)
		job->hardware_done = event->raw->time;
	return 0;
}

static int on_dependency(const struct hfk_driver_event *event)
{
	struct hfk_job *job = find_job(event, true);
	const u64 *member;
	u64 context, seqno, key;

	if (!job)
		return 0;
	if (!hfk_field_number(&event->fields, "ctx", &context) ||
	    !hfk_field_number(&event->fields, "seqno", &seqno) ||
	    job->dependency_count == HFK_MAX_DEPENDENCIES) {
		job->lacks_dependencies = true;
		return 0;
	}
	key = hfk_fence_key(context, seqno);
	member = hfk_recent_get(&event->model->scheduler.members, key);
	if (hfk_grow(&job->dependencies, &job->dependency_capacity, job->dependency_count,
		     sizeof(key)))
		return -1;
	job->dependencies[job->dependency_count++] = member ? *member : key;
	return 0;
}

static const struct hfk_event_rule rules[] = {
	{ "drm_sched_job", on_queue },
	{ "drm_sched_job_queue", on_queue },
	{ "drm_run_job", on_run },
	{ "drm_sched_job_run", on_run },
	{ "drm_sched_process_job", on_done },
	{ "drm_sched_job_done", on_done },
	{ "drm_sched_job_wait_dep", on_dependency },
	{ "drm_sched_job_add_dep", on_dependency },
};

const struct hfk_driver_ops hfk_scheduler_ops = { .rules = rules, .rule_count = ARRAY_SIZE(rules) };
