/* SPDX-License-Identifier: LGPL-2.1 */
/* A job's way through the model, from its submit until the observer completes it. */
#ifndef HFK_MODEL_JOBS_H
#define HFK_MODEL_JOBS_H

#include "model/state.h"

/* @thread is the watched thread that the event happened on, or NULL. */
int hfk_job_submit(struct hfk_model *model, struct hfk_job *job, const struct hfk_event *event,
		   struct hfk_thread *thread);
void hfk_job_join_process(struct hfk_job *job, struct hfk_process *process);
int hfk_job_load_engine(struct hfk_model *model, struct hfk_job *job, u64 time);
int hfk_job_unload_engine(struct hfk_model *model, struct hfk_job *job, u64 time);
/*
 * Ends a job that its caller has taken off the live or open list. The job never finished if its
 * done is 0.
 */
int hfk_job_end(struct hfk_model *model, struct hfk_job *job, u64 time);
/*
 * Stops counting as unfinished the jobs whose end may be missing because a CPU's buffer began
 * later.
 */
void hfk_jobs_check_coverage(struct hfk_model *model);
/* Hands the observer the finished jobs that are due by @time. */
int hfk_jobs_complete(struct hfk_model *model, u64 time);
/*
 * Has the observer walk every job that was submitted by @time, while the history still has its
 * detail.
 */
int hfk_jobs_walk_before_fold(struct hfk_model *model, u64 time);

#endif
