/* SPDX-License-Identifier: LGPL-2.1 */
/* One piece of device work: a fence, a traced call, or a synthetic job. */
#ifndef HFK_MODEL_JOB_H
#define HFK_MODEL_JOB_H

#include "model/engine.h"
#include "model/thread.h"

#define HFK_MAX_DEPENDENCIES 256

struct hfk_path;
struct hfk_replayed_job;

struct hfk_move {
	u64 id; /* 0 for none */
	u64 bytes; /* 0 if unknown */
	u8 direction;
};

struct hfk_call {
	u64 address;
	u64 bytes; /* may be HFK_UNKNOWN */
	u64 left; /* when the call was seen to be over, with a return or without */
	/* These two are of the launches since the process's previous call, or 0. */
	u64 first_launch;
	u64 last_launch;
	/* When the device was done with the work from before the call. 0 unless a profiler tells. */
	u64 device_idle_since;
	u8 kind;
	u8 memory;
	u8 node_number; /* the NUMA node of the address plus 1, or 0 */
	bool is_on_other_node; /* than the thread */
	u8 serial;
	bool in_startup; /* start-up hides the paging inside the call, but for its own buffer */
	bool only_waits; /* it gives the device no work, so it is no submit */
	bool is_preloaded;
	bool has_failed; /* only for a function that returns an error's code */
	bool leaves_wait; /* it has only queued a copy to the host, and the next call waits for that */
	bool found_device_idle; /* the device had no work before the first launch, or else before the call */
	bool ignores_device; /* the call waits for none of a device's faults */
};

/* A call that takes less than this may have found the device done. */
#define HFK_DEVICE_WAIT_NS (200 * NS_PER_US)

static inline bool hfk_has_copied(const struct hfk_call *call)
{
	return (call->kind == HFK_CALL_COPY || call->kind == HFK_CALL_ASYNC_COPY) &&
	       !call->has_failed;
}

/* Until when the thread's paging kept the device waiting for this call's work. 0 if that is unknown. */
static inline u64 hfk_starved_until(const struct hfk_call *call)
{
	if (!call->found_device_idle)
		return 0;
	return call->first_launch ?: call->only_waits ? 0 : UINT64_MAX;
}

/*
 * A job goes through these states. Each time is 0 until it is known.
 *
 * created	@init is set. A fence's job is in the model's live list, and a traced call
 *		or a synthetic job is in its own open list.
 * submitted	@submit is set. If a watched thread submitted it, it joins that thread's
 *		process, and is @unwalked until the path before its submit is walked.
 * running	It @loads_engine. A @scheduled job is queued until @run is set; any other
 *		runs from its submit.
 * ended	It has left the live or open list. @done is set, or stays 0 if the job never
 *		finished. While its device's paging may go on, it waits in the finished list.
 * completed	The observer has worked out its blame, its engine has counted it, and it is freed.
 *
 * A job that ends without a submit is freed, and the observer never sees it.
 */
struct hfk_job {
	u64 fence_id;
	u64 context;
	u64 seqno;
	struct hfk_engine *engine;
	struct hfk_task *task; /* the submitter, or NULL for an interrupt */
	struct hfk_note *range; /* the label of the ranges that the submitter had open, or NULL */
	struct hfk_process *submitting_process; /* if it is watched */
	struct hfk_process *process; /* the same, if the job may wait for that process's device */
	u64 submitter; /* this and @signaller are serials of watched threads, or 0 */
	u64 signaller;
	u64 init;
	u64 submit;
	u64 prepared; /* the end of the submit's paging, where that follows the fence */
	u64 run;
	u64 done;
	u64 engine_free_at; /* when the job ahead of this one on the engine was done */
	u64 worker_paging_before_ns;
	u64 device_paging_before_ns;
	const struct hfk_fault_burst
		/*
		 * The bursts that were being served as the job finished; only to compare, since
		 * they may be freed.
		 */
		*outlasting[4];
	u32 ioctl;
	u32 enabler; /* the host tid that asked for a prompt signal, if a thread did */
	struct hfk_move move; /* the buffer move that the job is a part of */
	bool own; /* the driver's, and not the program's */
	bool synthetic; /* stands for a device's paging while no job was in flight */
	bool lazy;
	bool enabled;
	bool inexact; /* @done is only a bound */
	bool coalesced; /* the engine reported only the end of a later job, which is close enough */
	bool untimed; /* the fence signals as the work begins, so @done is a lower bound */
	bool signalled_by_unwatched; /* by a program whose paging is not recorded */
	bool loads_engine;
	bool unwalked;
	bool left_out; /* the observer has left the job out of its engine's figures */

	struct hfk_call call; /* if the job is a traced call */
	/* A traced call submitted the job, and is charged the path before the submit. */
	bool in_call;
	/* That call also waited for the job, and is charged the device's paging. */
	bool within_wait;

	/* For a job of the GPU scheduler. */
	bool scheduled; /* @submit and @run come from the scheduler's events */
	bool queued;
	bool announced; /* the driver has said that the job is the program's */
	bool lacks_dependencies;
	u64 hardware_done;
	u64 id_key;
	u64 runner_key;
	u64 *dependencies; /* as hfk_fence_key() gives them */
	size_t dependency_count;
	size_t dependency_capacity;

	/*
	 * The observer writes these four. The dependency is the one that signalled last, if that
	 * was after the submit.
	 */
	struct hfk_path *path;
	u64 dependency_context;
	u64 dependency_seqno;
	u64 dependency_done;

	/* The follower writes these: its own state, and the least and the most of the job's delay. */
	struct hfk_replayed_job *replayed;
	u64 delay_ns;
	u64 delay_max_ns;

	/* Of a synthetic job, if a handler call told whose faults they were. */
	const struct hfk_fault_handler *handler;
	u64 due; /* when a synthetic job ends, unless more paging comes */

	/* In the model's live or finished jobs, its open calls or its open synthetic jobs. */
	TAILQ_ENTRY(hfk_job) link;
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

/*
 * When the engine was done with its earlier jobs, or 0. An engine works in order, unless a later
 * job has just been seen to overtake this one.
 */
static inline u64 hfk_job_engine_free_at(const struct hfk_job *job)
{
	const struct hfk_engine *engine = job->engine;

	return !engine->rules->software && engine->last_handed_over <= hfk_job_handed_over(job) ?
		       engine->last_done :
		       0;
}

/*
 * The earliest time that the device can have begun the job, as far as is known. UINT64_MAX if it
 * has not begun.
 */
static inline u64 hfk_job_start(const struct hfk_job *job)
{
	if (job->scheduled && !job->run)
		return job->done ?: UINT64_MAX;
	return max_u64(hfk_job_handed_over(job),
		       job->done ? job->engine_free_at : hfk_job_engine_free_at(job));
}

#endif
