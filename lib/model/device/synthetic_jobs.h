/* SPDX-License-Identifier: LGPL-2.1 */
/* A device's paging that no job can have waited for is a job itself: a synthetic one. */
#ifndef HFK_MODEL_DEVICE_SYNTHETIC_JOBS_H
#define HFK_MODEL_DEVICE_SYNTHETIC_JOBS_H

#include "model/state.h"

/* Whether the job is of a kind that the burst can hold up. */
static inline bool hfk_may_wait_for(const struct hfk_job *job, const struct hfk_fault_burst *burst)
{
	return !job->engine->rules->no_device && !job->synthetic &&
	       !(burst->without_fences && job->fence_id);
}

/* Whether a job that the burst can hold up is in flight. */
bool hfk_has_job_for(const struct hfk_process *process, const struct hfk_fault_burst *burst);
/* For a jobless burst: begins its synthetic job, or makes that job last until now. */
int hfk_synthetic_job_extend(struct hfk_model *model, struct hfk_process *process,
			     const struct hfk_fault_burst *burst);
/* Ends the synthetic jobs that are due by @time. */
int hfk_synthetic_jobs_end(struct hfk_model *model, u64 time);

#endif
