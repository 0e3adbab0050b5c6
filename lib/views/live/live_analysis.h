/* SPDX-License-Identifier: LGPL-2.1 */
/* An analysis that need never end: the same blame as a report's, summed up in bounded memory. */
#ifndef HFK_VIEWS_LIVE_LIVE_ANALYSIS_H
#define HFK_VIEWS_LIVE_LIVE_ANALYSIS_H

#include "views/live/activity.h"
#include "views/live/totals.h"

struct hfk_live_analysis {
	struct hfk_analysis analysis;
	struct hfk_totals totals;
	struct hfk_activity activity; /* empty unless it is wanted */
	bool wants_activity;
	u64 min_stall_ns;
	u64 now; /* all events before this have been added */
	u64 aged_at;
	/* Hears of each job that was completed. May be NULL. */
	void (*on_job)(void *owner, const struct hfk_job *job, const struct hfk_path *path);
	void *owner;
};

/*
 * @live must not move. Events go to its analysis, once hfk_live_analysis_begin() has been called.
 */
void hfk_live_analysis_init(struct hfk_live_analysis *live,
			    const struct hfk_monitor_options *options);
/* Called once the capture's facts are known. */
void hfk_live_analysis_begin(struct hfk_live_analysis *live);
/* Completes the jobs that are due by @now though no event came, and forgets what is old. */
int hfk_live_analysis_advance(struct hfk_live_analysis *live, u64 now);
/* hfk_model_end() must come first. */
void hfk_live_analysis_release(struct hfk_live_analysis *live);

#endif
