/* SPDX-License-Identifier: LGPL-2.1 */
/* Each export reads a capture into a report, and writes its file meanwhile or afterwards. */
#ifndef HFK_OUTPUT_EXPORT_EXPORTS_H
#define HFK_OUTPUT_EXPORT_EXPORTS_H

#include <stdio.h>

#include "shared/exports.h"

#include "views/report/report.h"
#include "model/selection.h"

struct hfk_export {
	int fd;
	const char *name;
	const struct hfk_read_options *options;
	struct hfk_report *report; /* zeroed, and the caller's to free */
	struct hfk_symbols *symbols;
	FILE *out;
};

#define HFK_DECLARE_EXPORT(id, name, passes) int hfk_export_##name(const struct hfk_export *export);
HFK_FOR_EACH_EXPORT(HFK_DECLARE_EXPORT)

static inline int hfk_export_read(const struct hfk_export *export, const struct hfk_listener *also)
{
	return hfk_report_fill(export->report, export->fd, export->name, export->options, also);
}

/* Paging belongs to no ring, so only the process and the time select it. */
static inline bool hfk_export_selects(const struct hfk_export *export,
				      const struct hfk_event *paging)
{
	return hfk_selects_task(export->options, paging->task) &&
	       hfk_selects_time(export->options, &export->report->analysis.capture,
				paging->paging.begin, paging->paging.end);
}

/* Counters belong to no process and no ring, so only the time selects them. */
static inline bool hfk_export_takes_counter(const struct hfk_export *export,
					    const struct hfk_event *event)
{
	return event->type == HFK_EVENT_COUNTER &&
	       hfk_selects_time(export->options, &export->report->analysis.capture,
				event->counter.begin, event->counter.end);
}

#endif
