/* SPDX-License-Identifier: LGPL-2.1 */
/* Reads ftrace's records, from a ring buffer or a trace.dat, for the translator. */
#ifndef HFK_FTRACE_BINARY_H
#define HFK_FTRACE_BINARY_H

#include "ftrace/translator.h"

struct tep_event;

struct hfk_trace_place {
	u32 offset;
	u32 size; /* 0 if the event has no such field, and for text that ends with the record */
	u32 flags; /* libtraceevent's */
};

/* Where one event has the fields that its rule wants, found once and by name. */
struct hfk_trace_layout {
	struct hfk_trace_match match;
	bool is_big_endian;
	struct hfk_trace_place tid;
	struct hfk_trace_place flags;
	struct hfk_trace_place fields[HFK_TRACE_FIELDS];
};

/* False if hfk has no use for the event. */
bool hfk_trace_bind(struct hfk_trace_layout *layout, struct tep_event *format);
/* Fills in all of @event but its time and CPU. Its texts point into @data. */
void hfk_trace_decode(const struct hfk_trace_layout *layout, const void *data, size_t size,
		      struct hfk_trace_event *event);

#endif
