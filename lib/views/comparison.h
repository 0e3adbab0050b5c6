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

/* HFK_UNKNOWN with no job. */
static inline u64 hfk_per_job(u64 ns, u64 jobs)
{
	return jobs ? ns / jobs : HFK_UNKNOWN;
}

#endif
