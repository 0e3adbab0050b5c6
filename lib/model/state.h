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

/* Beside a library's own flags. */
#define HFK_LIBRARY_SILENT 0x10000 /* a process of CUDA or HIP made no traced call */
#define HFK_LIBRARY_SPINS 0x20000

/* One reason why calls may be missing, with its first library and process. It holds their names. */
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
	u64 doubtful; /* their returns were on another stack */
};

struct hfk_scheduler {
	bool has_events; /* without them, a job is submitted as its fences are made */
	bool is_used;
	struct hfk_map jobs; /* by their fence's numbers, their id, and the thread that runs them */
	struct hfk_recent armed; /* the fences that are about to be made */
	struct hfk_recent members; /* for a point of a timeline, the fence that it stands for */
	u64 unpaired_jobs; /* that ended, and whose submit was not seen */
};

/* Ready for use when zeroed. */
struct hfk_driver_states {
	struct hfk_decoder decoder;
	struct hfk_map matches; /* by format: the rules that want it */
	void *states[HFK_DRIVER_COUNT];
	u32 observers; /* a bit for each driver that has a state, and observes */
	char gaps[HFK_MAX_GAPS][256];
	size_t gap_count;
};

struct hfk_workers {
	struct hfk_map by_tid;
	struct hfk_recent pauses; /* by their work */
	struct hfk_recent faults; /* by tid, for worker_faults.h */
};

/* A finished job of a move. It holds its task. */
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
	struct hfk_map threads; /* those that are in a move or a wait */
	struct hfk_move_job *jobs; /* the latest, in the order that they finished */
	size_t count;
	size_t capacity;
	u64 last_id;
	u64 forgotten_until;
};

/* Ready for use when zeroed. */
struct hfk_fault_handler_calls {
	struct hfk_map by_tid; /* those that are open */
	u64 ownerless_ns;
	const char *ownerless_driver; /* NULL if there were several */
};

struct hfk_synthetic_jobs {
	struct hfk_job_list open; /* the first due first */
	u64 count;
};

struct hfk_observer {
	/* The history before this job's submit is about to lose detail. At most once a job. */
	int (*walk_before_fold)(void *owner, struct hfk_job *job);
	/* Once for every job that was submitted. If it never finished, done is 0. */
	int (*complete)(void *owner, struct hfk_job *job);
	void *owner;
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
	struct hfk_ranges ranges; /* which the analysis feeds */
	struct hfk_map jobs; /* by fence id, from init to signal */
	struct hfk_recent other_fences; /* the same, for those that are no jobs */
	struct hfk_job_list live;
	struct hfk_job_list loading; /* those that keep their engines busy */
	struct hfk_job_list finished; /* and not yet completed */
	struct hfk_job_list unwalked; /* in the order of their submits */
	struct hfk_map engines_by_name;
	struct hfk_engine **engines;
	size_t engine_count;
	size_t engine_capacity;
	u64 now;
	bool skips_percentiles; /* of the engines, which take 16 MiB each */
	bool began_late; /* threads may have been at work before the capture */
	u64 trusted_since; /* the end of the latest loss */
	u64 paging_ns;
	u64 worker_paging_ns; /* by threads that are not watched, and for no device */
	u64 dropped_jobs; /* past one of the limits above */
	u64 uncovered_jobs; /* without an end, from before every CPU was recording */
	u64 covered_since;
	u64 unknown_signals; /* of fences whose creation was not seen */
};

/* Stock events tell of an ioctl only where system calls are traced too. */
static inline bool hfk_knows_ioctl(const struct hfk_model *model, u32 ioctl)
{
	return ioctl || !model->capture->is_foreign;
}

/* For paging in no buffer. The model holds it. NULL for lack of memory. */
struct hfk_mapping *hfk_model_no_mapping(struct hfk_model *model);
/* Adds paging in no buffer, which ends now and which no record stands for, to a thread. */
int hfk_model_hold_up(struct hfk_model *model, struct hfk_thread *thread, struct hfk_paging paging);

/* Sets @found to NULL if there are too many engines. @device is empty where it is unknown. */
int hfk_model_find_engine(struct hfk_model *model, struct hfk_timeline *timeline,
			  const char *device, struct hfk_engine **found);
/* The same, for an engine that no fence names. */
int hfk_model_find_named_engine(struct hfk_model *model, const char *driver, const char *name,
				const char *device, struct hfk_engine **found);

#endif
