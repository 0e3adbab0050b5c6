/* SPDX-License-Identifier: LGPL-2.1 */
/* What ran on a job's path or in a gap, summed by thread and function, as text or as JSON. */
#ifndef HFK_OUTPUT_PROFILE_H
#define HFK_OUTPUT_PROFILE_H

#include "views/explain/explanation.h"
#include "output/json/json.h"

struct hfk_sampled {
	const struct hfk_profile *profile;
	const struct hfk_task *task; /* whose job or gap it is; NULL for none */
	const struct hfk_capture *capture;
};

static inline struct hfk_sampled hfk_job_samples(const struct hfk_explanation *explanation)
{
	return (struct hfk_sampled){ &explanation->profile, explanation->lookup.job.task,
				     &explanation->lookup.analysis.capture };
}

static inline struct hfk_sampled hfk_gap_samples(const struct hfk_explanation *explanation)
{
	return (struct hfk_sampled){ &explanation->gap_profile, explanation->lookup.gap.task,
				     &explanation->lookup.analysis.capture };
}

/* Prints nothing for a capture without samples. */
int hfk_print_profile(FILE *out, struct hfk_symbols *symbols, const struct hfk_sampled *sampled);
int hfk_json_print_profile(struct hfk_json *json, const char *prefix,
			   const struct hfk_sampled *sampled);

#endif
