// SPDX-License-Identifier: LGPL-2.1
/* Pairs the findings of two reports, and ranks them by their change per job. */
#include <stdlib.h>

#include "views/comparison.h"

#define NOISE_PERCENT 10

static int count_job(void *jobs_by_name, const struct hfk_job *job, struct hfk_path *path)
{
	u64 key = job->task ? hfk_hash_string(0, job->task->process_comm) : 0;
	u64 *jobs = hfk_map_get(jobs_by_name, key);

	if (!job->submitter && !path->count)
		return 0;
	if (!jobs) {
		jobs = hfk_zalloc(sizeof(*jobs));
		if (!jobs || hfk_map_put(jobs_by_name, key, jobs)) {
			free(jobs);
			return -1;
		}
	}
	++*jobs;
	return 0;
}

int hfk_comparison_read(struct hfk_comparison *comparison, enum hfk_side side, int fd,
			const char *name)
{
	static const struct hfk_read_options options = { .min_stall_ns = HFK_DEFAULT_MIN_STALL_NS };
	const struct hfk_listener listener = { .on_job = count_job,
					       .owner = &comparison->jobs_by_name[side] };

	comparison->reports[side] = hfk_zalloc(sizeof(struct hfk_report));
	return comparison->reports[side] ?
		       hfk_report_fill(comparison->reports[side], fd, name, &options, &listener) :
		       -1;
}

/*
 * A helper, such as a data loader, has no jobs of its own, so its paging is shared among all jobs.
 */
static void count_jobs(const struct hfk_comparison *comparison, struct hfk_change *change)
{
	u64 key = hfk_hash_string(0, change->comm);
	bool is_helper = !hfk_map_get(&comparison->jobs_by_name[HFK_BEFORE], key) &&
			 !hfk_map_get(&comparison->jobs_by_name[HFK_AFTER], key);
	enum hfk_side side;

	for (side = 0; side < HFK_SIDES; side++) {
		const u64 *own = hfk_map_get(&comparison->jobs_by_name[side], key);
		u64 all = hfk_report_jobs(comparison->reports[side]);

		if (is_helper)
			change->jobs[side] = all;
		else if (own && all)
			change->jobs[side] = *own;
	}
}

static int add_finding(struct hfk_comparison *comparison, enum hfk_side side,
		       const struct hfk_finding *finding)
{
	const struct hfk_paging *paging = &finding->worst.paging;
	const char *comm = finding->worst.owner->process_comm;
	u64 key = hfk_hash_string(hfk_hash_string(paging->cause, comm), paging->mapping->name);
	struct hfk_change *change = hfk_map_get(&comparison->changes_by_key, key);

	if (!finding->ns)
		return 0;
	if (!change) {
		change = hfk_zalloc(sizeof(*change));
		if (!change || hfk_map_put(&comparison->changes_by_key, key, change)) {
			free(change);
			return -1;
		}
		change->comm = comm;
		change->mapping = paging->mapping->name;
		change->cause = paging->cause;
		count_jobs(comparison, change);
	}
	change->ns[side] += finding->ns;
	return 0;
}

static u64 size_of(const struct hfk_change *change)
{
	u64 before = change->ns[HFK_BEFORE] / (change->jobs[HFK_BEFORE] ?: 1);
	u64 after = change->ns[HFK_AFTER] / (change->jobs[HFK_AFTER] ?: 1);

	return sub_sat(before, after) + sub_sat(after, before);
}

static int compare_changes(const void *first, const void *second)
{
	const struct hfk_change *a = *(void *const *)first, *b = *(void *const *)second;

	return descending(size_of(a), size_of(b)) ?: descending(a->ns[HFK_AFTER], b->ns[HFK_AFTER]);
}

int hfk_comparison_conclude(struct hfk_comparison *comparison)
{
	enum hfk_side side;
	size_t i;

	for (side = 0; side < HFK_SIDES; side++)
		for (i = 0; i < comparison->reports[side]->findings.proven.count; i++)
			if (add_finding(comparison, side,
					comparison->reports[side]->findings.proven.items[i]))
				return -1;
	comparison->count = comparison->changes_by_key.count;
	comparison->changes = hfk_map_sorted(&comparison->changes_by_key, compare_changes);
	return comparison->changes ? 0 : -1;
}

static enum hfk_trend trend(u64 before, u64 after, u64 least)
{
	u64 noise = max_u64(mul_div(max_u64(before, after), NOISE_PERCENT, 100), least);

	if (before > after + noise)
		return HFK_FELL;
	return after > before + noise ? HFK_ROSE : HFK_SAME;
}

struct hfk_outcome hfk_outcome_of(const struct hfk_comparison *comparison)
{
	u64 jobs[HFK_SIDES], time[HFK_SIDES], paging[HFK_SIDES], saved_ns;
	struct hfk_outcome outcome;
	enum hfk_side side;

	for (side = 0; side < HFK_SIDES; side++) {
		const struct hfk_report *report = comparison->reports[side];

		jobs[side] = hfk_report_jobs(report);
		time[side] = hfk_per_job(report->verdict.wall_ns, jobs[side]);
		paging[side] = hfk_paging_per_job(report);
	}
	outcome.jobs = trend(jobs[HFK_BEFORE], jobs[HFK_AFTER], 0);
	outcome.time = trend(time[HFK_BEFORE], time[HFK_AFTER], NS_PER_US);
	outcome.paging = trend(paging[HFK_BEFORE], paging[HFK_AFTER], NS_PER_US);
	saved_ns = sub_sat(time[HFK_BEFORE], time[HFK_AFTER]);
	outcome.is_cure = outcome.paging == HFK_FELL &&
			  saved_ns >= (paging[HFK_BEFORE] - paging[HFK_AFTER]) / 2;
	return outcome;
}

void hfk_comparison_release(struct hfk_comparison *comparison)
{
	enum hfk_side side;

	for (side = 0; side < HFK_SIDES; side++) {
		hfk_report_free_single(comparison->reports[side]);
		hfk_map_clear(&comparison->jobs_by_name[side], free);
	}
	hfk_map_clear(&comparison->changes_by_key, free);
	free(comparison->changes);
}
