// SPDX-License-Identifier: LGPL-2.1
/*
 * xe's jobs. Each queue has a scheduler of its own, whose name says little. But the submitter
 * makes the hardware's fence just before the scheduler's two fences, and the hardware's fence
 * names the engine.
 */
#include <errno.h>
#include <linux/ioctl.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "model/device/fault_handlers.h"
#include "model/device/moves.h"
#include "model/drivers/driver_events.h"
#include "model/drivers/intel.h"

#define IOCTL_EXEC 0x49
#define QUEUE_OF_KERNEL 0x1
#define QUEUE_FOR_BINDS 0x4
#define MAX_SUBMITTERS 4096
#define LONGEST_TLB_ARMING_NS (10 * NS_PER_MS)

/* The job that a thread is putting together. */
struct arming {
	struct hfk_engine *engine;
	unsigned int scheduler_fences;
	u64 expires; /* xe also flushes a TLB without a job */
	u64 finished_id;
};

struct state {
	struct hfk_recent armings; /* by tid */
	struct hfk_recent jobs; /* by the hardware's fence: the id of the finished fence */
};

/* Only a long-running queue may fault. */
static const struct hfk_fault_handler faults = { .driver = "xe", .without_fences = true };

static void start(void *own_state)
{
	struct state *state = own_state;

	state->armings = (struct hfk_recent){ .limit = MAX_SUBMITTERS, .release = free };
	state->jobs = (struct hfk_recent){ .limit = HFK_MAX_LIVE_JOBS, .release = free };
}

static void forget(struct hfk_model *model, void *own_state)
{
	struct state *state = own_state;

	(void)model;
	hfk_recent_clear(&state->armings);
	hfk_recent_clear(&state->jobs);
}

static int find_engine(struct hfk_model *model, const char *name, const char *device,
		       struct hfk_engine **engine)
{
	if (hfk_model_find_named_engine(model, HFK_SCHEDULER_DRIVER, name, device, engine))
		return -1;
	if (!*engine || (*engine)->hardware)
		return 0;
	(*engine)->copy = hfk_begins_with(name, "bcs");
	(*engine)->hardware = hfk_timeline_new("xe", name);
	return (*engine)->hardware ? 0 : -1;
}

static bool is_tlb_timeline(const struct hfk_timeline *timeline)
{
	return !strcmp(timeline->driver, "xe") && hfk_begins_with(timeline->name, "tlb_inval");
}

static bool knows(const struct hfk_timeline *timeline)
{
	return hfk_is_xe_timeline(timeline) || is_tlb_timeline(timeline);
}

static int begin_arming(const struct hfk_driver_event *event)
{
	const struct hfk_timeline *timeline = event->raw->fence.timeline;
	struct arming *arming = hfk_zalloc(sizeof(*arming));
	struct state *state = event->state;

	if (!arming || hfk_recent_put(&state->armings, event->raw->task->host_tid, arming))
		return -1;
	if (!is_tlb_timeline(timeline))
		return find_engine(event->model, timeline->name, timeline->driver, &arming->engine);
	arming->expires = event->raw->time + LONGEST_TLB_ARMING_NS;
	return find_engine(event->model, HFK_TLB_TIMELINE, "", &arming->engine);
}

static int sort_fence(const struct hfk_driver_event *event, struct hfk_engine **engine)
{
	const struct hfk_event *raw = event->raw;
	struct state *state = event->state;
	struct arming *arming;

	if (!raw->task)
		return 0;
	if (knows(raw->fence.timeline))
		return begin_arming(event) ?: 1;
	arming = hfk_recent_get(&state->armings, raw->task->host_tid);
	if (!arming || arming->scheduler_fences == 2 ||
	    (!arming->scheduler_fences && arming->expires && raw->time > arming->expires) ||
	    strcmp(raw->fence.timeline->driver, HFK_SCHEDULER_DRIVER) != 0)
		return 0;
	arming->scheduler_fences++;
	arming->finished_id = raw->fence.id;
	*engine = arming->engine;
	return 0;
}

/* Runs as the job is pushed, just before the scheduler's own event. */
static int on_exec(const struct hfk_driver_event *event)
{
	const struct hfk_event *raw = event->raw;
	struct state *state = event->state;
	struct arming *arming =
		raw->task ? hfk_recent_get(&state->armings, raw->task->host_tid) : NULL;
	struct hfk_job *job = arming ? hfk_map_get(&event->model->jobs, arming->finished_id) : NULL;
	u64 flags, fence, *id;

	if (!job || job->submit)
		return 0;
	job->own |= raw->module.ioctl && _IOC_NR(raw->module.ioctl) != IOCTL_EXEC;
	if (hfk_driver_event_number(event, "flags", &flags))
		job->own |= !!(flags & (QUEUE_OF_KERNEL | QUEUE_FOR_BINDS));
	if (!hfk_driver_event_number(event, "fence", &fence))
		return 0;
	id = hfk_zalloc(sizeof(*id));
	if (!id)
		return -1;
	*id = job->fence_id;
	return hfk_recent_put(&state->jobs, fence, id);
}

/* The driver tells the scheduler that a long-running job is done as soon as it has begun. */
static int on_error(const struct hfk_driver_event *event)
{
	struct state *state = event->state;
	struct hfk_job *job;
	u64 error, fence, *id;

	if (!hfk_driver_event_number(event, "error", &error) || (int)error != -EOPNOTSUPP ||
	    !hfk_driver_event_number(event, "fence", &fence))
		return 0;
	hfk_driver_note_gap(
		event->model,
		"xe does not tell when the work of a long-running queue ends. Its jobs are charged the paging before their submit, are inexact, and have no run time.");
	id = hfk_recent_take(&state->jobs, fence);
	job = id ? hfk_map_get(&event->model->jobs, *id) : NULL;
	free(id);
	if (job)
		job->untimed = true;
	return 0;
}

static int observe(struct hfk_model *model, void *own_state, struct hfk_event *event)
{
	struct state *state = own_state;

	(void)model;
	if (event->type == HFK_RECORD_FENCE_DESTROY)
		free(hfk_recent_take(&state->jobs, event->fence.id));
	return 0;
}

static int on_faults(const struct hfk_driver_event *event)
{
	return hfk_fault_handler_enter(event->model, event->raw, &faults);
}

static int on_faults_served(const struct hfk_driver_event *event)
{
	return hfk_fault_handler_leave(event->model, event->raw);
}

static int on_move_enter(const struct hfk_driver_event *event)
{
	return hfk_move_enter(event->model, event->raw);
}

static bool is_vram(const struct hfk_driver_event *event, const char *field)
{
	char placement[32];

	return hfk_field_text(&event->fields, field, placement, sizeof(placement)) &&
	       !strncmp(placement, "vram", strlen("vram"));
}

/* A move that lacks its source only places a new, empty buffer. */
static int on_move(const struct hfk_driver_event *event)
{
	bool to_vram = is_vram(event, "new_placement_name");
	u64 bytes, is_new;

	if (hfk_driver_event_number(event, "size", &bytes) &&
	    hfk_driver_event_number(event, "move_lacks_source", &is_new) && !is_new &&
	    to_vram != is_vram(event, "old_placement_name"))
		hfk_move_describe(event->model, event->raw,
				  to_vram ? HFK_DIRECTION_TO_DEVICE : HFK_DIRECTION_TO_HOST, bytes,
				  false);
	return 0;
}

static int on_move_return(const struct hfk_driver_event *event)
{
	return hfk_move_leave(event->model, event->raw, event->thread);
}

static const struct hfk_event_rule rules[] = {
	{ "xe_bo_move__enter", on_move_enter },
	{ "xe_bo_move", on_move },
	{ "xe_bo_move__return", on_move_return },
	{ "xe_sched_job_exec", on_exec },
	{ "xe_sched_job_set_error", on_error },
	{ "pf_queue_work_func__enter", on_faults },
	{ "pf_queue_work_func__return", on_faults_served },
	{ "xe_pagefault_queue_work__enter", on_faults },
	{ "xe_pagefault_queue_work__return", on_faults_served },
};

const struct hfk_driver_ops hfk_xe_ops = {
	.rules = rules,
	.rule_count = ARRAY_SIZE(rules),
	.state_size = sizeof(struct state),
	.start = start,
	.sort_fence = sort_fence,
	.knows = knows,
	.observe = observe,
	.forget = forget,
};
