/* SPDX-License-Identifier: LGPL-2.1 */
/* One event as ftrace, trace-cmd or perf prints it. */
#ifndef HFK_FILE_IMPORT_LINE_H
#define HFK_FILE_IMPORT_LINE_H

#include "ftrace/translator.h"

struct hfk_trace_line {
	struct hfk_trace_value name; /* of the event */
	const char *fields;
	bool is_counted; /* its stamp is a count, and not a time */
};

/* Fills in all of @event but its match and its values. False if @text is no event. */
bool hfk_read_line(const char *text, struct hfk_trace_event *event, struct hfk_trace_line *line);
/* Fills in the values that the event's rule wants. */
void hfk_read_fields(const char *text, struct hfk_trace_event *event);

#endif
