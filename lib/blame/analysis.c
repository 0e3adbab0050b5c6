// SPDX-License-Identifier: LGPL-2.1
/* Reads events into the model, and works out each job's blame as the model completes the job. */
#include <stdlib.h>
#include <string.h>

#include "file/input.h"
#include "model/model.h"
#include "model/selection.h"
#include "verdict/gains.h"
#include "verdict/replay.h"
#include "blame/analysis.h"
#include "blame/device.h"

static int begin_path(const struct hfk_analysis *analysis, const struct hfk_job *job,
		      struct hfk_path *path)
{
	const struct hfk_listener *listener = &analysis->listener;

	if (!listener->wants_detail || !listener->wants_detail(listener->owner, job))
		return 0;
	path->detail = hfk_zalloc(sizeof(*path->detail));
	return path->detail ? 0 : -1;
}

static int walk_before_fold(void *owner, struct hfk_job *job)
{
	struct hfk_analysis *analysis = owner;

	job->path = hfk_zalloc(sizeof(*job->path));
	if (!job->path || begin_path(analysis, job, job->path))
		return -1;
	return hfk_walk_from_submit(&analysis->walker, job, job->path);
}

static int walk_unless_walked(struct hfk_analysis *analysis, const struct hfk_job *job,
			      struct hfk_path *path)
{
	return job->submitter && !job->path ? hfk_walk_from_submit(&analysis->walker, job, path) :
					      0;
}

static int blame(struct hfk_analysis *analysis, struct hfk_job *job, struct hfk_path *path)
{
	if ((!job->path && begin_path(analysis, job, path)) ||
	    hfk_walk_from_done(&analysis->walker, job, path) ||
	    walk_unless_walked(analysis, job, path) ||
	    hfk_dependencies_inherit(&analysis->dependencies, job, path) ||
	    hfk_dependencies_charge_moves(&analysis->dependencies, &analysis->model, job, path) ||
	    hfk_charge_device_paging(job, path))
		return -1;
	analysis->charged_startup_ns += path->startup_ns;
	return 0;
}

static void count(struct hfk_analysis *analysis, const struct hfk_job *job,
		  const struct hfk_path *path)
{
	if (hfk_was_watched(job, path))
		analysis->watched_jobs++;
	else if (!job->synthetic)
		analysis->unwatched_jobs++;
	analysis->watched_calls += !!job->engine->call;
	analysis->cut_jobs += path->cut;
	analysis->before_exec_ns += path->before_exec_ns;
	analysis->ambiguous_jobs += path->ambiguous;
	analysis->charged_ns += path->paging_ns;
}

static void leave_out(const struct hfk_analysis *analysis, struct hfk_job *job,
		      const struct hfk_path *path)
{
	const struct hfk_read_options *selection = analysis->listener.selection;

	job->left_out = selection && !hfk_selects_job(selection, &analysis->capture, job,
						      hfk_path_begin(job, path));
}

static int add_gains(struct hfk_replay *replay, struct hfk_job *job, const struct hfk_path *path)
{
	size_t i;

	if (!hfk_is_programs_job(job, path) || !hfk_was_watched(job, path))
		return 0;
	for (i = 0; i < path->count; i++) {
		const struct hfk_charge *charge = &path->charges[i];
		struct hfk_paging paging = charge->paging;

		paging.ns = charge->unreplayed_ns;
		if (paging.ns && hfk_gains_add_paging(replay, job, charge->owner, &paging,
						      min_u64(paging.ns, charge->starved_ns)))
			return -1;
	}
	hfk_gains_add_job(replay, job, hfk_path_begin(job, path));
	return 0;
}

static int conclude(struct hfk_analysis *analysis, struct hfk_job *job, struct hfk_path *path)
{
	if (!job->done) {
		/*
		 * An unfinished job is charged nothing, but its paging must not pass for a
		 * bystander's.
		 */
		if ((job->engine->call && hfk_walk_from_done(&analysis->walker, job, path)) ||
		    walk_unless_walked(analysis, job, path))
			return -1;
		analysis->unfinished_paging_ns += path->paging_ns + hfk_take_unfinished_paging(job);
		leave_out(analysis, job, path);
		return 0;
	}
	if (!job->own && blame(analysis, job, path))
		return -1;
	if (analysis->model.scheduler.is_used && !job->synthetic &&
	    hfk_dependencies_save(&analysis->dependencies, job, path))
		return -1;
	leave_out(analysis, job, path);
	if (add_gains(&analysis->replay, job, path))
		return -1;
	if (job->left_out) {
		analysis->left_out_ns += job->own ? 0 : path->paging_ns;
		return 0;
	}
	if (!job->own)
		count(analysis, job, path);
	if (!hfk_is_programs_job(job, path) && !analysis->listener.wants_every_job)
		return 0;
	return analysis->listener.on_job(analysis->listener.owner, job, path);
}

static int complete(void *owner, struct hfk_job *job)
{
	struct hfk_path path = job->path ? *job->path : (struct hfk_path){ 0 };
	int result = conclude(owner, job, &path);

	hfk_path_release(&path);
	free(job->path);
	job->path = NULL;
	return result;
}

/* These programs hand their work to a daemon or another machine, where it is not watched. */
static const char *as_client(const char *program)
{
	static const char *const clients[] = {
		"docker", "docker-compose", "nerdctl",	   "ctr",  "crictl", "kubectl", "lxc",
		"incus",  "machinectl",	    "systemd-run", "srun", "sbatch", "salloc",
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(clients); i++)
		if (!strcmp(program, clients[i]))
			return clients[i];
	return NULL;
}

static int notify(const struct hfk_listener *listener, const struct hfk_event *event)
{
	return listener->on_event && listener->on_event(listener->owner, event) ? -1 : 0;
}

int hfk_analysis_add(struct hfk_analysis *analysis, struct hfk_event *event)
{
	struct hfk_model *model = &analysis->model;

	if (hfk_shows_traits(event) && analysis->listener.wants_fixes &&
	    hfk_traits_add(&analysis->traits, &analysis->capture, event))
		return -1;
	/* The model subtracts nested time from paging, so the listener gets paging afterwards. */
	if (event->type == HFK_RECORD_PAGING)
		return hfk_model_add(model, event) ?: notify(&analysis->listener, event);

	if (event->type == HFK_RECORD_EXEC && !analysis->client)
		analysis->client = as_client(event->task->comm);
	if (notify(&analysis->listener, event) || hfk_ranges_add(&model->ranges, event))
		return -1;
	if (event->type == HFK_EVENT_SAMPLES_LOST)
		analysis->lost_samples += event->lost.count;
	return hfk_is_annotation(event) ? 0 : hfk_model_add(model, event);
}

void hfk_analysis_begin(struct hfk_analysis *analysis)
{
	hfk_model_begin(&analysis->model, &analysis->capture);
	hfk_replay_begin(&analysis->replay);
}

void hfk_analysis_init(struct hfk_analysis *analysis, const struct hfk_listener *listener)
{
	const struct hfk_observer observer = { walk_before_fold, complete, analysis,
					       &hfk_replay_follower, &analysis->replay };

	*analysis =
		(struct hfk_analysis){ .listener = *listener, .walker.model = &analysis->model };
	analysis->replay = (struct hfk_replay){ .model = &analysis->model,
						.wants_fixes = listener->wants_fixes,
						.on_gap = listener->on_gap,
						.owner = listener->owner };
	hfk_model_init(&analysis->model, &observer);
	hfk_dependencies_init(&analysis->dependencies);
}

void hfk_analysis_release(struct hfk_analysis *analysis)
{
	hfk_unproven_release(&analysis->walker.unproven);
	hfk_dependencies_release(&analysis->dependencies);
	hfk_model_release(&analysis->model);
	hfk_replay_release(&analysis->replay);
	hfk_traits_release(&analysis->traits);
	hfk_capture_release(&analysis->capture);
}
