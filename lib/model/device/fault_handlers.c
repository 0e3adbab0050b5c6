// SPDX-License-Identifier: LGPL-2.1
/*
 * Times each call of a driver's fault handler, and gives that time to the process that was served.
 */
#include <stdlib.h>
#include <string.h>

#include "model/device/fault_handlers.h"
#include "model/device/synthetic_jobs.h"

#define MAX_OPEN_CALLS 4096
/* A handler resumes the device before it returns, so a job may finish up to this much earlier. */
#define TAIL_NS (250 * NS_PER_US)

/*
 * One call of a fault handler. An interval is the part of it that is spent on one buffer of one
 * process.
 */
struct hfk_fault_handler_call {
	const struct hfk_fault_handler *handler;
	struct hfk_task *worker;
	unsigned int depth;
	bool prefetches;
	bool makes_room;
	bool in_pin; /* inside a call of HMM or GUP */
	u64 faults_in_pin_ns;

	bool named; /* the interval's owner has been told, though perhaps as nobody */
	struct hfk_process *process; /* this and @burst are NULL if the interval is nobody's */
	struct hfk_fault_burst *burst;
	u64 paged_ns;
	/* The interval's time outside paging; holds a reference only to its culprit. */
	struct hfk_paging rest;
};

struct hfk_fault_handler_call *hfk_fault_handler_call_of(const struct hfk_model *model,
							 const struct hfk_event *event)
{
	return event->task ? hfk_map_get(&model->handler_calls.by_tid, event->task->host_tid) :
			     NULL;
}

static void begin_interval(struct hfk_fault_handler_call *call, u64 time)
{
	hfk_put(call->rest.culprit);
	call->rest = (struct hfk_paging){
		.begin = time, .calls = 1, .cause = HFK_CAUSE_FAULT_SERVICE, .via = HFK_VIA_DEVICE
	};
	call->paged_ns = 0;
	if (call->makes_room) {
		call->rest.cause = HFK_CAUSE_BUFFER_MOVE;
		call->rest.detail = HFK_DIRECTION_TO_HOST;
		call->rest.trigger = HFK_TRIGGER_OVERSUBSCRIPTION;
	}
}

static void leave_burst(struct hfk_fault_handler_call *call)
{
	if (!call->burst)
		return;
	call->burst->serving--;
	call->process->device_paging.serving--;
	hfk_fault_burst_drop(call->burst);
	call->burst = NULL;
}

static int join_burst(struct hfk_model *model, struct hfk_fault_handler_call *call,
		      struct hfk_mapping *mapping)
{
	struct hfk_process *process = call->process;
	struct hfk_fault_burst *burst = hfk_device_paging_find_burst(
		&process->device_paging, call->handler, mapping, call->rest.begin);

	if (!burst)
		return -1;
	leave_burst(call);
	call->burst = burst;
	burst->serving++;
	process->device_paging.serving++;
	burst->last_begin = max_u64(burst->last_begin, call->rest.begin);
	burst->jobless |= call->handler->own_jobs || !hfk_has_job_for(process, burst);
	return burst->jobless ? hfk_synthetic_job_extend(model, process, burst) : 0;
}

static void disown(struct hfk_model *model, struct hfk_fault_handler_call *call)
{
	leave_burst(call);
	if (call->process)
		hfk_process_drop(&model->threads, call->process);
	call->process = NULL;
}

static void free_call(struct hfk_model *model, struct hfk_fault_handler_call *call)
{
	if (!call)
		return;
	disown(model, call);
	hfk_put(call->rest.culprit);
	hfk_put(call->worker);
	free(call);
}

static int add_to_device(struct hfk_fault_handler_call *call, const struct hfk_paging *paging)
{
	struct hfk_device_paging *device = &call->process->device_paging;

	/* A pause of the GPU's queues subtracts served_ns, which therefore omits a NIC's faults. */
	if (!call->handler->own_jobs)
		device->served_ns += paging->ns;
	return hfk_device_paging_add(device, paging, call->worker, call->burst);
}

static bool had_job_for(const struct hfk_process *process, const struct hfk_fault_burst *burst)
{
	const struct hfk_job *job;

	if (hfk_has_job_for(process, burst))
		return true;
	TAILQ_FOREACH(job, &process->jobs, process_link)
		if (hfk_may_wait_for(job, burst) && job->done >= burst->end)
			return true;
	return false;
}

/* A job that finished in the handler's last TAIL_NS may well have waited for the burst. */
static void excuse_jobs_done_since(struct hfk_model *model, const struct hfk_fault_burst *burst,
				   u64 time)
{
	struct hfk_job *job;
	size_t i;

	TAILQ_FOREACH(job, &model->finished, link)
		for (i = 0; job->done >= time && i < ARRAY_SIZE(job->outlasting); i++)
			if (job->outlasting[i] == burst)
				job->outlasting[i] = NULL;
}

static int charge_rest(struct hfk_model *model, struct hfk_fault_handler_call *call, u64 time)
{
	struct hfk_fault_burst *burst = call->burst;
	struct hfk_paging rest = call->rest;

	rest.mapping = burst->mapping;
	rest.end = time;
	rest.ns = sub_sat(time - rest.begin, call->paged_ns);
	model->paging_ns += rest.ns;
	burst->end = max_u64(burst->end, sub_sat(time, TAIL_NS));
	if (burst->serving == 1)
		excuse_jobs_done_since(model, burst, burst->end);
	burst->jobless |= !had_job_for(call->process, burst);
	if (burst->jobless && hfk_synthetic_job_extend(model, call->process, burst))
		return -1;
	return add_to_device(call, &rest);
}

static void count_ownerless(struct hfk_fault_handler_calls *handler_calls, const char *driver,
			    u64 ns)
{
	if (!ns)
		return;
	if (!handler_calls->ownerless_ns)
		handler_calls->ownerless_driver = driver;
	else if (handler_calls->ownerless_driver &&
		 strcmp(handler_calls->ownerless_driver, driver) != 0)
		handler_calls->ownerless_driver = NULL;
	handler_calls->ownerless_ns += ns;
}

static int end_interval(struct hfk_model *model, struct hfk_fault_handler_call *call, u64 time)
{
	int result = 0;

	time = max_u64(time, call->rest.begin);
	if (call->process && call->burst)
		result = charge_rest(model, call, time);
	else if (!call->prefetches)
		count_ownerless(&model->handler_calls, call->handler->driver,
				time - call->rest.begin);
	begin_interval(call, time);
	return result;
}

/* From @time on, the handler call serves @mapping of @process, or nobody if that is NULL. */
static int turn_to(struct hfk_model *model, struct hfk_fault_handler_call *call,
		   struct hfk_process *process, struct hfk_mapping *mapping, u64 time)
{
	const struct hfk_fault_burst *burst = call->burst;
	bool same = call->named && process == call->process;

	if (call->prefetches || call->makes_room ||
	    (same &&
	     (!burst || hfk_is_placeless(mapping) || hfk_same_buffer(burst->mapping, mapping))))
		return 0;
	/* The time before the first owner or buffer is known counts for that owner or buffer. */
	if (call->named && !(same && hfk_is_placeless(burst->mapping)) &&
	    end_interval(model, call, time))
		return -1;
	call->named = true;
	if (!same)
		disown(model, call);
	if (!process)
		return 0;
	if (!same)
		call->process = hfk_process_hold(process);
	return join_burst(model, call, mapping);
}

/* NULL if the process is not watched. */
static struct hfk_process *process_of(const struct hfk_model *model, u32 host_pid)
{
	return hfk_map_get(&model->threads.processes, host_pid);
}

int hfk_fault_handler_enter(struct hfk_model *model, const struct hfk_event *event,
			    const struct hfk_fault_handler *handler)
{
	struct hfk_fault_handler_call *call = hfk_fault_handler_call_of(model, event);
	struct hfk_map *open = &model->handler_calls.by_tid;

	if (!event->task || !(event->flags & HFK_CONTEXT_KERNEL))
		return 0;
	/* No handler calls itself, so the same handler again means that its return was missed. */
	if (call && call->handler != handler &&
	    call->worker->start_time == event->task->start_time) {
		call->depth++;
		return 0;
	}
	free_call(model, hfk_map_remove(open, event->task->host_tid));
	if (open->count == MAX_OPEN_CALLS)
		hfk_fault_handlers_forget(model);
	call = hfk_zalloc(sizeof(*call));
	if (!call || hfk_map_put(open, event->task->host_tid, call)) {
		free(call);
		return -1;
	}
	call->handler = handler;
	call->worker = hfk_get(event->task);
	call->prefetches = handler->prefetches;
	begin_interval(call, event->time);
	return 0;
}

int hfk_fault_handler_leave(struct hfk_model *model, const struct hfk_event *event)
{
	struct hfk_fault_handler_call *call = hfk_fault_handler_call_of(model, event);
	int result;

	if (!call || call->depth--)
		return 0;
	result = end_interval(model, call, event->time);
	free_call(model, hfk_map_remove(&model->handler_calls.by_tid, event->task->host_tid));
	return result;
}

int hfk_fault_handler_name_owner(struct hfk_model *model, const struct hfk_event *event,
				 u32 host_pid)
{
	struct hfk_fault_handler_call *call = hfk_fault_handler_call_of(model, event);

	if (!call)
		return 0;
	if (!hfk_model_no_mapping(model))
		return -1;
	return turn_to(model, call, process_of(model, host_pid), model->no_mapping, event->time);
}

int hfk_fault_handler_make_room(struct hfk_model *model, const struct hfk_event *event, bool begins)
{
	struct hfk_fault_handler_call *call = hfk_fault_handler_call_of(model, event);

	if (!call)
		return 0;
	call->makes_room = begins;
	return end_interval(model, call, event->time);
}

int hfk_fault_handler_resume(struct hfk_model *model, const struct hfk_event *event)
{
	struct hfk_fault_handler_call *call = hfk_fault_handler_call_of(model, event);
	int result;

	if (!call)
		return 0;
	result = end_interval(model, call, event->time);
	disown(model, call);
	call->prefetches = true;
	return result;
}

int hfk_fault_handlers_begin_wait(struct hfk_model *model, struct hfk_process *process)
{
	struct hfk_fault_handler_call *call;
	size_t cursor = 0;

	hfk_device_paging_end_jobless_bursts(&process->device_paging);
	while ((call = hfk_map_next(&model->handler_calls.by_tid, &cursor)))
		if (call->process == process && call->burst && call->burst->over &&
		    (end_interval(model, call, model->now) ||
		     join_burst(model, call, call->burst->mapping)))
			return -1;
	return 0;
}

int hfk_fault_handler_begin_pin(struct hfk_model *model, struct hfk_fault_handler_call *call,
				const struct hfk_event *event)
{
	struct hfk_process *process = hfk_threads_process(&model->threads, event->target);

	if (!process)
		return -1;
	call->in_pin = true;
	call->faults_in_pin_ns = 0;
	return turn_to(model, call, process, event->served, event->time);
}

/* If the device had these pages and lost them, blames the fault on the task that took them. */
static void name_invalidator(struct hfk_fault_handler_call *call, struct hfk_paging *paging)
{
	struct hfk_invalidations *lost = &call->process->device_paging.invalidations;
	const struct hfk_invalidation *invalidation =
		hfk_invalidations_find(lost, paging->address, paging->address + paging->length);

	if (!invalidation)
		return;
	hfk_get(invalidation->culprit);
	hfk_put(call->rest.culprit);
	call->rest.cause = HFK_CAUSE_INVALIDATION;
	call->rest.culprit = paging->culprit = invalidation->culprit;
	call->rest.detail = paging->detail = invalidation->reason;
}

static int add_owned(struct hfk_fault_handler_call *call, const struct hfk_paging *paging)
{
	struct hfk_paging copy = *paging;

	call->paged_ns += paging->ns;
	hfk_paging_add(&call->rest, &(struct hfk_paging){ .begin = UINT64_MAX,
							  .address = paging->address,
							  .length = paging->length });
	call->burst->end = max_u64(call->burst->end, paging->end);
	if (!call->handler->own_jobs)
		return add_to_device(call, paging);
	name_invalidator(call, &copy);
	if (add_to_device(call, &copy))
		return -1;
	if (paging->cause != HFK_CAUSE_PINNING || paging->failures)
		return 0;
	return hfk_invalidations_remove(&call->process->device_paging.invalidations,
					paging->address, paging->address + paging->length);
}

int hfk_fault_handler_add_paging(struct hfk_model *model, struct hfk_fault_handler_call *call,
				 struct hfk_paging *paging)
{
	u32 owner_pid = paging->mapping->owner_pid;

	/* An invalidation's time is counted already, in a fault or in the interval's rest. */
	if (paging->cause == HFK_CAUSE_INVALIDATION) {
		paging->ns = 0;
		return 0;
	}
	paging->via = HFK_VIA_DEVICE;
	if (paging->cause == HFK_CAUSE_PINNING) {
		paging->ns = sub_sat(paging->ns, call->faults_in_pin_ns);
		call->faults_in_pin_ns = 0;
		call->in_pin = false;
	} else if (call->in_pin) {
		call->faults_in_pin_ns += paging->ns;
	} else if (!hfk_is_placeless(paging->mapping) &&
		   turn_to(model, call, process_of(model, owner_pid), paging->mapping,
			   paging->begin)) {
		return -1;
	}
	if (!call->burst)
		return 0;
	/*
	 * If a wait began in the middle of this paging, the earlier part is in the previous
	 * interval.
	 */
	*paging = hfk_paging_within(paging, call->rest.begin, UINT64_MAX);
	return add_owned(call, paging);
}

void hfk_fault_handlers_forget(struct hfk_model *model)
{
	struct hfk_fault_handler_call *call;
	size_t cursor = 0;

	while ((call = hfk_map_next(&model->handler_calls.by_tid, &cursor)))
		free_call(model, call);
	hfk_map_clear(&model->handler_calls.by_tid, NULL);
}
