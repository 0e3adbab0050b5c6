/* SPDX-License-Identifier: LGPL-2.1 */
/* Why a process was short of memory: its limit, how much it needed, and who else took memory. */
#ifndef HFK_VIEWS_REMEDIES_PRESSURE_H
#define HFK_VIEWS_REMEDIES_PRESSURE_H

#include "blame/analysis.h"

struct hfk_pressure {
	struct hfk_limit *limit; /* that was reached, or NULL; held */
	bool has_no_limit;
	u64 needed_bytes; /* or 0 */
	const struct hfk_traits *neighbour; /* may be NULL */
};

/* Ready for use once @analysis is set, and the rest is zero. */
struct hfk_pressures {
	const struct hfk_analysis *analysis;
	struct hfk_map by_pid;
	struct hfk_map shortages; /* by pid too */
};

/* NULL for lack of memory. */
const struct hfk_pressure *hfk_pressure_of(struct hfk_pressures *pressures,
					   const struct hfk_task *task);
void hfk_pressures_release(struct hfk_pressures *pressures);

#endif
