// SPDX-License-Identifier: LGPL-2.1
#include "views/live/live_analysis.h"

/* What is over and done is kept for this long, and up to twice that. */
#define MEMORY_NS (60 * NS_PER_S)
/* Of threads that have exited: half of what a report keeps. */
#define EXITED_STEPS (1U << 16)

static int on_job(void *owner, const struct hfk_job *job, struct hfk_path *path)
{
	struct hfk_tally *tally = owner;
	bool is_stall = hfk_path_is_stall(path, tally->min_stall_ns);

	hfk_totals_add_to_ring(&tally->totals, job, path);
	if (!hfk_was_watched(job, path))
		return 0;
	if (tally->on_job)
		tally->on_job(tally->owner, job, path);
	if (tally->wants_activity && hfk_activity_add(&tally->activity, job, path, is_stall))
		return -1;
	return hfk_totals_add(&tally->totals, job, path, is_stall);
}

void hfk_tally_init(struct hfk_tally *tally, const struct hfk_monitor_options *options)
{
	const struct hfk_listener listener = { .on_job = on_job, .owner = tally };

	hfk_analysis_init(&tally->analysis, &listener);
	tally->analysis.model.skips_percentiles = true;
	tally->analysis.model.threads.exited_budget = EXITED_STEPS;
	hfk_totals_init(&tally->totals, options->max_labels);
	hfk_activity_init(&tally->activity);
	tally->wants_activity = options->flags & HFK_WITH_PROCESSES;
	tally->min_stall_ns = options->min_stall_ns;
}

void hfk_tally_begin(struct hfk_tally *tally)
{
	hfk_model_begin(&tally->analysis.model, &tally->analysis.capture);
	tally->now = tally->analysis.capture.begin;
	tally->aged_at = tally->now;
	tally->activity.sampled_at = tally->now;
}

int hfk_tally_advance(struct hfk_tally *tally, u64 now)
{
	struct hfk_analysis *analysis = &tally->analysis;
	u64 before = tally->aged_at;

	tally->now = max_u64(tally->now, now);
	if (hfk_synthetic_jobs_end(&analysis->model, now) ||
	    hfk_jobs_complete(&analysis->model, now))
		return -1;
	if (now < before + MEMORY_NS)
		return 0;
	tally->aged_at = now;
	hfk_unproven_release(&analysis->walker.unproven);
	hfk_dependencies_age(&analysis->dependencies, now);
	return hfk_threads_forget_exited(&analysis->model.threads, before, now);
}

void hfk_tally_release(struct hfk_tally *tally)
{
	hfk_activity_release(&tally->activity);
	hfk_totals_release(&tally->totals);
	hfk_analysis_release(&tally->analysis);
}
