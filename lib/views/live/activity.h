/* SPDX-License-Identifier: LGPL-2.1 */
/* What each process has done lately, for a live view. */
#ifndef HFK_VIEWS_LIVE_ACTIVITY_H
#define HFK_VIEWS_LIVE_ACTIVITY_H

#include "hfk/monitor.h"

#include "views/report/report.h"

#define HFK_LATEST_JOBS 1000
#define HFK_LATEST_STALLS 16

/* Holds references to what it points to. */
struct hfk_latest_stall {
	struct hfk_stall job; /* its path has the sums, and no charges */
	struct hfk_charge worst;
};

struct hfk_figures {
	u32 pid;
	char name[HFK_COMM_SIZE];
	u64 jobs;
	u64 paging_ns;
	struct hfk_bounds delay;
	u64 gap_ns[HFK_KINDS];
	u64 stalls;
	u64 cut_jobs;
	u64 interval_jobs;
	u64 last_stall; /* when the latest stall's job was done */
	u64 p99_ns; /* of its latest jobs */
	unsigned int cause; /* the largest cause, if the process has any paging */
};

struct hfk_active_process {
	u64 key;
	struct hfk_figures figures;
	u64 last_done;
	u64 cause_ns[HFK_CAUSE_COUNT];
	u64 *latencies; /* this and @stalls are circular, indexed by the counts in @figures */
	size_t latency_capacity;
	struct hfk_latest_stall *stalls;
	size_t stall_capacity;

	TAILQ_ENTRY(hfk_active_process) link;
};

struct hfk_activity {
	struct hfk_map by_key;

	TAILQ_HEAD(, hfk_active_process) processes; /* the longest idle first */
	u64 sampled_at;
	u64 interval_ns;
	struct hfk_figures *sample; /* each process's figures at @sampled_at */
	size_t sample_count;
	size_t sample_capacity;
};

void hfk_activity_init(struct hfk_activity *activity);
int hfk_activity_add(struct hfk_activity *activity, const struct hfk_job *job,
		     const struct hfk_path *path, bool is_stall);
/* Leaves out the gaps before a process's first job was done. */
void hfk_activity_add_gap(struct hfk_activity *activity, const struct hfk_gap *gap);
/* Ends the interval that began at @sampled_at. */
int hfk_activity_sample(struct hfk_activity *activity, u64 now);
void hfk_activity_sort(struct hfk_activity *activity, enum hfk_order order);
/* The latest process with that pid, or NULL. */
const struct hfk_active_process *hfk_activity_find(const struct hfk_activity *activity, u32 pid);
void hfk_activity_release(struct hfk_activity *activity);

#endif
