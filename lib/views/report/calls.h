/* SPDX-License-Identifier: LGPL-2.1 */
/* What is said of traced calls, beyond what is said of any job. */
#ifndef HFK_VIEWS_REPORT_CALLS_H
#define HFK_VIEWS_REPORT_CALLS_H

#include "base/text.h"
#include "blame/path.h"

struct hfk_call_paging {
	u64 inside_ns;
	u64 before_ns;
	u64 faults_inside;
};

struct hfk_call_paging hfk_call_paging(const struct hfk_path *path);
/* "cuMemcpyHtoD_v2 of 16 MiB took 1,020 ms; paging: 988 ms inside, none before" */
struct hfk_long_text hfk_call_text(const struct hfk_engine *engine, const struct hfk_call *call,
				   u64 ns, const struct hfk_path *path);

/* Whether the job is a slow copy of pageable memory, in which paging explains little or nothing. */
bool hfk_is_staged_copy(const struct hfk_job *job, const struct hfk_path *path);

#endif
