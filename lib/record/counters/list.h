/* SPDX-License-Identifier: LGPL-2.1 */
/* Parses a choice of counter sources, such as "vmstat,pmu:cycles". */
#ifndef HFK_RECORD_COUNTERS_LIST_H
#define HFK_RECORD_COUNTERS_LIST_H

#include "record/counters/source.h"

#define HFK_MAX_COUNTER_SOURCES 32

struct hfk_counter_choice {
	const struct hfk_counter_source *source;
	char argument[HFK_CGROUP_SIZE]; /* empty for none */
};

struct hfk_counter_list {
	struct hfk_counter_choice items[HFK_MAX_COUNTER_SOURCES];
	size_t count;
};

/* Reads nothing of the machine. */
int hfk_parse_counter_list(const char *text, struct hfk_counter_list *list);

#endif
