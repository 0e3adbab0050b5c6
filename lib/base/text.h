/* SPDX-License-Identifier: LGPL-2.1 */
/* Numbers and names as people read them. Each returns its text by value, for use in a call. */
#ifndef HFK_BASE_TEXT_H
#define HFK_BASE_TEXT_H

#include <stdio.h>
#include <string.h>

#include "base/base.h"

struct hfk_text {
	char s[48];
};

/* Room for a path of which every byte is escaped. */
struct hfk_long_text {
	char s[4 * 1024 + 64];
};

struct hfk_text hfk_format_count(u64 count); /* 4,096 */
struct hfk_text hfk_format_duration(u64 ns); /* 1,038 ms */
struct hfk_text hfk_format_size(u64 bytes); /* 16 MiB */
struct hfk_text hfk_format_seconds(u64 ns, int decimals); /* 1.26 */

/* Valid UTF-8 that is safe on a terminal: any other byte becomes \xNN. */
struct hfk_long_text hfk_printable(const char *name);
/* The same, but control characters stay, for a format that escapes them itself. */
struct hfk_long_text hfk_valid_utf8(const char *name);

static inline bool hfk_begins_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

/* How many bytes at the start are printable ASCII. */
size_t hfk_plain_length(const char *text);
/* Writes JSON, with escapes for the control characters that JSON allows in a string. */
void hfk_put_json_text(FILE *out, const char *json);
void hfk_append(struct hfk_long_text *text, const char *format, ...) __printf(2, 3);

static inline const char *hfk_plural(u64 count)
{
	return count == 1 ? "" : "s";
}

#endif
