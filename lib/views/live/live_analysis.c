// SPDX-License-Identifier: LGPL-2.1
/* Feeds each completed job to the totals and the activity, and forgets what is old. */
#include "model/device/synthetic_jobs.h"
#include "model/jobs.h"
#include "model/model.h"
#include "views/live/live_analysis.h"

/* Exited threads and finished jobs are kept for this long, and up to twice as long. */
#define MEMORY_NS (60 * NS_PER_S)
/* The budget of steps for exited threads: half of a report's. */
#define EXITED_STEPS (1U << 16)

static int on_job(void *owner, const struct hfk_job *job, struct hfk_path *path)
{
	struct hfk_live_analysis *live = owner;
	bool is_stall = hfk_path_is_stall(path, live->min_stall_ns);

	hfk_totals_add_to_engine(&live->totals, job, path);
	if (!hfk_was_watched(job, path))
		return 0;
	if (live->on_job)
		live->on_job(live->owner, job, path);
	if (live->wants_activity && hfk_activity_add(&live->activity, job, path, is_stall))
		return -1;
	return hfk_totals_add(&live->totals, job, path, live->min_stall_ns);
}

static int on_gap(void *owner, const struct hfk_gap *gap)
{
	struct hfk_live_analysis *live = owner;

	if (live->wants_activity)
		hfk_activity_add_gap(&live->activity, gap);
	return hfk_totals_add_gap(&live->totals, gap);
}

void hfk_live_analysis_init(struct hfk_live_analysis *live,
			    const struct hfk_monitor_options *options)
{
	const struct hfk_listener listener = { .on_job = on_job, .on_gap = on_gap, .owner = live };

	hfk_analysis_init(&live->analysis, &listener);
	live->analysis.model.skips_percentiles = true;
	live->analysis.model.threads.exited_budget = EXITED_STEPS;
	hfk_totals_init(&live->totals, options->max_labels);
	hfk_activity_init(&live->activity);
	live->wants_activity = options->flags & HFK_WITH_PROCESSES;
	live->min_stall_ns = options->min_stall_ns;
}

void hfk_live_analysis_begin(struct hfk_live_analysis *live)
{
	hfk_analysis_begin(&live->analysis);
	live->now = live->analysis.capture.begin;
	live->aged_at = live->now;
	live->activity.sampled_at = live->now;
}

int hfk_live_analysis_advance(struct hfk_live_analysis *live, u64 now)
{
	struct hfk_analysis *analysis = &live->analysis;
	u64 before = live->aged_at;

	live->now = max_u64(live->now, now);
	if (hfk_synthetic_jobs_end(&analysis->model, now) ||
	    hfk_jobs_complete(&analysis->model, now))
		return -1;
	if (now < before + MEMORY_NS)
		return 0;
	live->aged_at = now;
	hfk_unproven_release(&analysis->walker.unproven);
	hfk_dependencies_age(&analysis->dependencies, now);
	return hfk_threads_forget_exited(&analysis->model.threads, before, now);
}

void hfk_live_analysis_release(struct hfk_live_analysis *live)
{
	hfk_activity_release(&live->activity);
	hfk_totals_release(&live->totals);
	hfk_analysis_release(&live->analysis);
}
