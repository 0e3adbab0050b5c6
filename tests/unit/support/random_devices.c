// SPDX-License-Identifier: GPL-2.0
/* The random scene's GPU scheduler, and its kernel workers. */
#include "devices.h"
#include "random_scene.h"

#define SCHEDULERS 2
#define WORKERS 2
/* Each takes several of the scene's names. */
#define MOST_JOBS 50
#define FIRST_WORKER_TID 2000

struct queued_job {
	u64 seqno;
	const struct queued_job *after; /* or NULL */
	bool done;
};

/* It works in order, with up to two jobs on its ring. */
struct scheduler {
	struct hfk_timeline *ring;
	struct queued_job jobs[MOST_JOBS];
	size_t queued;
	size_t handed_over;
	size_t done;
};

struct worker {
	struct hfk_task *task;
	struct hfk_task *owner; /* this and the next last from one pin to another */
	size_t buffer;
	double serving_since; /* these three are 0 unless that is under way */
	double faulting_since;
	double paused_since;
	u64 faults_ns;
	bool restored;
};

static struct devices {
	struct scheduler schedulers[SCHEDULERS];
	struct worker workers[WORKERS];
	size_t jobs;
} devices;

void begin_random_devices(void)
{
	size_t i;

	devices = (struct devices){ 0 };
	use_scheduler(random_below(2) ? OLD_NAMES : NEW_NAMES);
	for (i = 0; i < SCHEDULERS; i++) {
		use_ring("drm_sched", i ? "dma" : "gfx");
		devices.schedulers[i].ring = scene.ring;
	}
	for (i = 0; i < WORKERS; i++)
		devices.workers[i].task =
			random_new_task(FIRST_WORKER_TID + i, FIRST_WORKER_TID + i);
}

void queue_random_job(void)
{
	struct scheduler *scheduler = &devices.schedulers[random_below(SCHEDULERS)];
	const struct scheduler *other = &devices.schedulers[random_below(SCHEDULERS)];
	struct queued_job *job = &scheduler->jobs[scheduler->queued];

	if (devices.jobs == MOST_JOBS)
		return;
	devices.jobs++;
	job->seqno = ++random_scene.last_seqno;
	job->after = other->queued ? &other->jobs[other->queued - 1] : NULL;
	scheduler->queued++;
	scene.ring = scheduler->ring;
	queues(APP, random_scene.now, job->seqno);
	if (job->after)
		depends(random_scene.now, job->seqno, FINISHED_CONTEXT, job->after->seqno);
}

static void step_scheduler(struct scheduler *scheduler)
{
	const struct queued_job *next = &scheduler->jobs[scheduler->handed_over];

	scene.ring = scheduler->ring;
	if (scheduler->handed_over < scheduler->queued &&
	    scheduler->handed_over < scheduler->done + 2 && (!next->after || next->after->done)) {
		runs(random_scene.now, next->seqno);
		scheduler->handed_over++;
	} else if (scheduler->done < scheduler->handed_over && !random_below(3)) {
		completes(random_scene.now, scheduler->jobs[scheduler->done].seqno);
		scheduler->jobs[scheduler->done++].done = true;
	}
}

static void work_for_app(struct worker *worker)
{
	worker->owner = scene.tasks[APP];
	worker->buffer = random_new_buffer(worker->owner);
}

void queue_random_restore(double begin)
{
	struct hfk_event *event = &scene.events[scene.count - 1];
	struct worker *worker = &devices.workers[random_below(WORKERS)];

	event->paging.detail = HFK_REASON_MIGRATION;
	if (worker->serving_since || worker->paused_since)
		return;
	work_for_app(worker);
	worker->paused_since = begin;
	worker->restored = false;
	event->owner_pid = worker->owner->host_pid;
	event->work = worker->task->tid;
}

static void begin_worker_pin(struct worker *worker)
{
	if (!worker->paused_since && (!worker->owner || !random_below(3)))
		work_for_app(worker);
	/* A record names a task by its tid, so it cannot name one whose tid has passed on. */
	if (random_is_superseded(worker->owner))
		return;
	scene.tasks[OTHER] = worker->owner;
	scene.buffers[ANON] = random_scene.buffers[worker->buffer].mapping;
	begins_worker_pin(KWORKER, random_scene.now, OTHER, ANON);
	worker->serving_since = random_scene.now;
	worker->faults_ns = 0;
}

static void go_on_serving(struct worker *worker)
{
	if (worker->faulting_since) {
		worker->faults_ns += random_paging(KWORKER, worker->buffer, HFK_CAUSE_SWAP_IN,
						   worker->faulting_since, 0);
		worker->faulting_since = 0;
	} else if (random_below(2)) {
		worker->faulting_since = random_scene.now;
	} else {
		random_paging(KWORKER, worker->buffer, HFK_CAUSE_PINNING, worker->serving_since,
			      worker->faults_ns);
		worker->serving_since = 0;
		worker->restored = true;
	}
}

static void step_worker(struct worker *worker)
{
	scene.tasks[KWORKER] = worker->task;
	if (worker->serving_since) {
		go_on_serving(worker);
	} else if (worker->paused_since && worker->restored) {
		ends_work(random_scene.now, worker->task->tid);
		random_scene.buffers[worker->buffer].paused_ns +=
			AT(random_scene.now) - AT(worker->paused_since);
		worker->paused_since = 0;
	} else if (worker->paused_since || !random_below(3)) {
		begin_worker_pin(worker);
	}
}

void step_random_devices(void)
{
	if (random_below(3))
		step_worker(&devices.workers[random_below(WORKERS)]);
	else
		step_scheduler(&devices.schedulers[random_below(SCHEDULERS)]);
}
