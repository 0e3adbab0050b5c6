/* SPDX-License-Identifier: LGPL-2.1 */
/* Finds the job that a user named, or the job at a given time, and keeps its path in detail. */
#ifndef HFK_VIEWS_EXPLAIN_JOB_LOOKUP_H
#define HFK_VIEWS_EXPLAIN_JOB_LOOKUP_H

#include <sys/types.h>

#include "hfk/hfk.h"

#include "blame/analysis.h"

/* A capture that is read more than once. */
struct hfk_reread {
	int fd;
	off_t start;
	const char *name;
};

enum hfk_found_by {
	HFK_FOUND_BY_NAME,
	HFK_FOUND_IN_PROGRESS,
	HFK_FOUND_NEAREST,
};

struct hfk_job_lookup {
	struct hfk_analysis analysis;
	struct hfk_profiler_files *with; /* may be NULL */
	bool analysed;
	bool shows_runs; /* the capture has the moments at which threads got a CPU */

	struct hfk_job job; /* a copy, which holds its task and its range */
	struct hfk_path path;
	u64 begin; /* the earlier of the submit and the first paging charged */

	enum hfk_found_by by;
	u64 candidates; /* the jobs of that name, or in progress at that time */
	u64 time; /* the time that was asked for, as CLOCK_MONOTONIC */
	bool time_was_monotonic;
	struct hfk_gap
		gap; /* the gap at that time, which is held; its task is NULL if there is none */
};

int hfk_rewind(const struct hfk_reread *file);
/*
 * @lookup must be zeroed, and must not move until hfk_job_lookup_release(), which must follow even
 * a failure.
 */
int hfk_job_lookup_run(struct hfk_job_lookup *lookup, const struct hfk_reread *file,
		       const struct hfk_job_choice *choice);
void hfk_job_lookup_release(struct hfk_job_lookup *lookup);

#endif
