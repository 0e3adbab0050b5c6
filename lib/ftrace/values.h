/* SPDX-License-Identifier: LGPL-2.1 */
/* The value of one field of an ftrace event, whether it came from a record or from text. */
#ifndef HFK_FTRACE_VALUES_H
#define HFK_FTRACE_VALUES_H

#include "base/base.h"

struct hfk_trace_value {
	u64 number; /* 0 where there is none */
	const char *text; /* not terminated. NULL for a record's number */
	u32 length;
	bool present;
};

bool hfk_value_is(const struct hfk_trace_value *value, const char *text);
bool hfk_value_begins(const struct hfk_trace_value *value, const char *prefix);
void hfk_value_copy(const struct hfk_trace_value *value, char *text, size_t size);
u64 hfk_value_hash(u64 seed, const struct hfk_trace_value *value);
struct hfk_trace_value hfk_text_value(const char *text);

static inline struct hfk_trace_value hfk_number_value(u64 number)
{
	return (struct hfk_trace_value){ .number = number, .present = true };
}

#endif
