/* SPDX-License-Identifier: LGPL-2.1 */
/* Reads a capture again, to see what the threads on one job's path were doing. */
#ifndef HFK_VIEWS_EXPLAIN_THREAD_STATES_H
#define HFK_VIEWS_EXPLAIN_THREAD_STATES_H

#include "views/explain/job_lookup.h"
#include "views/explain/phases.h"
#include "views/explain/profile.h"

/* Adds all of the job's time to @phases, paging as running. Sorts the path's segments. */
int hfk_thread_states_sweep(const struct hfk_job_lookup *lookup, const struct hfk_reread *file,
			    struct hfk_phases *phases, struct hfk_profile *profile);

#endif
