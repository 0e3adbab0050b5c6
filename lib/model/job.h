/* SPDX-License-Identifier: LGPL-2.1 */
/* One piece of device work, and its way from submit to completion. */
#ifndef HFK_MODEL_JOB_H
#define HFK_MODEL_JOB_H

#include "model/engine.h"
#include "model/thread.h"

#define HFK_MAX_DEPENDENCIES 256

struct hfk_path;

struct hfk_move {
	u64 id; /* 0 for none */
	u64 bytes; /* 0 if unknown */
	u8 direction;
};

struct hfk_call {
	u64 address;
	u64 bytes; /* may be HFK_UNKNOWN */
	u64 left; /* when it was seen to be over, with a return or without */
	u8 kind;
	u8 memory;
	u8 serial;
	bool in_startup; /* so start-up hides the paging inside it, but for its own buffer */
	bool ignores_device; /* it waits for none of a device's faults */
};

/* Times are 0 until they are known. */
struct hfk_job {
	u64 fence_id;
	u64 context;
	u64 seqno;
	struct hfk_engine *engine;
	struct hfk_task *task; /* the submitter, or NULL for an interrupt */
	struct hfk_note *range; /* the label of those that the submitter had open, or NULL */
	struct hfk_process *process; /* if that is watched */
	u64 submitter; /* these two are serials of watched threads, or 0 */
	u64 signaller;
	u64 init;
	u64 submit;
	u64 run;
	u64 done;
	u64 engine_free_at; /* when the job ahead of it was done */
	u64 worker_paging_before_ns;
	u64 device_paging_before_ns;
	const struct hfk_fault_burst
		*outlasting[4]; /* in mid-call as it finished; only to compare */
	u32 ioctl;
	u32 enabler; /* the host tid that asked for a prompt signal, if a thread did */
	struct hfk_move move; /* that it is a part of */
	bool own; /* the driver's, and not the program's */
	bool synthetic; /* it stands for a device's paging while no job was in flight */
	bool lazy;
	bool enabled;
	bool inexact; /* done is only a bound */
	bool coalesced; /* its engine reported only the end of a later job, which is close enough */
	bool untimed; /* its fence signals as it begins, so that bound is a lower one */
	bool signalled_by_unwatched; /* by a program whose paging is not recorded */
	bool loads_engine;
	bool unwalked;
	bool left_out; /* by the observer, of its engine's figures */

	struct hfk_call call; /* if its engine is a call's */
	bool in_call; /* a call submitted it, and has the path before it */
	bool within_wait; /* that call also waited for it, and has the device's paging */

	/* For a job of the GPU scheduler. */
	bool scheduled; /* its submit and run come from the scheduler's events */
	bool queued;
	bool announced; /* the driver has said that it is the program's */
	bool lacks_dependencies;
	u64 hardware_done;
	u64 id_key;
	u64 runner_key;
	u64 *dependencies; /* as hfk_fence_key() gives them */
	size_t dependency_count;
	size_t dependency_capacity;

	/* The observer's. The dependency is the last to signal, if that was after the submit. */
	struct hfk_path *path;
	u64 dependency_context;
	u64 dependency_seqno;
	u64 dependency_done;

	const struct hfk_fault_handler *handler; /* of a synthetic job, if a handler call told */
	u64 due; /* when a synthetic job ends, unless more paging comes */

	TAILQ_ENTRY(hfk_job) link; /* in the model's live, synthetic or finished jobs */
	TAILQ_ENTRY(hfk_job) unwalked_link;
	TAILQ_ENTRY(hfk_job) loading_link;
	TAILQ_ENTRY(hfk_job) process_link;
};

/* Older events cut the seqno to 32 bits. */
static inline u64 hfk_fence_key(u64 context, u64 seqno)
{
	return hfk_hash_number(hfk_hash_number(0, context), (u32)seqno);
}

static inline u64 hfk_job_handed_over(const struct hfk_job *job)
{
	return job->run ?: job->submit;
}

/* An engine works in order, unless a later job has just been seen to overtake this one. */
static inline u64 hfk_job_engine_free_at(const struct hfk_job *job)
{
	const struct hfk_engine *engine = job->engine;

	return !engine->rules->software && engine->last_handed_over <= hfk_job_handed_over(job) ?
		       engine->last_done :
		       0;
}

/* The earliest that the device can have begun on it, as far as is known. UINT64_MAX if not yet. */
static inline u64 hfk_job_start(const struct hfk_job *job)
{
	if (job->scheduled && !job->run)
		return job->done ?: UINT64_MAX;
	return max_u64(hfk_job_handed_over(job),
		       job->done ? job->engine_free_at : hfk_job_engine_free_at(job));
}

#endif
