// SPDX-License-Identifier: LGPL-2.1
/*
 * amdgpu evicts a process's user queues only once their last job is done, and a worker then restores
 * them. The program's next job waits for that worker before it gets its fence. So the pause costs
 * as much as that wait, and nothing if no job comes.
 */
#include <stdlib.h>

#include "model/device/fault_handlers.h"
#include "model/drivers/driver_events.h"

#define MAX_ENTRIES 4096

/* What the workers have done for a process since its threads last waited. */
struct restore {
	u64 faults_ns;
	bool was_swapped;
};

struct state {
	struct hfk_recent evicted; /* by the hash of the queues' manager */
	struct hfk_recent workers; /* by tid */
	struct hfk_recent restores; /* by the owner's pid */
};

/* The thread's wait is charged, so the worker's own paging must not be. */
static const struct hfk_fault_handler restorer = { .driver = "amdgpu", .prefetches = true };

static void start(void *own_state)
{
	*(struct state *)own_state = (struct state){
		.evicted = { .limit = MAX_ENTRIES },
		.workers = { .limit = MAX_ENTRIES },
		.restores = { .limit = MAX_ENTRIES, .release = free },
	};
}

static void forget(struct hfk_model *model, void *own_state)
{
	struct state *state = own_state;

	(void)model;
	hfk_recent_clear(&state->evicted);
	hfk_recent_clear(&state->workers);
	hfk_recent_clear(&state->restores);
}

static int on_evict(const struct hfk_driver_event *event)
{
	struct state *state = event->state;
	u64 key;

	return hfk_driver_event_number(event, "queues", &key) ?
		       hfk_recent_put(&state->evicted, key, state) :
		       0;
}

static int on_restore(const struct hfk_driver_event *event)
{
	struct state *state = event->state;

	if (!event->raw->task)
		return 0;
	return hfk_recent_put(&state->workers, event->raw->task->host_tid, state) ?:
		       hfk_fault_handler_enter(event->model, event->raw, &restorer);
}

static int on_restored(const struct hfk_driver_event *event)
{
	if (event->raw->task)
		hfk_recent_take(&((struct state *)event->state)->workers,
				event->raw->task->host_tid);
	return hfk_fault_handler_leave(event->model, event->raw);
}

static int observe(struct hfk_model *model, void *own_state, struct hfk_event *event)
{
	const struct hfk_paging *paging = &event->paging;
	struct state *state = own_state;
	struct restore *restore;

	(void)model;
	if (event->type != HFK_RECORD_PAGING || !paging->faults ||
	    !hfk_recent_get(&state->workers, event->task->host_tid))
		return 0;
	restore = hfk_recent_take(&state->restores, paging->mapping->owner_pid) ?:
			  hfk_zalloc(sizeof(*restore));
	if (!restore)
		return -1;
	restore->faults_ns += paging->ns;
	restore->was_swapped |= paging->cause == HFK_CAUSE_SWAP_IN;
	return hfk_recent_put(&state->restores, paging->mapping->owner_pid, restore);
}

/* The same call waits as a process makes its first queue, which is no pause. */
static int on_waited(const struct hfk_driver_event *event)
{
	struct hfk_paging paging = { .calls = 1,
				     .end = event->raw->time,
				     .ioctl = event->raw->module.ioctl,
				     .cause = HFK_CAUSE_BUFFER_MOVE,
				     .detail = HFK_DIRECTION_TO_DEVICE,
				     .trigger = HFK_TRIGGER_TTM };
	struct state *state = event->state;
	struct restore *restore;
	u64 key, ns;

	if (!event->thread || !hfk_driver_event_number(event, "queues", &key) ||
	    !hfk_driver_event_number(event, "ns", &ns) || !hfk_recent_take(&state->evicted, key))
		return 0;
	paging.ns = min_u64(ns, paging.end);
	paging.begin = paging.end - paging.ns;
	restore = hfk_recent_take(&state->restores, event->raw->task->host_pid);
	if (restore && restore->faults_ns > ns / 2) {
		paging.cause = HFK_CAUSE_INVALIDATION;
		paging.detail = restore->was_swapped ? HFK_REASON_RECLAIM : 0;
		paging.trigger = HFK_TRIGGER_USERPTR;
	}
	free(restore);
	return hfk_model_hold_up(event->model, event->thread, paging);
}

static const struct hfk_event_rule rules[] = {
	{ "amdgpu_userq_evict__enter", on_evict },
	{ "amdgpu_userq_restore_worker__enter", on_restore },
	{ "amdgpu_userq_restore_worker__return", on_restored },
	{ "amdgpu_userq_ensure_ev_fence__return", on_waited },
};

const struct hfk_driver_ops hfk_amdgpu_user_queues_ops = {
	.rules = rules,
	.rule_count = ARRAY_SIZE(rules),
	.state_size = sizeof(struct state),
	.start = start,
	.observe = observe,
	.forget = forget,
};
