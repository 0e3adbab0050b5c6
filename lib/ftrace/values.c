// SPDX-License-Identifier: LGPL-2.1
#include <string.h>

#include "ftrace/values.h"

bool hfk_value_begins(const struct hfk_trace_value *value, const char *prefix)
{
	size_t length = strlen(prefix);

	return value->text && value->length >= length && !memcmp(value->text, prefix, length);
}

bool hfk_value_is(const struct hfk_trace_value *value, const char *text)
{
	return value->length == strlen(text) && hfk_value_begins(value, text);
}

/* The rest is zeroed, so that names can be compared and saved whole. */
void hfk_value_copy(const struct hfk_trace_value *value, char *text, size_t size)
{
	memset(text, 0, size);
	if (value->text)
		memcpy(text, value->text, min_u64(value->length, size - 1));
}

u64 hfk_value_hash(u64 seed, const struct hfk_trace_value *value)
{
	u32 i;

	for (i = 0; i < value->length; i++)
		seed = (seed ^ (u8)value->text[i]) * 0x100000001b3;
	return hfk_hash_number(seed, value->length);
}

struct hfk_trace_value hfk_text_value(const char *text)
{
	return (struct hfk_trace_value){ .text = text, .length = strlen(text), .present = true };
}
