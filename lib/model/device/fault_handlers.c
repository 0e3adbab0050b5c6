// SPDX-License-Identifier: LGPL-2.1
#include <stdlib.h>
#include <string.h>

#include "model/model.h"

#define MAX_BRACKETS 4096
/* A driver lets the device go on before it returns, so a job may finish this much earlier. */
#define TAIL_NS (250 * NS_PER_US)

/* A stretch is the part of a bracket that is spent on one buffer of one process. */
struct hfk_bracket {
	const struct hfk_server *server;
	struct hfk_task *worker;
	unsigned int depth;
	bool prefetches;
	bool in_call; /* of HMM or GUP */
	u64 faults_in_call_ns;

	bool named; /* whose the stretch is has been told, though perhaps as nobody's */
	struct hfk_process *process; /* these two are NULL for nobody's */
	struct hfk_bout *bout;
	u64 paged_ns;
	struct hfk_paging rest; /* it holds only its culprit */
};

struct hfk_bracket *hfk_bracket_of(const struct hfk_model *model, const struct hfk_event *event)
{
	return event->task ? hfk_map_get(&model->brackets.by_tid, event->task->host_tid) : NULL;
}

static void begin_stretch(struct hfk_bracket *bracket, u64 time)
{
	hfk_put(bracket->rest.culprit);
	bracket->rest = (struct hfk_paging){
		.begin = time, .calls = 1, .cause = HFK_CAUSE_FAULT_SERVICE, .via = HFK_VIA_DEVICE
	};
	bracket->paged_ns = 0;
}

static void leave_bout(struct hfk_bracket *bracket)
{
	if (!bracket->bout)
		return;
	bracket->bout->serving--;
	bracket->process->services.serving--;
	hfk_bout_drop(bracket->bout);
	bracket->bout = NULL;
}

static int join_bout(struct hfk_model *model, struct hfk_bracket *bracket,
		     struct hfk_mapping *mapping)
{
	struct hfk_process *process = bracket->process;
	struct hfk_bout *bout = hfk_services_find_bout(&process->services, bracket->server, mapping,
						       bracket->rest.begin);

	if (!bout)
		return -1;
	leave_bout(bracket);
	bracket->bout = bout;
	bout->serving++;
	process->services.serving++;
	bout->last_begin = max_u64(bout->last_begin, bracket->rest.begin);
	bout->lone |= bracket->server->own_jobs || !hfk_has_job_for(process, bout);
	return bout->lone ? hfk_lone_extend(model, process, bout) : 0;
}

static void disown(struct hfk_model *model, struct hfk_bracket *bracket)
{
	leave_bout(bracket);
	if (bracket->process)
		hfk_process_drop(&model->threads, bracket->process);
	bracket->process = NULL;
}

static void free_bracket(struct hfk_model *model, struct hfk_bracket *bracket)
{
	if (!bracket)
		return;
	disown(model, bracket);
	hfk_put(bracket->rest.culprit);
	hfk_put(bracket->worker);
	free(bracket);
}

static int add_service(struct hfk_bracket *bracket, const struct hfk_paging *paging)
{
	struct hfk_services *services = &bracket->process->services;

	/* A pause of the GPU's queues leaves this time out, but not a NIC's. */
	if (!bracket->server->own_jobs)
		services->served_ns += paging->ns;
	return hfk_services_add(services, paging, bracket->worker, bracket->bout);
}

static bool had_job_for(const struct hfk_process *process, const struct hfk_bout *bout)
{
	const struct hfk_job *job;

	if (hfk_has_job_for(process, bout))
		return true;
	TAILQ_FOREACH(job, &process->jobs, process_link)
		if (hfk_may_wait_for(job, bout) && job->done >= bout->end)
			return true;
	return false;
}

/* A job that finished in the tail has not shown that it could go on without the bout. */
static void excuse_jobs_done_since(struct hfk_model *model, const struct hfk_bout *bout, u64 time)
{
	struct hfk_job *job;
	size_t i;

	TAILQ_FOREACH(job, &model->finished, link)
		for (i = 0; job->done >= time && i < ARRAY_SIZE(job->outlasting); i++)
			if (job->outlasting[i] == bout)
				job->outlasting[i] = NULL;
}

static int charge_rest(struct hfk_model *model, struct hfk_bracket *bracket, u64 time)
{
	struct hfk_bout *bout = bracket->bout;
	struct hfk_paging rest = bracket->rest;

	rest.mapping = bout->mapping;
	rest.end = time;
	rest.ns = sub_sat(time - rest.begin, bracket->paged_ns);
	model->paging_ns += rest.ns;
	bout->end = max_u64(bout->end, sub_sat(time, TAIL_NS));
	if (bout->serving == 1)
		excuse_jobs_done_since(model, bout, bout->end);
	bout->lone |= !had_job_for(bracket->process, bout);
	if (bout->lone && hfk_lone_extend(model, bracket->process, bout))
		return -1;
	return add_service(bracket, &rest);
}

static void count_ownerless(struct hfk_brackets *brackets, const char *driver, u64 ns)
{
	if (!ns)
		return;
	if (!brackets->ownerless_ns)
		brackets->ownerless_driver = driver;
	else if (brackets->ownerless_driver && strcmp(brackets->ownerless_driver, driver) != 0)
		brackets->ownerless_driver = NULL;
	brackets->ownerless_ns += ns;
}

static int end_stretch(struct hfk_model *model, struct hfk_bracket *bracket, u64 time)
{
	int result = 0;

	time = max_u64(time, bracket->rest.begin);
	if (bracket->process && bracket->bout)
		result = charge_rest(model, bracket, time);
	else if (!bracket->prefetches)
		count_ownerless(&model->brackets, bracket->server->driver,
				time - bracket->rest.begin);
	begin_stretch(bracket, time);
	return result;
}

/* From @time on, the bracket serves @mapping of @process, or nobody if that is NULL. */
static int turn_to(struct hfk_model *model, struct hfk_bracket *bracket,
		   struct hfk_process *process, struct hfk_mapping *mapping, u64 time)
{
	const struct hfk_bout *bout = bracket->bout;
	bool same = bracket->named && process == bracket->process;

	if (bracket->prefetches || (same && (!bout || hfk_is_placeless(mapping) ||
					     hfk_same_buffer(bout->mapping, mapping))))
		return 0;
	/* What came before the first owner, or before its first buffer, was spent on that. */
	if (bracket->named && !(same && hfk_is_placeless(bout->mapping)) &&
	    end_stretch(model, bracket, time))
		return -1;
	bracket->named = true;
	if (!same)
		disown(model, bracket);
	if (!process)
		return 0;
	if (!same)
		bracket->process = hfk_process_hold(process);
	return join_bout(model, bracket, mapping);
}

/* NULL if it is not watched. */
static struct hfk_process *process_of(const struct hfk_model *model, u32 host_pid)
{
	return hfk_map_get(&model->threads.processes, host_pid);
}

int hfk_bracket_enter(struct hfk_model *model, const struct hfk_event *event,
		      const struct hfk_server *server)
{
	struct hfk_bracket *bracket = hfk_bracket_of(model, event);
	struct hfk_map *open = &model->brackets.by_tid;

	if (!event->task || !(event->flags & HFK_CONTEXT_KERNEL))
		return 0;
	/* No such function calls itself, so that would mean that a return was missed. */
	if (bracket && bracket->server != server &&
	    bracket->worker->start_time == event->task->start_time) {
		bracket->depth++;
		return 0;
	}
	free_bracket(model, hfk_map_remove(open, event->task->host_tid));
	if (open->count == MAX_BRACKETS)
		hfk_brackets_forget(model);
	bracket = hfk_zalloc(sizeof(*bracket));
	if (!bracket || hfk_map_put(open, event->task->host_tid, bracket)) {
		free(bracket);
		return -1;
	}
	bracket->server = server;
	bracket->worker = hfk_get(event->task);
	bracket->prefetches = server->prefetches;
	begin_stretch(bracket, event->time);
	return 0;
}

int hfk_bracket_leave(struct hfk_model *model, const struct hfk_event *event)
{
	struct hfk_bracket *bracket = hfk_bracket_of(model, event);
	int result;

	if (!bracket || bracket->depth--)
		return 0;
	result = end_stretch(model, bracket, event->time);
	free_bracket(model, hfk_map_remove(&model->brackets.by_tid, event->task->host_tid));
	return result;
}

int hfk_bracket_name_owner(struct hfk_model *model, const struct hfk_event *event, u32 host_pid)
{
	struct hfk_bracket *bracket = hfk_bracket_of(model, event);

	if (!bracket)
		return 0;
	if (!hfk_model_no_mapping(model))
		return -1;
	return turn_to(model, bracket, process_of(model, host_pid), model->no_mapping, event->time);
}

int hfk_bracket_resume(struct hfk_model *model, const struct hfk_event *event)
{
	struct hfk_bracket *bracket = hfk_bracket_of(model, event);
	int result;

	if (!bracket)
		return 0;
	result = end_stretch(model, bracket, event->time);
	disown(model, bracket);
	bracket->prefetches = true;
	return result;
}

int hfk_brackets_begin_wait(struct hfk_model *model, struct hfk_process *process)
{
	struct hfk_bracket *bracket;
	size_t cursor = 0;

	hfk_services_end_lone_bouts(&process->services);
	while ((bracket = hfk_map_next(&model->brackets.by_tid, &cursor)))
		if (bracket->process == process && bracket->bout && bracket->bout->over &&
		    (end_stretch(model, bracket, model->now) ||
		     join_bout(model, bracket, bracket->bout->mapping)))
			return -1;
	return 0;
}

int hfk_bracket_begin_service(struct hfk_model *model, struct hfk_bracket *bracket,
			      const struct hfk_event *event)
{
	struct hfk_process *process = hfk_threads_process(&model->threads, event->target);

	if (!process)
		return -1;
	bracket->in_call = true;
	bracket->faults_in_call_ns = 0;
	return turn_to(model, bracket, process, event->served, event->time);
}

/* Pages that the device had, and lost, would not have faulted but for whoever took them. */
static void name_invalidator(struct hfk_bracket *bracket, struct hfk_paging *paging)
{
	struct hfk_invalidations *lost = &bracket->process->services.invalidations;
	const struct hfk_invalidation *invalidation =
		hfk_invalidations_find(lost, paging->address, paging->address + paging->length);

	if (!invalidation)
		return;
	hfk_get(invalidation->culprit);
	hfk_put(bracket->rest.culprit);
	bracket->rest.cause = HFK_CAUSE_INVALIDATION;
	bracket->rest.culprit = paging->culprit = invalidation->culprit;
	bracket->rest.detail = paging->detail = invalidation->reason;
}

static int add_owned(struct hfk_bracket *bracket, const struct hfk_paging *paging)
{
	struct hfk_paging copy = *paging;

	bracket->paged_ns += paging->ns;
	hfk_paging_add(&bracket->rest, &(struct hfk_paging){ .begin = UINT64_MAX,
							     .address = paging->address,
							     .length = paging->length });
	bracket->bout->end = max_u64(bracket->bout->end, paging->end);
	if (!bracket->server->own_jobs)
		return add_service(bracket, paging);
	name_invalidator(bracket, &copy);
	if (add_service(bracket, &copy))
		return -1;
	if (paging->cause != HFK_CAUSE_PINNING || paging->failures)
		return 0;
	return hfk_invalidations_remove(&bracket->process->services.invalidations, paging->address,
					paging->address + paging->length);
}

int hfk_bracket_add_paging(struct hfk_model *model, struct hfk_bracket *bracket,
			   struct hfk_paging *paging)
{
	u32 owner_pid = paging->mapping->owner_pid;

	/* It lies inside a fault, or in the rest. */
	if (paging->cause == HFK_CAUSE_INVALIDATION) {
		paging->ns = 0;
		return 0;
	}
	paging->via = HFK_VIA_DEVICE;
	if (paging->cause == HFK_CAUSE_PINNING) {
		paging->ns = sub_sat(paging->ns, bracket->faults_in_call_ns);
		bracket->faults_in_call_ns = 0;
		bracket->in_call = false;
	} else if (bracket->in_call) {
		bracket->faults_in_call_ns += paging->ns;
	} else if (!hfk_is_placeless(paging->mapping) &&
		   turn_to(model, bracket, process_of(model, owner_pid), paging->mapping,
			   paging->begin)) {
		return -1;
	}
	if (!bracket->bout)
		return 0;
	/* If a wait began in the middle of it, the earlier part is in that stretch's rest. */
	*paging = hfk_paging_within(paging, bracket->rest.begin, UINT64_MAX);
	return add_owned(bracket, paging);
}

void hfk_brackets_forget(struct hfk_model *model)
{
	struct hfk_bracket *bracket;
	size_t cursor = 0;

	while ((bracket = hfk_map_next(&model->brackets.by_tid, &cursor)))
		free_bracket(model, bracket);
	hfk_map_clear(&model->brackets.by_tid, NULL);
}
