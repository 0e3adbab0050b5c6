/* SPDX-License-Identifier: LGPL-2.1 */
/* Feeds events to the model, and walks each job's path when the job is done. */
#ifndef HFK_BLAME_ANALYSIS_H
#define HFK_BLAME_ANALYSIS_H

#include "hfk/hfk.h"
#include "file/input.h"
#include "model/model.h"
#include "model/traits.h"
#include "verdict/gaps.h"
#include "blame/dependencies.h"
#include "blame/walk.h"

struct hfk_listener {
	/*
	 * Sees each event before the model does, but paging after, with only its own time. May be
	 * NULL.
	 */
	int (*on_event)(void *owner, const struct hfk_event *event);
	/*
	 * Gets each finished job of a program. To keep the path's contents, it copies and zeroes
	 * @path.
	 */
	int (*on_job)(void *owner, const struct hfk_job *job, struct hfk_path *path);
	void *owner;
	/*
	 * Whether to keep the detail of this job's path. The job may not be done yet. May be NULL.
	 */
	bool (*wants_detail)(void *owner, const struct hfk_job *job);
	/* Gets each gap of HFK_SHORTEST_GAP_NS or more, as it ends. May be NULL. */
	int (*on_gap)(void *owner, const struct hfk_gap *gap);
	/* Gets each idle gap and slow copy of a profiler's file, with its reasons. May be NULL. */
	int (*on_delay)(void *owner, const struct hfk_device_delay *delay,
			const struct hfk_gap *reasons);
	/* The last time that matters, as far as is known yet. May be NULL. */
	u64 (*needed_until)(void *owner);
	bool wants_fixes; /* the replay is to tell what each fix gives back */
	bool wants_every_job; /* on_job gets the drivers' own jobs too */
	const struct hfk_read_options *selection; /* the jobs that count; NULL for all */
	struct hfk_profiler_files *with; /* may be NULL */
};

struct hfk_analysis {
	struct hfk_capture capture;
	struct hfk_model model;
	struct hfk_replay replay;
	struct hfk_traits_table traits; /* only if the listener wants fixes */
	struct hfk_walker walker;
	struct hfk_dependencies dependencies;
	struct hfk_listener listener;
	const char *client; /* a recorded program that only asks a daemon for work, or NULL */
	u64 watched_jobs;
	u64 watched_calls; /* the watched jobs that are traced calls */
	u64 unwatched_jobs;
	u64 cut_jobs; /* whose path could not be followed to its end */
	u64 skipped_jobs; /* that may be selected, and began before the part that was read */
	u64 ambiguous_jobs;
	u64 lost_samples;
	u64 before_exec_ns;
	u64 charged_ns;
	u64 left_out_ns; /* charged too, but to jobs that are not selected */
	u64 charged_startup_ns;
	u64 unfinished_paging_ns; /* on the paths of jobs that never finished */
};

/*
 * @analysis must not move until hfk_analysis_release(), which must be called even after a failure.
 */
int hfk_analyse(struct hfk_analysis *analysis, int fd, const char *name,
		const struct hfk_listener *listener);
/* As hfk_analyse(), for an input that the caller has started and will close. */
int hfk_analyse_input(struct hfk_analysis *analysis, struct hfk_input *input,
		      const struct hfk_listener *listener);
void hfk_analysis_release(struct hfk_analysis *analysis);
/*
 * For events that come from no input. The caller calls hfk_analysis_begin() once the
 * capture's facts are known, and hfk_model_end() at the end.
 */
void hfk_analysis_init(struct hfk_analysis *analysis, const struct hfk_listener *listener);
void hfk_analysis_begin(struct hfk_analysis *analysis);
int hfk_analysis_add(struct hfk_analysis *analysis, struct hfk_event *event);

static inline bool hfk_is_programs_job(const struct hfk_job *job, const struct hfk_path *path)
{
	return !job->own && (!job->synthetic || path->count);
}

static inline bool hfk_is_incomplete(const struct hfk_analysis *analysis)
{
	return analysis->capture.lost || analysis->capture.truncated ||
	       analysis->capture.damaged_chunks || analysis->capture.unreadable ||
	       analysis->cut_jobs || analysis->skipped_jobs ||
	       analysis->unfinished_paging_ns >= NS_PER_MS;
}

static inline u64 hfk_uncharged_ns(const struct hfk_analysis *analysis)
{
	return analysis->model.paging_ns - analysis->charged_ns - analysis->left_out_ns;
}

static inline u64 hfk_startup_ns(const struct hfk_analysis *analysis)
{
	return analysis->model.threads.startup_ns - analysis->charged_startup_ns;
}

#endif
