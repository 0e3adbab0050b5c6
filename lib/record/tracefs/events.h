/* SPDX-License-Identifier: LGPL-2.1 */
/* The events that a recording has enabled, and how to read their records. */
#ifndef HFK_RECORD_TRACEFS_EVENTS_H
#define HFK_RECORD_TRACEFS_EVENTS_H

#include "base/map.h"
#include "ftrace/binary.h"
#include "record/tracefs/instance.h"

/* Ready for use once the first three are set, and the rest is zero. */
struct hfk_enabled_events {
	const struct hfk_tracefs *tracefs;
	struct tracefs_instance *of_everyone;
	struct tracefs_instance *of_watched; /* may be the same */
	struct hfk_map layouts; /* by id */
};

/* Whether the kernel has the tracepoints that no recording can do without. */
int hfk_check_tracepoints(const struct hfk_tracefs *tracefs);
/* Enables all tracepoints that have a rule, and notes their sources in @capture. */
int hfk_enable_tracepoints(struct hfk_enabled_events *events, struct hfk_capture *capture);
/* For hfk_probe_plan. */
int hfk_enable_probe(void *events, const char *event, const char *rule, const char *filter,
		     bool for_everyone);
/* NULL if the record belongs to no enabled event. */
const struct hfk_trace_layout *hfk_layout_of(const struct hfk_enabled_events *events,
					     const void *record, size_t size);
void hfk_enabled_events_release(struct hfk_enabled_events *events);

#endif
