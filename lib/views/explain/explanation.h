/* SPDX-License-Identifier: LGPL-2.1 */
/* One job's critical path in order, with all of its time accounted for. */
#ifndef HFK_VIEWS_EXPLAIN_EXPLANATION_H
#define HFK_VIEWS_EXPLAIN_EXPLANATION_H

#include "views/explain/job_lookup.h"
#include "views/explain/phases.h"
#include "views/explain/profile.h"
#include "views/counters.h"

struct hfk_explanation {
	struct hfk_job_lookup lookup;
	struct hfk_phases phases; /* these add up to the time from the job's begin to its done */
	u64 earlier_startup_ns; /* on the path, before the job's begin */
	struct hfk_counter_sums counters; /* of the samples around the job */
	struct hfk_profile profile;
	struct hfk_profile gap_profile;
};

/* Reads @fd more than once. NULL on failure. */
struct hfk_explanation *hfk_explain(int fd, const char *name, const struct hfk_job_choice *choice);
void hfk_explanation_free(struct hfk_explanation *explanation);

#endif
