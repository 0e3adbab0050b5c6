// SPDX-License-Identifier: LGPL-2.1
/* amdgpu's jobs, buffer moves and notifier lock. kfd.c has its compute queues. */
#include <ctype.h>
#include <string.h>

#include "model/device/fault_handlers.h"
#include "model/device/moves.h"
#include "model/drivers/amdgpu.h"
#include "model/drivers/driver_events.h"
#include "model/drivers/scheduler.h"
#include "model/jobs.h"

#define NOTIFIERS 64
/* A task goes from one buffer's notifier to the next, and may keep the lock from a waiter. */
#define NOTIFIER_GAP_NS NS_PER_MS

/* A task's latest time in the notifier that waits for the GPU. Holds a reference to the task. */
struct notifier {
	struct hfk_task *task;
	u64 begin;
	u64 end; /* UINT64_MAX until the notifier returns */
};

struct state {
	bool has_events;
	bool has_unreadable_events;
	struct notifier notifiers[NOTIFIERS];
};

static bool is_numbered(const char *name, const char *prefix)
{
	size_t length = strlen(prefix);

	return !strncmp(name, prefix, length) && isdigit((unsigned char)name[length]);
}

static bool is_copy_ring(const char *name)
{
	return is_numbered(name, "sdma") || is_numbered(name, "sdma_") || is_numbered(name, "page");
}

/*
 * Besides the copy rings, the driver has jobs of its own on these. Any other ring is known as
 * amdgpu's by its first event.
 */
static bool is_video_ring(const char *name)
{
	return !strcmp(name, "uvd") || is_numbered(name, "uvd_") || is_numbered(name, "vce");
}

static bool submits_are_recorded(const struct hfk_model *model)
{
	const struct state *state = hfk_driver_state(model, &hfk_amdgpu_ops);
	const struct hfk_capture *capture = model->capture;
	size_t i;

	if (state && state->has_unreadable_events)
		return false;
	for (i = 0; i < capture->fact_count; i++)
		if (!strncmp(capture->facts[i].key, HFK_FACT_UNSEEN, strlen(HFK_FACT_UNSEEN)) &&
		    strstr(capture->facts[i].value, "amdgpu_cs_ioctl"))
			return false;
	return (state && state->has_events) || hfk_capture_fact(capture, HFK_FACT_DRIVER "amdgpu");
}

/* Inside the program's submit, the driver queues its page table updates, clears and moves. */
static bool is_own(const struct hfk_model *model, const struct hfk_job *job)
{
	if (job->announced)
		return false;
	/* A job whose submit event was lost, or not recorded, may be the program's. */
	return (hfk_knows_ioctl(model, job->ioctl) && job->ioctl != HFK_AMDGPU_IOCTL_CS) ||
	       (job->scheduled && job->init > model->trusted_since && submits_are_recorded(model));
}

const struct hfk_fence_rules hfk_amdgpu_copy_fences = {
	.name = HFK_SCHEDULER_DRIVER,
	.has_timeline = is_copy_ring,
	.is_scheduler = true,
	.copy = true,
	.is_own = is_own,
};

const struct hfk_fence_rules hfk_amdgpu_fences = {
	.name = HFK_SCHEDULER_DRIVER,
	.has_timeline = is_video_ring,
	.is_scheduler = true,
	.is_own = is_own,
};

static struct hfk_job *find_job(const struct hfk_driver_event *event)
{
	struct state *state = event->state;
	u64 context, seqno;
	struct hfk_job *job;

	if (!hfk_driver_event_number(event, "context", &context) ||
	    !hfk_driver_event_number(event, "seqno", &seqno)) {
		state->has_unreadable_events = true;
		return NULL;
	}
	state->has_events = true;
	job = hfk_map_get(&event->model->scheduler.jobs, hfk_fence_key(context, seqno));
	if (job && !job->engine->copy)
		job->engine->rules = &hfk_amdgpu_fences;
	return job;
}

/*
 * Between making its fences and firing its event, a submit sleeps only for the notifier lock. A
 * notifier holds that lock while it waits for the GPU.
 */
static int add_lock_wait(const struct hfk_driver_event *event, const struct hfk_job *job)
{
	const struct hfk_history *history = &event->thread->history;
	const struct state *state = event->state;
	struct hfk_paging paging = { .calls = 1,
				     .ioctl = job->ioctl,
				     .cause = HFK_CAUSE_INVALIDATION,
				     .trigger = HFK_TRIGGER_NOTIFIER_LOCK };
	size_t i;

	for (i = history->count; i > 0; i--) {
		const struct hfk_step *step = &history->steps[i - 1];

		if (step->kind != HFK_STEP_SLEEP || step->begin < job->init)
			break;
		paging.begin = step->begin;
		paging.end = paging.end ?: step->end;
	}
	for (i = 0; i < NOTIFIERS && paging.end; i++) {
		const struct notifier *notifier = &state->notifiers[i];
		u64 ns = sub_sat(min_u64(notifier->end, paging.end),
				 max_u64(notifier->begin, paging.begin));

		if (ns > paging.ns) {
			paging.ns = ns;
			paging.culprit = notifier->task;
		}
	}
	return paging.ns ? hfk_model_hold_up(event->model, event->thread, paging) : 0;
}

static int on_submit(const struct hfk_driver_event *event)
{
	struct hfk_job *job;

	if (hfk_scheduler_expect_events(event->model, event->raw))
		return -1;
	job = find_job(event);
	/*
	 * Without the hardware's fences in the capture, only this event tells that the engine is
	 * amdgpu's.
	 */
	if (job && !job->engine->hardware && event->model->capture->is_from_ftrace) {
		job->engine->hardware = hfk_timeline_new("amdgpu", job->engine->timeline->name);
		if (!job->engine->hardware)
			return -1;
	}
	if (!job || job->submit)
		return 0;
	job->announced = true;
	if (event->thread && add_lock_wait(event, job))
		return -1;
	return hfk_job_submit(event->model, job, event->raw, event->thread);
}

static int on_run(const struct hfk_driver_event *event)
{
	struct hfk_job *job = find_job(event);

	if (!job)
		return 0;
	if (!job->run)
		return hfk_scheduler_run(event->model, job, event->raw);
	job->run = max_u64(event->raw->time, job->run);
	return 0;
}

static bool is_mapped_system_memory(u64 placement)
{
	return placement == HFK_AMDGPU_GTT || placement == HFK_AMDGPU_PREEMPTIBLE;
}

bool hfk_amdgpu_read_move(const struct hfk_driver_event *event, struct hfk_move *move)
{
	u64 from, to;

	if (!hfk_driver_event_number(event, "old_placement", &from) ||
	    !hfk_driver_event_number(event, "new_placement", &to))
		return false;
	if (!hfk_driver_event_number(event, "bo_size", &move->bytes))
		return false;
	move->direction = to == HFK_AMDGPU_VRAM ? HFK_DIRECTION_TO_DEVICE : HFK_DIRECTION_TO_HOST;
	/*
	 * A real move into VRAM goes by way of GTT. A move from SYSTEM only places a new, empty
	 * buffer.
	 */
	if (to == HFK_AMDGPU_VRAM)
		return is_mapped_system_memory(from);
	return from == HFK_AMDGPU_VRAM && (to == HFK_AMDGPU_SYSTEM || is_mapped_system_memory(to));
}

static int on_move_enter(const struct hfk_driver_event *event)
{
	return hfk_move_enter(event->model, event->raw);
}

static int on_move(const struct hfk_driver_event *event)
{
	struct hfk_move move;

	if (hfk_amdgpu_read_move(event, &move))
		hfk_move_describe(event->model, event->raw, move.direction, move.bytes, false);
	return 0;
}

static int on_move_return(const struct hfk_driver_event *event)
{
	return hfk_move_leave(event->model, event->raw, event->thread);
}

static void forget(struct hfk_model *model, void *own_state)
{
	struct state *state = own_state;
	size_t i;

	(void)model;
	for (i = 0; i < NOTIFIERS; i++)
		hfk_put(state->notifiers[i].task);
	memset(state->notifiers, 0, sizeof(state->notifiers));
}

static bool is_of(const struct notifier *notifier, const struct hfk_task *task)
{
	return task && notifier->task && notifier->task->host_tid == task->host_tid;
}

/* The task's own entry, or else the entry that ended first. */
static struct notifier *place_for(struct state *state, const struct hfk_task *task)
{
	struct notifier *oldest = state->notifiers, *notifier;

	for (notifier = state->notifiers; notifier < state->notifiers + NOTIFIERS; notifier++) {
		if (is_of(notifier, task))
			return notifier;
		if (notifier->end < oldest->end)
			oldest = notifier;
	}
	return oldest;
}

static int on_notifier_enter(const struct hfk_driver_event *event)
{
	const struct hfk_event *raw = event->raw;
	struct notifier *notifier = place_for(event->state, raw->task);

	if (!is_of(notifier, raw->task) || notifier->end > raw->time ||
	    raw->time - notifier->end > NOTIFIER_GAP_NS)
		notifier->begin = raw->time;
	notifier->end = raw->task ? UINT64_MAX : 0;
	hfk_put(notifier->task);
	notifier->task = hfk_get(raw->task);
	return 0;
}

static int on_notifier_return(const struct hfk_driver_event *event)
{
	struct notifier *notifier = place_for(event->state, event->raw->task);

	if (is_of(notifier, event->raw->task))
		notifier->end = event->raw->time;
	return 0;
}

static int on_fault_enter(const struct hfk_driver_event *event)
{
	static const struct hfk_fault_handler handler = { .driver = "amdgpu",
							  .without_fences = true };

	return hfk_fault_handler_enter(event->model, event->raw, &handler);
}

static int on_fault_return(const struct hfk_driver_event *event)
{
	return hfk_fault_handler_leave(event->model, event->raw);
}

static const struct hfk_event_rule rules[] = {
	{ "amdgpu_cs_ioctl", on_submit },
	{ "amdgpu_sched_run_job", on_run },
	{ "amdgpu_bo_move__enter", on_move_enter },
	{ "amdgpu_bo_move", on_move },
	{ "amdgpu_bo_move__return", on_move_return },
	{ "amdgpu_mn_invalidate_gfx__enter", on_notifier_enter },
	{ "amdgpu_mn_invalidate_gfx__return", on_notifier_return },
	{ "amdgpu_hmm_invalidate_gfx__enter", on_notifier_enter },
	{ "amdgpu_hmm_invalidate_gfx__return", on_notifier_return },
	{ "svm_range_restore_pages__enter", on_fault_enter },
	{ "svm_range_restore_pages__return", on_fault_return },
};

const struct hfk_driver_ops hfk_amdgpu_ops = {
	.rules = rules,
	.rule_count = ARRAY_SIZE(rules),
	.state_size = sizeof(struct state),
	.forget = forget,
};
