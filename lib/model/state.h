/* SPDX-License-Identifier: LGPL-2.1 */
/* All that the model knows, which each of its parts reads and changes. */
#ifndef HFK_MODEL_STATE_H
#define HFK_MODEL_STATE_H

#include "base/recent.h"
#include "event/capture.h"
#include "event/decoder.h"
#include "model/device/notices.h"
#include "model/job.h"
#include "model/ranges.h"
#include "model/threads.h"

#define HFK_MAX_LIVE_JOBS (1U << 18)
#define HFK_MAX_ENGINES 4096
#define HFK_MAX_GAPS 16

/* These join the flags of a library's record. */
#define HFK_LIBRARY_SILENT 0x10000 /* a process of CUDA or HIP made no traced call */
#define HFK_LIBRARY_SPINS 0x20000

/*
 * One reason why calls may be missing. Holds references to the first library and process that had
 * it.
 */
struct hfk_library_gap {
	u32 flag;
	struct hfk_note *library; /* may be NULL */
	struct hfk_task *process;
	u64 processes;
};

struct hfk_calls {
	struct hfk_map engines; /* by a hash of the call's name */
	struct hfk_map users; /* the processes that have a runtime, by the host's pid */
	struct hfk_job_list open;
	struct hfk_library_gap gaps[16]; /* at most one for each flag */
	size_t gap_count;
	u64 untimed;
	u64 unreturned;
	u64 unknown_returns; /* of calls whose entry was not seen */
	u64 doubtful; /* the calls that returned on another stack */
};

struct hfk_scheduler {
	/* Without the scheduler's events, a job is submitted as its fences are made. */
	bool has_events;
	bool is_used;
	/* By the finished fence's numbers, by the job's id, and by the thread that runs the job. */
	struct hfk_map jobs;
	struct hfk_recent armed; /* the fences that are about to be made */
	struct hfk_recent members; /* for a point of a timeline, the fence that it stands for */
	/* The thread that has just made a hardware's fence ahead of the scheduler's, or 0. */
	u64 early_thread;
	const struct hfk_engine *early_engine;
	u64 unpaired_jobs; /* the jobs that ended, and whose submit was not seen */
};

/* Ready for use when zeroed. */
struct hfk_driver_states {
	struct hfk_decoder decoder;
	struct hfk_map matches; /* by an event's format: the rules that want the event */
	void *states[HFK_DRIVER_COUNT];
	u32 observers; /* a bit for each driver that has a state, and observes */
	char gaps[HFK_MAX_GAPS][256];
	size_t gap_count;
};

struct hfk_workers {
	struct hfk_map by_tid;
	struct hfk_recent pauses; /* by the address of the work that the notifier queued */
	struct hfk_recent faults; /* by tid, for worker_faults.h */
};

/* A finished job of a move. Holds a reference to its mover. */
struct hfk_move_job {
	struct hfk_move move;
	struct hfk_task *mover;
	const struct hfk_engine *engine;
	u64 context;
	u64 seqno;
	u64 start;
	u64 done;
	bool charged; /* to a job that waited for it */
};

/* Ready for use when zeroed. */
struct hfk_moves {
	struct hfk_map threads; /* the threads that are in a move or a wait */
	struct hfk_move_job *jobs; /* the latest move jobs, in the order that they finished */
	size_t count;
	size_t capacity;
	u64 last_id;
	u64 forgotten_until;
};

/* Ready for use when zeroed. */
struct hfk_fault_handler_calls {
	struct hfk_map by_tid; /* the calls that are open */
	u64 ownerless_ns;
	const char *ownerless_driver; /* NULL if several drivers had such time */
};

struct hfk_synthetic_jobs {
	struct hfk_job_list open; /* in the order in which they are due */
	u64 count;
};

struct hfk_observer {
	/*
	 * The history before this job's submit is about to lose detail. Called at most once for a
	 * job.
	 */
	int (*walk_before_fold)(void *owner, struct hfk_job *job);
	/*
	 * Called once for every job that was submitted. If the job never finished, its done is 0.
	 */
	int (*complete)(void *owner, struct hfk_job *job);
	void *owner;
	const struct hfk_follower *follower;
	void *follower_owner;
};

struct hfk_model {
	struct hfk_observer observer;
	struct hfk_threads threads;
	const struct hfk_capture *capture;
	struct hfk_driver_states drivers;
	struct hfk_scheduler scheduler;
	struct hfk_workers workers;
	struct hfk_moves moves;
	struct hfk_mapping *no_mapping;
	struct hfk_fault_handler_calls handler_calls;
	struct hfk_synthetic_jobs synthetic_jobs;
	struct hfk_calls calls;
	struct hfk_notices notices;
	struct hfk_ranges ranges; /* the analysis feeds these, and not hfk_model_add() */
	struct hfk_map jobs; /* by fence id, from init to signal */
	struct hfk_recent other_fences; /* by fence id: the fences that are no jobs */
	struct hfk_job_list live;
	struct hfk_job_list loading; /* the jobs that keep their engines busy */
	struct hfk_job_list finished; /* the jobs that are done, and not yet completed */
	/* The jobs whose path before the submit is yet to be walked, the oldest first. */
	struct hfk_job_list unwalked;
	struct hfk_map engines_by_name;
	struct hfk_engine **engines;
	size_t engine_count;
	size_t engine_capacity;
	u64 now;
	bool skips_percentiles; /* the engines' percentiles take 16 MiB each */
	bool began_late; /* threads may have been at work before the capture */
	u64 trusted_since; /* the end of the latest loss */
	u64 paging_ns;
	u64 worker_paging_ns; /* the paging of unwatched threads that was for no device */
	u64 dropped_jobs; /* past HFK_MAX_LIVE_JOBS or HFK_MAX_ENGINES */
	u64 uncovered_jobs; /* jobs without an end, from before every CPU was recording */
	u64 covered_since;
	u64 unknown_signals; /* of fences whose creation was not seen */
};

/* Stock events tell of an ioctl only where system calls are traced too. */
static inline bool hfk_knows_ioctl(const struct hfk_model *model, u32 ioctl)
{
	return ioctl || !model->capture->is_from_ftrace;
}

/*
 * The mapping of paging that is in no buffer. The model holds the reference. NULL for lack of
 * memory.
 */
struct hfk_mapping *hfk_model_no_mapping(struct hfk_model *model);
/* Adds to a thread's history paging that no record stands for. It is in no buffer, and ends now. */
int hfk_model_hold_up(struct hfk_model *model, struct hfk_thread *thread, struct hfk_paging paging);

/* Sets @found to NULL if there are too many engines. @device is empty where it is unknown. */
int hfk_model_find_engine(struct hfk_model *model, struct hfk_timeline *timeline,
			  const char *device, struct hfk_engine **found);
/* As hfk_model_find_engine(), for an engine that no fence names. */
int hfk_model_find_named_engine(struct hfk_model *model, const char *driver, const char *name,
				const char *device, struct hfk_engine **found);

#endif
