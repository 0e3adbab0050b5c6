/* SPDX-License-Identifier: LGPL-2.1 */
/* Sums that only ever rise, by process name and cgroup and by engine, for metrics. */
#ifndef HFK_VIEWS_LIVE_TOTALS_H
#define HFK_VIEWS_LIVE_TOTALS_H

#include "verdict/gaps.h"
#include "blame/path.h"

#define HFK_MAX_ENGINE_LABELS 64
#define HFK_BUCKETS 12
/* The label of all processes or engines past a limit. No cgroup has this name. */
#define HFK_OTHERS "[other]"

extern const u64 hfk_bucket_bounds[HFK_BUCKETS];

struct hfk_histogram {
	u64 counts[HFK_BUCKETS + 1]; /* not cumulative; the last bucket has no bound */
	u64 sum_ns;
};

struct hfk_sums {
	u64 jobs;
	u64 stalls;
	struct hfk_bounds delay;
	u64 gap_ns[HFK_KINDS];
	u64 paging_ns[HFK_CAUSE_COUNT];
	u64 starved_ns[HFK_CAUSE_COUNT];
	bool sees_idleness; /* at least one job was on an engine whose idleness can be seen */
};

struct hfk_process_totals {
	u64 key;
	char name[HFK_COMM_SIZE];
	char cgroup[HFK_CGROUP_SIZE];
	u64 last_done;
	struct hfk_sums sums;

	TAILQ_ENTRY(hfk_process_totals) link;
};

struct hfk_engine_totals {
	u64 key;
	char driver[HFK_FENCE_NAME_SIZE];
	char name[128];
	char device[HFK_FENCE_NAME_SIZE];
	struct hfk_histogram latency;
};

struct hfk_totals {
	size_t max_labels;
	struct hfk_sums host;
	struct hfk_histogram stalls; /* by their paging, own and inherited */
	struct hfk_histogram delays; /* of the jobs whose least delay makes a stall */
	struct hfk_map by_key;

	TAILQ_HEAD(, hfk_process_totals) processes; /* the longest idle first */
	struct hfk_process_totals others;
	struct hfk_engine_totals engines[HFK_MAX_ENGINE_LABELS + 1];
	size_t engine_count;
};

void hfk_totals_init(struct hfk_totals *totals, size_t max_labels);
/* For every job of a program. */
void hfk_totals_add_to_engine(struct hfk_totals *totals, const struct hfk_job *job,
			      const struct hfk_path *path);
/* For the jobs of watched processes. */
int hfk_totals_add(struct hfk_totals *totals, const struct hfk_job *job,
		   const struct hfk_path *path, u64 min_stall_ns);
int hfk_totals_add_gap(struct hfk_totals *totals, const struct hfk_gap *gap);
void hfk_totals_release(struct hfk_totals *totals);

#endif
