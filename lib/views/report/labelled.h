/* SPDX-License-Identifier: LGPL-2.1 */
/* The processes that have a rank, a Slurm job or a pod, and what paging cost each. */
#ifndef HFK_VIEWS_REPORT_LABELLED_H
#define HFK_VIEWS_REPORT_LABELLED_H

#include "base/map.h"
#include "base/text.h"
#include "event/survey_facts.h"

struct hfk_labelled {
	u32 pid;
	char comm[HFK_COMM_SIZE];
	struct hfk_labels labels;
	u64 jobs;
	u64 stalls;
	u64 paging_ns; /* of the stalls */
};

/* Ready for use when zeroed. */
struct hfk_labelled_list {
	struct hfk_map by_pid; /* every process, until the list is ranked */
	struct hfk_labelled *last;
	struct hfk_labelled items[HFK_MAX_LABELLED]; /* the most delayed first */
	size_t count;
};

/* @stall_ns is 0 for a job that is no stall. */
int hfk_labelled_add_job(struct hfk_labelled_list *list, const struct hfk_task *task, u64 stall_ns);
void hfk_labelled_rank(struct hfk_labelled_list *list, const struct hfk_capture *capture);
void hfk_labelled_release(struct hfk_labelled_list *list);
/*
 * Says which rank was late, or else names the labels of the most delayed process. @next is the
 * second most delayed, and it and @host may be NULL. Empty if paging delayed none.
 */
struct hfk_long_text hfk_labelled_summary(const struct hfk_labelled *worst,
					  const struct hfk_labelled *next, const char *host);

#endif
