/* SPDX-License-Identifier: LGPL-2.1 */
/* Refines the offset of a file's clock from the capture's, by the calls that both saw. */
#ifndef HFK_FILE_PROFILER_ALIGNMENT_H
#define HFK_FILE_PROFILER_ALIGNMENT_H

#include "file/profiler/files.h"

/* A copy or a synchronise of the capture. */
struct hfk_seen_call {
	u64 begin;
	u64 end;
	u32 host_tid;
	bool is_wait;
};

struct hfk_sample_group;

/* Ready for use when zeroed. */
struct hfk_alignment {
	struct hfk_sample_group *groups[HFK_MAX_PROFILER_FILES]; /* HFK_MAX_KNOTS for each run */
	struct hfk_map sampled_times;
	struct hfk_seen_call *calls; /* in the order of their ends */
	size_t call_count;
	size_t call_capacity;
};

struct hfk_fit {
	struct hfk_knot knots[HFK_MAX_KNOTS];
	size_t knot_count; /* 0 if no calls match */
	u64 calls;
	u64 uncertainty_ns;
};

/* Chooses the files' calls to match, between two times of the capture. Each run has one knot. */
int hfk_alignment_sample(struct hfk_alignment *alignment, struct hfk_profiler_files *files,
			 u64 begin, u64 end);
int hfk_alignment_offer(struct hfk_alignment *alignment, const struct hfk_seen_call *call);
/* With the tasks that the run's threads now have. */
int hfk_alignment_fit(const struct hfk_alignment *alignment, const struct hfk_profiler_files *files,
		      const struct hfk_profiled_run *run, struct hfk_fit *fit);
void hfk_alignment_release(struct hfk_alignment *alignment);

#endif
