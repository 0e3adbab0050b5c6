/* SPDX-License-Identifier: LGPL-2.1 */
/* Two captures side by side. Pids and addresses differ between runs, so names pair them. */
#ifndef HFK_VIEWS_COMPARISON_H
#define HFK_VIEWS_COMPARISON_H

#include "views/report/report.h"

enum hfk_side {
	HFK_BEFORE,
	HFK_AFTER,
	HFK_SIDES
};

/* The paging of one process name, cause and mapping. */
struct hfk_change {
	const char *comm;
	const char *mapping;
	u8 cause;
	u64 ns[HFK_SIDES];
	/* The jobs that share the paging: those of that process name, or else all. */
	u64 jobs[HFK_SIDES];
};

struct hfk_comparison {
	struct hfk_report *reports[HFK_SIDES];
	struct hfk_map jobs_by_name[HFK_SIDES];
	struct hfk_map changes_by_key;
	struct hfk_change **changes; /* the largest change first, for better or worse */
	size_t count;
};

/* @comparison is zeroed at first. hfk_comparison_release() must be called even after a failure. */
int hfk_comparison_read(struct hfk_comparison *comparison, enum hfk_side side, int fd,
			const char *name);
int hfk_comparison_conclude(struct hfk_comparison *comparison);
void hfk_comparison_release(struct hfk_comparison *comparison);

/* In thousandths. */
static inline u64 hfk_jobs_per_second(const struct hfk_report *report)
{
	return mul_div(hfk_report_jobs(report), 1000 * NS_PER_S, report->verdict.wall_ns);
}

enum hfk_trend {
	HFK_FELL,
	HFK_SAME,
	HFK_ROSE,
};

/* What a change did. Two runs of one program always differ a little, which counts as the same. */
struct hfk_outcome {
	enum hfk_trend jobs;
	enum hfk_trend time; /* for each job, start-up included */
	enum hfk_trend paging; /* for each job */
	bool is_cure; /* the paging fell, and most of that shows in the time */
};

/* Both captures must have had a job judged. */
struct hfk_outcome hfk_outcome_of(const struct hfk_comparison *comparison);

/* HFK_UNKNOWN with no job. */
static inline u64 hfk_per_job(u64 ns, u64 jobs)
{
	return jobs ? ns / jobs : HFK_UNKNOWN;
}

/* The replay finds paging that no walk does, and the walks find paging that costs no time. */
static inline u64 hfk_paging_per_job(const struct hfk_report *report)
{
	return hfk_per_job(max_u64(report->analysis.charged_ns, report->verdict.delay.least),
			   hfk_report_jobs(report));
}

#endif
