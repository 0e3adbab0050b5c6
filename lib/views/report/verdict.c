// SPDX-License-Identifier: LGPL-2.1
/* Judges the replay's outcome. */
#include "views/report/verdict.h"

#define DELAYED_PERCENT 5

static bool matters(u64 delay_ns, u64 worst_job_ns, u64 span_ns)
{
	/* In a very short run, the smallest fault is a large share. */
	return worst_job_ns >= HFK_FREEZE_NS ||
	       (delay_ns >= HFK_DEFAULT_MIN_STALL_NS &&
		delay_ns >= mul_div(span_ns, DELAYED_PERCENT, 100));
}

struct hfk_verdict hfk_verdict_of(const struct hfk_analysis *analysis, bool has_stall)
{
	const struct hfk_replay *replay = &analysis->replay;
	struct hfk_verdict verdict = {
		.span_ns = replay->span_end - replay->span_begin,
		.wall_ns = replay->span_end - min_u64(replay->run_begin, replay->span_begin),
	};

	if (!analysis->watched_jobs ||
	    hfk_capture_fact(&analysis->capture, HFK_FACT_ABSENT "paging"))
		return verdict;
	verdict.delay = replay->total.ns;
	if (matters(verdict.delay.least, replay->worst_job.least, verdict.span_ns))
		verdict.state = HFK_VERDICT_DELAYED;
	else if (matters(verdict.delay.most, replay->worst_job.most, verdict.span_ns))
		verdict.state = HFK_VERDICT_POSSIBLE;
	else
		verdict.state = has_stall ? HFK_VERDICT_MINOR : HFK_VERDICT_CLEAN;
	return verdict;
}

bool hfk_verdict_is_worse(const struct hfk_verdict *a, const struct hfk_verdict *b)
{
	if (a->state != b->state)
		return a->state > b->state;
	return a->delay.least != b->delay.least ? a->delay.least > b->delay.least :
						  a->delay.most > b->delay.most;
}

const char *hfk_verdict_state_name(enum hfk_verdict_state state)
{
	static const char *const names[] = {
		[HFK_VERDICT_UNKNOWN] = "unknown", [HFK_VERDICT_CLEAN] = "clean",
		[HFK_VERDICT_MINOR] = "minor",	   [HFK_VERDICT_POSSIBLE] = "possible",
		[HFK_VERDICT_DELAYED] = "delayed",
	};

	return names[state];
}
