// SPDX-License-Identifier: LGPL-2.1
/* Parts a traced call's paging into inside and before, and spots staged copies. */
#include "views/report/calls.h"

/* A smaller or quicker copy is slow, if at all, only because it waits behind earlier work. */
#define LEAST_STAGED_BYTES (UINT64_C(1) << 20)
#define LEAST_STAGED_NS NS_PER_MS
#define MOST_PAGING_PERCENT 5

struct hfk_call_paging hfk_call_paging(const struct hfk_path *path)
{
	struct hfk_call_paging sums = { 0 };
	size_t i;

	for (i = 0; i < path->count; i++) {
		const struct hfk_charge *charge = &path->charges[i];

		if (!hfk_is_after_submit(charge))
			continue;
		sums.inside_ns += charge->paging.ns;
		sums.faults_inside += charge->paging.faults;
	}
	sums.before_ns = path->paging_ns - sums.inside_ns;
	return sums;
}

struct hfk_long_text hfk_call_text(const struct hfk_engine *engine, const struct hfk_call *call,
				   u64 ns, const struct hfk_path *path)
{
	struct hfk_call_paging paging = hfk_call_paging(path);
	struct hfk_long_text text = { "" };

	hfk_append(&text, "%s", hfk_engine_symbol(engine));
	if (call->bytes != HFK_UNKNOWN)
		hfk_append(&text, " of %s", hfk_format_size(call->bytes).s);
	hfk_append(&text, " took %s; paging: %s inside, %s before", hfk_format_duration(ns).s,
		   paging.inside_ns ? hfk_format_duration(paging.inside_ns).s : "none",
		   paging.before_ns ? hfk_format_duration(paging.before_ns).s : "none");
	return text;
}

bool hfk_is_staged_copy(const struct hfk_job *job, const struct hfk_path *path)
{
	const struct hfk_call *call = &job->call;
	u64 ns = job->done - job->submit;

	return hfk_has_copied(call) && call->memory == HFK_MEMORY_PAGEABLE &&
	       call->bytes != HFK_UNKNOWN && call->bytes >= LEAST_STAGED_BYTES &&
	       ns >= LEAST_STAGED_NS && !path->cut_inside &&
	       hfk_call_paging(path).inside_ns < mul_div(ns, MOST_PAGING_PERCENT, 100);
}
