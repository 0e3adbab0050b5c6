/* SPDX-License-Identifier: LGPL-2.1 */
/* Turns a stream of events into jobs, engines and threads. */
#ifndef HFK_MODEL_MODEL_H
#define HFK_MODEL_MODEL_H

#include "event/capture.h"
#include "model/device/fault_handlers.h"
#include "model/calls.h"
#include "model/job.h"
#include "model/device/synthetic_jobs.h"
#include "model/device/notices.h"
#include "model/ranges.h"
#include "model/drivers/driver_events.h"
#include "model/drivers/scheduler.h"
#include "model/device/workers.h"

#define HFK_MAX_LIVE_JOBS (1U << 18)
#define HFK_MAX_ENGINES 4096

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

void hfk_model_init(struct hfk_model *model, const struct hfk_observer *observer);
/* Before the first event, once the capture's facts are known. */
void hfk_model_begin(struct hfk_model *model, const struct hfk_capture *capture);
/* A paging event is left with only its own time, and not that of the events that it encloses. */
int hfk_model_add(struct hfk_model *model, struct hfk_event *event);
/* Ends the jobs in flight and sums up the engines. Due even after a failure. */
int hfk_model_end(struct hfk_model *model);
/* After that: frees all but the engines' figures, the notices, and the sums of paging. */
void hfk_model_shrink(struct hfk_model *model);
void hfk_model_release(struct hfk_model *model);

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
