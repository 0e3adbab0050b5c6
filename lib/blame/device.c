// SPDX-License-Identifier: LGPL-2.1
/*
 * Charges a job with its device's paging. No event says which job a device's fault is for. But a
 * job that waits for a burst of faults is on the device from the first fault to the last.
 */
#include "model/device/synthetic_jobs.h"
#include "blame/device.h"

#define MAX_RIVALS 256

static bool spans(const struct hfk_job *job, const struct hfk_fault_burst *burst)
{
	return hfk_job_start(job) <= burst->begin &&
	       (!job->done || (!burst->serving && burst->end <= job->done));
}

/*
 * Whether a job on another engine may have waited for the burst. A job on the same engine is
 * merely behind @job.
 */
static bool has_rival(const struct hfk_job *job, const struct hfk_fault_burst *burst)
{
	unsigned int left = MAX_RIVALS;
	const struct hfk_job *other;

	if (!job->process->uses_many_engines)
		return false;
	TAILQ_FOREACH(other, &job->process->jobs, process_link) {
		if (!left--)
			return true;
		if (!other->synthetic && other->submit > burst->begin)
			break;
		/* A traced call is no rival: it only waits for the work that faults. */
		if (hfk_may_wait_for(other, burst) && !other->engine->call && !other->within_wait &&
		    other->engine != job->engine && spans(other, burst))
			return true;
	}
	return false;
}

static bool finished_during(const struct hfk_job *job, const struct hfk_fault_burst *burst)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(job->outlasting); i++)
		if (job->outlasting[i] == burst)
			return true;
	return false;
}

/* The part of @sum that is left for other jobs. Once a job is done, a pause is known to be over. */
static struct hfk_paging rest_of(const struct hfk_device_sum *sum, u64 begin, u64 done)
{
	struct hfk_paging before = hfk_paging_within(&sum->paging, 0, begin);
	struct hfk_paging after = hfk_paging_within(&sum->paging, done, UINT64_MAX);

	return (sum->burst->pause && !sum->burst->jobless) || before.ns > after.ns ? before : after;
}

/*
 * Whether the job waited for @sum. Sets @begin to the earliest time that the wait can have begun.
 */
static bool waited_for(const struct hfk_job *job, const struct hfk_device_sum *sum, u64 *begin,
		       bool *ambiguous)
{
	const struct hfk_fault_burst *burst = sum->burst;

	*begin = job->submit;
	if (job->synthetic || burst->jobless)
		return job->synthetic && burst->jobless && job->handler == burst->handler;
	if (!hfk_may_wait_for(job, burst))
		return false;
	/* A pause stops all of a process's queues, and holds a job wherever it is. */
	if (burst->pause) {
		*begin = max_u64(*begin, max_u64(job->engine_free_at, job->dependency_done));
		return job->done >= burst->end;
	}
	*begin = hfk_job_start(job);
	if (sum->paging.end <= *begin)
		return false;
	if (finished_during(job, burst))
		return false;
	*ambiguous = has_rival(job, burst);
	return !*ambiguous || spans(job, burst);
}

/* How much of a device's paging ran beside the call's own, which has been charged that time. */
static u64 beside_own_paging(const struct hfk_path *path, const struct hfk_paging *paging)
{
	u64 ns = 0;
	size_t i;

	for (i = 0; i < path->count; i++)
		if (path->charges[i].link == HFK_LINK_CALL)
			ns += hfk_paging_within(&path->charges[i].paging, paging->begin,
						paging->end)
				      .ns;
	return ns ? mul_div(ns, paging->ns, max_u64(paging->end - paging->begin, 1)) : 0;
}

static int charge(const struct hfk_job *job, struct hfk_path *path, struct hfk_device_sum *sum,
		  u64 *room_ns)
{
	struct hfk_charge charge = { .task = sum->worker,
				     .owner = job->task,
				     .link = HFK_LINK_EXECUTION };
	bool ambiguous = false;
	u64 begin;

	if (!sum->paging.ns || sum->paging.begin >= job->done ||
	    !waited_for(job, sum, &begin, &ambiguous))
		return 0;
	charge.paging = hfk_paging_within(&sum->paging, begin, job->done);
	/* Workers may run side by side, and a job loses no more than its own time. */
	charge.paging.ns = min_u64(
		sub_sat(charge.paging.ns, beside_own_paging(path, &charge.paging)), *room_ns);
	if (!charge.paging.ns)
		return 0;
	charge.paging.calls = charge.paging.calls ?: !!sum->paging.calls;
	/* The later jobs of the engine wait too, so they hide none of this paging. */
	charge.starved_ns = charge.paging.ns;
	charge.unreplayed_ns = charge.paging.ns;
	charge.restores = sum->burst->pause;
	*room_ns -= charge.paging.ns;
	/*
	 * The work of other streams is not seen, and only one kind of call waits for all streams.
	 */
	path->ambiguous |= ambiguous || (job->engine->call && !sum->burst->pause &&
					 job->call.kind != HFK_CALL_SYNCHRONISE_ALL);
	if (hfk_path_charge(path, job, &charge))
		return -1;
	sum->paging = rest_of(sum, begin, job->done);
	return 0;
}

int hfk_charge_device_paging(const struct hfk_job *job, struct hfk_path *path)
{
	struct hfk_device_paging *device = job->process ? &job->process->device_paging : NULL;
	u64 room_ns = job->done - job->submit;
	size_t i;

	if (!device || job->within_wait)
		return 0;
	path->cut |= device->forgotten_until > job->submit;
	for (i = 0; i < path->count && device->count; i++)
		if (hfk_is_after_submit(&path->charges[i]))
			room_ns = sub_sat(room_ns, path->charges[i].paging.ns);
	for (i = 0; i < device->count; i++)
		if (charge(job, path, &device->items[i], &room_ns))
			return -1;
	return 0;
}

u64 hfk_take_unfinished_paging(const struct hfk_job *job)
{
	struct hfk_device_paging *device = job->process ? &job->process->device_paging : NULL;
	u64 ns = 0;
	size_t i;

	/* While another job is in flight, that job may yet be charged the paging. */
	for (i = 0; device && !job->process->in_flight && i < device->count; i++) {
		struct hfk_device_sum *sum = &device->items[i];

		if (sum->burst->jobless || !hfk_may_wait_for(job, sum->burst))
			continue;
		ns += sum->paging.ns;
		sum->paging.ns = 0;
	}
	return ns;
}
