// SPDX-License-Identifier: LGPL-2.1
/*
 * Charges a job through its dependencies: the paging of an earlier job, and the driver's buffer
 * moves.
 */
#include <stdlib.h>

#include "model/device/moves.h"
#include "blame/dependencies.h"

#define MAX_OUTCOMES 16384

struct outcome {
	u64 context;
	u64 seqno;
	u64 done;
	bool own;
	bool inexact;
	size_t count;
	struct hfk_charge charges[]; /* without what the job inherited, which is not passed on */
};

static void free_outcome(void *value)
{
	struct outcome *outcome = value;

	while (outcome->count)
		hfk_charge_drop(&outcome->charges[--outcome->count]);
	free(outcome);
}

void hfk_dependencies_init(struct hfk_dependencies *dependencies)
{
	*dependencies = (struct hfk_dependencies){ .outcomes = { .limit = MAX_OUTCOMES,
								 .release = free_outcome } };
}

void hfk_dependencies_age(struct hfk_dependencies *dependencies, u64 now)
{
	if (dependencies->outcomes.older.count)
		dependencies->forgotten_until = dependencies->newer_since;
	dependencies->newer_since = now;
	hfk_recent_age(&dependencies->outcomes);
}

void hfk_dependencies_release(struct hfk_dependencies *dependencies)
{
	hfk_recent_clear(&dependencies->outcomes);
}

int hfk_dependencies_inherit(const struct hfk_dependencies *dependencies, struct hfk_job *job,
			     struct hfk_path *path)
{
	const struct outcome *last = NULL;
	size_t i;

	path->cut |= job->lacks_dependencies;
	for (i = 0; i < job->dependency_count; i++) {
		const struct outcome *outcome =
			hfk_recent_get(&dependencies->outcomes, job->dependencies[i]);

		if (!outcome)
			path->cut |= dependencies->forgotten_until > job->submit;
		else if (outcome->done > (last ? last->done : job->submit) &&
			 outcome->done <= job->done)
			last = outcome;
	}
	if (!last)
		return 0;
	job->dependency_context = last->context;
	job->dependency_seqno = last->seqno;
	job->dependency_done = last->done;
	path->cut |= last->inexact && last->count;
	for (i = 0; i < last->count; i++)
		if (hfk_path_inherit(path, &last->charges[i]))
			return -1;
	return 0;
}

/*
 * Lists in @fences the driver's own jobs among the dependencies, which exist for the sake of @job.
 * Sets the wait's begin to when only those still held @job back. Returns false if a fence that is
 * no job may have signalled last.
 */
static bool find_own_jobs(const struct hfk_dependencies *dependencies, const struct hfk_job *job,
			  struct hfk_fence_name *fences, struct hfk_move_wait *wait)
{
	bool all_known = true;
	size_t i;

	for (i = 0; i < job->dependency_count; i++) {
		const struct outcome *outcome =
			hfk_recent_get(&dependencies->outcomes, job->dependencies[i]);

		if (!outcome)
			all_known = false;
		else if (outcome->own)
			fences[wait->fence_count++] =
				(struct hfk_fence_name){ outcome->context, outcome->seqno };
		else
			wait->begin = max_u64(wait->begin, outcome->done);
	}
	return all_known || job->run <= job->dependency_done + HFK_GRACE_NS;
}

int hfk_dependencies_charge_moves(const struct hfk_dependencies *dependencies,
				  struct hfk_model *model, const struct hfk_job *job,
				  struct hfk_path *path)
{
	struct hfk_fence_name fences[HFK_MAX_DEPENDENCIES];
	struct hfk_move_wait wait = { fences, .begin = job->submit, .end = job->done };
	struct hfk_charge charge = { .owner = job->task, .link = HFK_LINK_EXECUTION };
	struct hfk_paging *share = &charge.paging;
	struct hfk_move_job *move;
	bool is_sure;

	if (!job->submitter || !model->moves.count)
		return 0;
	is_sure = find_own_jobs(dependencies, job, fences, &wait);
	path->cut |= wait.fence_count && model->moves.forgotten_until > wait.begin;
	while (wait.fence_count && (move = hfk_moves_next(&model->moves, &wait, share))) {
		path->cut |= !is_sure;
		if (move->charged || !is_sure)
			continue;
		move->charged = true;
		share->mapping = hfk_model_no_mapping(model);
		share->via = HFK_VIA_DEVICE;
		charge.task = move->mover ?: job->task;
		/* On the move's own engine, the job would have had the move's place. */
		charge.starved_ns = move->engine == job->engine ?
					    share->ns :
					    hfk_engine_time_with_at_most(job->engine, 0,
									 share->begin, share->end);
		charge.unreplayed_ns = share->ns;
		if (!share->mapping || hfk_path_charge(path, job, &charge))
			return -1;
		model->paging_ns += share->ns;
	}
	return 0;
}

int hfk_dependencies_save(struct hfk_dependencies *dependencies, const struct hfk_job *job,
			  const struct hfk_path *path)
{
	struct outcome *outcome =
		hfk_zalloc(sizeof(*outcome) + path->count * sizeof(*path->charges));
	size_t i;

	if (!outcome)
		return -1;
	outcome->context = job->context;
	outcome->seqno = job->seqno;
	outcome->done = job->done;
	outcome->own = job->own;
	outcome->inexact = path->cut || path->ambiguous;
	for (i = 0; i < path->count; i++) {
		if (hfk_is_inherited(&path->charges[i]))
			continue;
		hfk_charge_hold(&path->charges[i]);
		outcome->charges[outcome->count++] = path->charges[i];
	}
	if (dependencies->outcomes.newer.count == MAX_OUTCOMES)
		hfk_dependencies_age(dependencies, job->done);
	return hfk_recent_put(&dependencies->outcomes, hfk_fence_key(job->context, job->seqno),
			      outcome);
}
