// SPDX-License-Identifier: LGPL-2.1
/*
 * xe stops a VM's long-running queues when user memory that the VM maps is invalidated. The
 * notifier queues work that preempts the queues, and that work queues the rebind, which pins the
 * memory again and restarts the queues. The rebind makes new preempt fences, unless the queues
 * were idle.
 */
#include <stdlib.h>
#include <string.h>

#include "model/device/workers.h"
#include "model/drivers/driver_events.h"

#define MAX_ENTRIES 4096
/*
 * The rebind is queued before the notifier returns. A rebind that begins this much later follows
 * another notifier.
 */
#define LATEST_REBIND_NS NS_PER_S

struct stop {
	struct hfk_paging paging; /* the notifier's */
	u64 served_before_ns;
};

struct rebind {
	struct hfk_model *model;
	struct hfk_process *process; /* whose memory the rebind has pinned */
	u64 begin;
	bool restarted;
};

struct state {
	/* By tid: when the thread last entered the driver's notifier. */
	struct hfk_recent invalidators;
	struct hfk_recent stops; /* by the owner's pid */
	struct hfk_recent rebinds; /* by tid */
};

static void free_stop(void *stop)
{
	if (stop)
		hfk_paging_drop(&((struct stop *)stop)->paging);
	free(stop);
}

static void free_rebind(void *value)
{
	struct rebind *rebind = value;

	if (rebind->process) {
		rebind->process->device_paging.stopped--;
		hfk_process_drop(&rebind->model->threads, rebind->process);
	}
	free(rebind);
}

static void start(void *own_state)
{
	*(struct state *)own_state = (struct state){
		.invalidators = { .limit = MAX_ENTRIES, .release = free },
		.stops = { .limit = MAX_ENTRIES, .release = free_stop },
		.rebinds = { .limit = MAX_ENTRIES, .release = free_rebind },
	};
}

static void forget(struct hfk_model *model, void *own_state)
{
	struct state *state = own_state;

	(void)model;
	hfk_recent_clear(&state->invalidators);
	hfk_recent_clear(&state->stops);
	hfk_recent_clear(&state->rebinds);
}

static u32 tid_of(const struct hfk_event *event)
{
	return event->task ? event->task->host_tid : 0;
}

static int on_invalidate(const struct hfk_driver_event *event)
{
	struct state *state = event->state;
	u64 *time = hfk_zalloc(sizeof(*time));

	if (!time)
		return -1;
	*time = event->raw->time;
	return hfk_recent_put(&state->invalidators, tid_of(event->raw), time);
}

/* A notifier that queued no work found the queues stopped already, or found no queues. */
static int note_notifier(struct hfk_model *model, struct state *state,
			 const struct hfk_event *event)
{
	const struct hfk_process *owner = hfk_map_get(&model->threads.processes, event->owner_pid);
	const u64 *entered = hfk_recent_get(&state->invalidators, tid_of(event));
	struct stop *stop;

	if (!event->work || !entered || *entered < event->paging.begin)
		return 0;
	stop = hfk_zalloc(sizeof(*stop));
	if (!stop)
		return -1;
	stop->paging = event->paging;
	stop->paging.via = HFK_VIA_DEVICE;
	stop->paging.culprit = event->task;
	hfk_paging_hold(&stop->paging);
	stop->served_before_ns = owner ? owner->device_paging.served_ns : 0;
	return hfk_recent_put(&state->stops, event->owner_pid, stop);
}

static int on_enter(const struct hfk_driver_event *event)
{
	struct state *state = event->state;
	struct rebind *rebind = hfk_zalloc(sizeof(*rebind));

	if (!rebind)
		return -1;
	rebind->model = event->model;
	rebind->begin = event->raw->time;
	return hfk_recent_put(&state->rebinds, tid_of(event->raw), rebind);
}

static int note_owner(struct rebind *rebind, const struct hfk_event *event)
{
	struct hfk_process *process = hfk_threads_process(&rebind->model->threads, event->target);

	if (!process)
		return -1;
	rebind->process = hfk_process_hold(process);
	process->device_paging.stopped++;
	return 0;
}

static int observe(struct hfk_model *model, void *own_state, struct hfk_event *event)
{
	struct state *state = own_state;
	struct rebind *rebind;

	if (event->type == HFK_RECORD_PAGING && event->paging.cause == HFK_CAUSE_INVALIDATION)
		return note_notifier(model, state, event);
	if (event->type != HFK_RECORD_SERVICE && event->type != HFK_RECORD_FENCE_INIT)
		return 0;
	rebind = hfk_recent_get(&state->rebinds, tid_of(event));
	if (!rebind)
		return 0;
	if (event->type == HFK_RECORD_SERVICE)
		return rebind->process ? 0 : note_owner(rebind, event);
	rebind->restarted |= !strcmp(event->fence.timeline->name, "preempt");
	return 0;
}

static int on_exit_worker(const struct hfk_driver_event *event)
{
	struct state *state = event->state;
	struct rebind *rebind = hfk_recent_take(&state->rebinds, tid_of(event->raw));
	struct stop *stop = NULL;
	int result = 0;

	if (!rebind)
		return 0;
	if (rebind->process)
		stop = hfk_recent_take(&state->stops, rebind->process->host_pid);
	if (stop && rebind->restarted && event->raw->task &&
	    rebind->begin < stop->paging.end + LATEST_REBIND_NS)
		result = hfk_workers_add_stop(event->model, rebind->process, stop->paging,
					      stop->served_before_ns, event->raw);
	free_stop(stop);
	free_rebind(rebind);
	return result;
}

static const struct hfk_event_rule rules[] = {
	{ "xe_vma_userptr_invalidate", on_invalidate },
	{ "xe_vm_rebind_worker_enter", on_enter },
	{ "xe_vm_rebind_worker_exit", on_exit_worker },
};

const struct hfk_driver_ops hfk_xe_rebind_ops = {
	.rules = rules,
	.rule_count = ARRAY_SIZE(rules),
	.state_size = sizeof(struct state),
	.start = start,
	.observe = observe,
	.forget = forget,
};
