/* SPDX-License-Identifier: LGPL-2.1 */
/* The structures of the watched threads and their processes. threads.c keeps them up to date. */
#ifndef HFK_MODEL_THREAD_H
#define HFK_MODEL_THREAD_H

#include <sys/queue.h>

#include "base/map.h"
#include "event/profiled.h"
#include "model/device/paging.h"
#include "model/exceptions.h"
#include "model/history.h"
#include "model/pins.h"

/* A process between its exec and its first job. The children that it forks meanwhile share this. */
struct hfk_startup {
	unsigned int references;
	bool over;
};

struct hfk_job;
struct hfk_replayed_process;
struct hfk_replayed_thread;

TAILQ_HEAD(hfk_thread_list, hfk_thread);
TAILQ_HEAD(hfk_job_list, hfk_job);

/* For the synthetic jobs of one fault handler, or of none. */
struct hfk_synthetic_slot {
	const struct hfk_fault_handler *handler;
	struct hfk_job *job;
	u64 until; /* the end of the previous synthetic job */
};

struct hfk_process {
	u32 host_pid;
	struct hfk_task *task; /* the main thread, if that has been seen */
	unsigned int references;
	struct hfk_startup *startup;
	u64 submits; /* since its start-up began */
	u64 code_faults; /* since its latest job */
	bool has_fed; /* a job of another process has waited for this process */
	struct hfk_thread_list pagers; /* its threads that have paged, the latest first */
	u64 unproven_begin; /* a window in which all of them have been searched for unproven paging */
	u64 unproven_end;
	struct hfk_job_list jobs; /* submitted and not yet completed, the oldest first */
	unsigned int in_flight; /* the jobs that have not ended, and that may wait for a device */
	struct hfk_synthetic_slot synthetic_slots[4];
	const struct hfk_engine *last_engine;
	bool uses_many_engines;
	struct hfk_device_paging device_paging;
	u64 device_busy_until; /* this and the next are 0 unless a profiler's file has its work */
	u64 device_known_until;
	struct hfk_replayed_process *replayed; /* the follower's */
};

struct hfk_thread {
	u64 serial;
	struct hfk_task *task;
	struct hfk_process *process;
	struct hfk_history history;
	struct hfk_job *call; /* the traced call that the thread is in, or NULL */
	/* The paging on the thread's path, since the last point where a walk would stop. */
	u64 paging_ns;
	u64 last_boundary;
	struct hfk_last_fault last_fault;
	u64 last_paging;
	u64 last_cpu_fault; /* its end */
	u64 last_paging_on_path; /* the thread's own, or that of a thread that it waited for */
	struct hfk_wake_up last_wake_up;
	struct hfk_task *last_waker; /* watched or not; NULL for an interrupt */
	u64 last_woken;
	/* The serials of the threads whose runs of sleeps this waker has last added to. */
	u64 extended[8];
	u64 last_extended;
	bool is_in_device_copy; /* a traced call that is no job */
	u64 preparing; /* the id of its latest job's fence, if the driver makes that first */
	u64 unproven_begin; /* a window whose paging has all been listed as unproven */
	u64 unproven_end;
	u64 asleep_since; /* 0 while it is awake */
	bool interruptible;
	bool waits_for_tracer;
	u64 exited_at;
	struct hfk_replayed_thread *replayed; /* the follower's */

	TAILQ_ENTRY(hfk_thread) pager_link;
	TAILQ_ENTRY(hfk_thread) exited_link;
};

/* Hears of each step of the threads and their jobs as it happens, and changes no blame. */
struct hfk_follower {
	/* Takes every event. @thread is the watched thread that it happened on. Both may be NULL. */
	int (*on_event)(void *owner, const struct hfk_event *event, struct hfk_thread *thread,
			struct hfk_thread *target);
	/*
	 * Paging may enclose earlier steps. Those are taken back, all from @begin on turns out to be
	 * paging, and then each step of it is added.
	 */
	void (*take_back)(struct hfk_thread *thread, struct hfk_paging_step *step);
	int (*begin_paging)(void *owner, struct hfk_thread *thread, u64 begin);
	int (*add_paging)(void *owner, struct hfk_thread *thread, struct hfk_step *step);
	int (*on_submit)(void *owner, struct hfk_job *job, struct hfk_thread *thread);
	int (*on_work)(void *owner, struct hfk_thread *thread, const struct hfk_device_work *work);
	int (*on_end)(void *owner, struct hfk_job *job);
	void (*release_thread)(struct hfk_thread *thread);
	void (*release_process)(struct hfk_process *process);
};

struct hfk_threads {
	struct hfk_map by_tid; /* the living threads */
	struct hfk_map by_serial;
	struct hfk_map processes;
	struct hfk_thread_list exited; /* kept for a while, as wakers of the living */
	size_t exited_steps;
	size_t exited_budget;
	u64 last_serial;
	u64 startup_ns;
	u64 lost_until; /* the end of the latest loss */
	/* Called before history up to @time loses detail. */
	int (*before_folding)(void *owner, u64 time);
	void *owner;
	struct hfk_minor_faults minor_faults;
	const struct hfk_follower *follower;
	void *follower_owner;
};

static inline struct hfk_process *hfk_process_hold(struct hfk_process *process)
{
	process->references++;
	return process;
}

/* NULL if the thread has been forgotten. */
static inline struct hfk_thread *hfk_thread_find(const struct hfk_threads *threads, u64 serial)
{
	return hfk_map_get(&threads->by_serial, serial);
}

#endif
