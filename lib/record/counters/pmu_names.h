/* SPDX-License-Identifier: LGPL-2.1 */
/* From the name of a perf event to its attributes. */
#ifndef HFK_RECORD_COUNTERS_PMU_NAMES_H
#define HFK_RECORD_COUNTERS_PMU_NAMES_H

#include <linux/perf_event.h>

#include "base/base.h"

struct hfk_pmu_event {
	struct perf_event_attr attributes;
	char cpus[1024]; /* on which to count it, as in "0-3,8" */
};

/* A generic name, rNNNN, or PMU/EVENT from sysfs. */
int hfk_find_pmu_event(const char *root, const char *name, struct hfk_pmu_event *event);
/* Takes the next range off a list like "0-3,8". False at its end. */
bool hfk_next_range(const char **list, u64 *first, u64 *last);

#endif
