/* SPDX-License-Identifier: LGPL-2.1 */
/* The CPU samples that fell on one job's path, outside its paging. */
#ifndef HFK_VIEWS_EXPLAIN_PROFILE_H
#define HFK_VIEWS_EXPLAIN_PROFILE_H

#include "event/event.h"

#define HFK_MAX_PROFILE_SAMPLES (1U << 20)

/* Holds references to what it points to. */
struct hfk_sample {
	struct hfk_task *task;
	struct hfk_note *stack;
	u64 time;
	u64 ns;
	bool on_path;
	bool in_paging;
};

/* Ready for use when zeroed. */
struct hfk_profile {
	struct hfk_sample *samples; /* of the path's threads, during the job, in order */
	size_t count;
	size_t capacity;
	size_t swept;
	/* The samples lost in gaps that touch the job, of any process; and those past the limit. */
	u64 lost;
};

/* Takes the samples and the paging of the path's threads, from the job's begin on. */
int hfk_profile_add(struct hfk_profile *profile, const struct hfk_event *event);
/* From the previous call until @end, the path was on @task, which may be NULL. */
void hfk_profile_sweep(struct hfk_profile *profile, const struct hfk_task *task, u64 end);
void hfk_profile_release(struct hfk_profile *profile);

static inline bool hfk_sample_counts(const struct hfk_sample *sample)
{
	return sample->on_path && !sample->in_paging;
}

#endif
