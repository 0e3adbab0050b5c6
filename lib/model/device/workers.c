// SPDX-License-Identifier: LGPL-2.1
/*
 * Follows kernel workers' pins, and the pauses that those pins end, into a process's device
 * paging.
 */
#include <stdlib.h>

#include "model/device/synthetic_jobs.h"
#include "model/device/workers.h"

#define MAX_WORKERS 4096
#define MAX_PAUSES 4096

/* A worker's current pin, or else its last. */
struct worker {
	struct hfk_process *process;
	struct hfk_fault_burst *burst;
	bool in_pin;
	u64 begin;
	u64 faults_ns;
	struct hfk_last_fault last_fault;
	/* The time between the pin's faults, with the cause of the last fault. */
	struct hfk_paging between;
	u64 address;
	u64 length;
};

struct pause {
	struct hfk_paging paging;
	u32 owner_pid;
	u64 served_before_ns;
};

static void free_pause(void *pause)
{
	hfk_paging_drop(&((struct pause *)pause)->paging);
	free(pause);
}

void hfk_workers_init(struct hfk_workers *workers)
{
	*workers = (struct hfk_workers){
		.pauses = { .limit = MAX_PAUSES, .release = free_pause },
		.faults = { .limit = MAX_WORKERS, .release = free },
	};
}

static void leave_pin(struct worker *worker)
{
	if (!worker->burst || !worker->in_pin)
		return;
	worker->in_pin = false;
	worker->burst->serving--;
	worker->process->device_paging.serving--;
}

static void free_worker(struct hfk_model *model, struct worker *worker)
{
	if (!worker)
		return;
	leave_pin(worker);
	hfk_paging_drop(&worker->between);
	hfk_fault_burst_drop(worker->burst);
	hfk_process_drop(&model->threads, worker->process);
	free(worker);
}

void hfk_workers_forget(struct hfk_model *model)
{
	struct worker *worker;
	size_t cursor = 0;

	while ((worker = hfk_map_next(&model->workers.by_tid, &cursor)))
		free_worker(model, worker);
	hfk_map_clear(&model->workers.by_tid, NULL);
	hfk_recent_clear(&model->workers.pauses);
}

/* Paging that no job was in flight for is a job itself. */
static int check_jobless(struct hfk_model *model, const struct worker *worker,
			 struct hfk_fault_burst *burst)
{
	burst->jobless |= !hfk_has_job_for(worker->process, burst);
	return burst->jobless ? hfk_synthetic_job_extend(model, worker->process, burst) : 0;
}

int hfk_workers_begin_pin(struct hfk_model *model, const struct hfk_event *event)
{
	struct hfk_map *workers = &model->workers.by_tid;
	struct hfk_process *process = hfk_threads_process(&model->threads, event->target);
	struct worker *worker = process ? hfk_zalloc(sizeof(*worker)) : NULL;

	if (!worker)
		return -1;
	worker->process = hfk_process_hold(process);
	worker->begin = event->time;
	free_worker(model, hfk_map_remove(workers, event->task->host_tid));
	if (workers->count == MAX_WORKERS)
		hfk_workers_forget(model);
	worker->burst = hfk_device_paging_find_burst(&process->device_paging, NULL, event->served,
						     event->time);
	if (!worker->burst || hfk_map_put(workers, event->task->host_tid, worker)) {
		free_worker(model, worker);
		return -1;
	}
	if (process->device_paging.stopped) {
		worker->burst->pause = true;
		worker->burst->without_fences = true;
	}
	worker->in_pin = true;
	worker->burst->serving++;
	worker->burst->last_begin = event->time;
	process->device_paging.serving++;
	return check_jobless(model, worker, worker->burst);
}

static int add_to_device(struct worker *worker, struct hfk_task *task,
			 const struct hfk_paging *paging)
{
	struct hfk_device_paging *device = &worker->process->device_paging;

	device->served_ns += paging->ns;
	return hfk_device_paging_add(device, paging, task, worker->burst);
}

static int add_fault(struct worker *worker, struct hfk_task *task, const struct hfk_paging *paging)
{
	u64 between_ns = worker->between.ns + hfk_time_between_faults(&worker->last_fault, paging);

	worker->faults_ns += paging->ns;
	hfk_paging_hold(paging);
	hfk_paging_drop(&worker->between);
	worker->between = *paging;
	worker->between.begin = worker->begin;
	worker->between.ns = between_ns;
	worker->between.faults = 0;
	worker->between.major = 0;
	return add_to_device(worker, task, paging);
}

static int end_pin(struct hfk_model *model, struct worker *worker, struct hfk_event *event)
{
	struct hfk_paging rest;

	event->paging.ns = sub_sat(event->paging.ns, worker->faults_ns);
	worker->between.ns = min_u64(worker->between.ns, event->paging.ns);
	rest = event->paging;
	rest.ns -= worker->between.ns;
	worker->address = rest.address;
	worker->length = rest.length;
	worker->burst->end = event->time;
	leave_pin(worker);
	if (check_jobless(model, worker, worker->burst) ||
	    add_to_device(worker, event->task, &worker->between))
		return -1;
	return add_to_device(worker, event->task, &rest);
}

int hfk_workers_add_paging(struct hfk_model *model, struct hfk_event *event, u64 inside_ns)
{
	struct worker *worker = hfk_map_get(&model->workers.by_tid, event->task->host_tid);
	struct hfk_paging *paging = &event->paging;

	/* An unwatched thread's time in a notifier delays no job. The device's delay is a pause. */
	if (paging->cause == HFK_CAUSE_INVALIDATION) {
		paging->ns = 0;
		return 0;
	}
	if (!worker || !worker->in_pin) {
		paging->ns = sub_sat(paging->ns, inside_ns);
		model->worker_paging_ns += paging->ns;
		return 0;
	}
	paging->via = HFK_VIA_DEVICE;
	if (paging->cause == HFK_CAUSE_PINNING)
		return end_pin(model, worker, event);
	return add_fault(worker, event->task, paging);
}

int hfk_workers_begin_pause(struct hfk_model *model, const struct hfk_event *event)
{
	struct hfk_process *process = hfk_map_get(&model->threads.processes, event->owner_pid);
	struct pause *pause;

	if (event->paging.cause != HFK_CAUSE_INVALIDATION || event->time < model->trusted_since)
		return 0;
	pause = hfk_zalloc(sizeof(*pause));
	if (!pause)
		return -1;
	pause->paging = event->paging;
	pause->paging.via = HFK_VIA_DEVICE;
	pause->paging.culprit = event->task;
	hfk_paging_hold(&pause->paging);
	pause->owner_pid = event->owner_pid;
	if (process)
		process->device_paging.pause_is_open = true;
	pause->served_before_ns = process ? process->device_paging.served_ns : 0;
	return hfk_recent_put(&model->workers.pauses, event->work, pause);
}

/* Adds a pause that ends now, less the workers' paging meanwhile, which has its own cause. */
static int add_pause(struct hfk_model *model, struct hfk_process *process, struct hfk_paging paging,
		     u64 served_before_ns, const struct hfk_event *event,
		     struct hfk_fault_burst *burst)
{
	struct hfk_device_paging *device = &process->device_paging;

	paging.mapping = burst->mapping;
	paging.begin = min_u64(max_u64(paging.begin, device->paused_until), event->time);
	paging.end = event->time;
	paging.ns =
		sub_sat(paging.end - paging.begin, sub_sat(device->served_ns, served_before_ns));
	device->paused_until = paging.end;
	device->paused_ns += paging.ns;
	device->pause_is_open = false;
	model->paging_ns += paging.ns;
	burst->begin = paging.begin;
	burst->pause = true;
	if (burst->jobless && hfk_synthetic_job_extend(model, process, burst))
		return -1;
	return hfk_device_paging_add(device, &paging, event->task, burst);
}

/* The notifier knows only the first page that was touched, and not its buffer. */
static struct hfk_fault_burst *burst_restored_by(const struct worker *worker,
						 struct hfk_paging *paging)
{
	paging->address = worker->address;
	paging->length = worker->length;
	return hfk_fault_burst_new(worker->burst->mapping, paging->begin);
}

static int add_notifier_pause(struct hfk_model *model, struct worker *worker, struct pause *pause,
			      const struct hfk_event *event)
{
	struct hfk_fault_burst *burst = burst_restored_by(worker, &pause->paging);
	int result;

	if (!burst)
		return -1;
	/* The restore is a part of the pause, and goes to the same job. */
	worker->burst->pause = true;
	worker->burst->jobless = !worker->process->in_flight && worker->burst->jobless;
	/* The device runs again before the work has quite ended, so its job may be done already. */
	burst->end = worker->burst->end;
	burst->jobless = worker->burst->jobless;
	result = add_pause(model, worker->process, pause->paging, pause->served_before_ns, event,
			   burst);
	hfk_fault_burst_drop(burst);
	return result;
}

int hfk_workers_add_stop(struct hfk_model *model, struct hfk_process *process,
			 struct hfk_paging paging, u64 served_before_ns,
			 const struct hfk_event *event)
{
	struct worker *worker = hfk_map_get(&model->workers.by_tid, event->task->host_tid);
	struct hfk_fault_burst *burst = NULL;
	int result;

	if (worker && worker->process == process && worker->begin >= paging.begin)
		burst = burst_restored_by(worker, &paging);
	else if (hfk_model_no_mapping(model))
		burst = hfk_fault_burst_new(model->no_mapping, paging.begin);
	if (!burst)
		return -1;
	burst->end = event->time;
	burst->without_fences = true;
	burst->jobless = !hfk_has_job_for(process, burst);
	result = add_pause(model, process, paging, served_before_ns, event, burst);
	hfk_fault_burst_drop(burst);
	return result;
}

int hfk_workers_end_pause(struct hfk_model *model, const struct hfk_event *event)
{
	struct worker *worker = hfk_map_get(&model->workers.by_tid, event->task->host_tid);
	struct pause *pause = hfk_recent_get(&model->workers.pauses, event->work);
	int result;

	if (!pause || !worker || worker->in_pin || worker->process->host_pid != pause->owner_pid ||
	    worker->begin < max_u64(pause->paging.begin, event->work_begin))
		return 0;
	hfk_recent_take(&model->workers.pauses, event->work);
	result = add_notifier_pause(model, worker, pause, event);
	free_pause(pause);
	return result;
}
