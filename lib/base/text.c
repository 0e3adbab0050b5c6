// SPDX-License-Identifier: LGPL-2.1
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

struct hfk_text hfk_format_count(u64 count)
{
	char digits[24];
	int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);
	struct hfk_text text = { "" };
	char *to = text.s;
	int i;

	for (i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*to++ = ',';
		*to++ = digits[i];
	}
	return text;
}

/* With one decimal below ten. Integers only, so that no locale applies. */
static struct hfk_text in_unit(u64 value, u64 unit, const char *name)
{
	u64 tenths = (mul_div(min_u64(value, UINT64_MAX / 32), 20, unit) + 1) / 2;
	struct hfk_text text;

	if (tenths < 100 && tenths % 10)
		snprintf(text.s, sizeof(text.s), "%" PRIu64 ".%" PRIu64 " %s", tenths / 10,
			 tenths % 10, name);
	else
		snprintf(text.s, sizeof(text.s), "%s %s",
			 hfk_format_count(value / unit + (2 * (value % unit) >= unit)).s, name);
	return text;
}

struct hfk_text hfk_format_duration(u64 ns)
{
	if (ns >= 100 * NS_PER_S)
		return in_unit(ns, NS_PER_S, "s");
	if (!ns || ns >= NS_PER_MS)
		return in_unit(ns, NS_PER_MS, "ms");
	return ns >= NS_PER_US ? in_unit(ns, NS_PER_US, "us") : in_unit(ns, 1, "ns");
}

struct hfk_text hfk_format_size(u64 bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB" };
	size_t i = 0;

	while (i + 1 < ARRAY_SIZE(units) && bytes >> (10 * (i + 1)))
		i++;
	return in_unit(bytes, UINT64_C(1) << (10 * i), units[i]);
}

struct hfk_text hfk_format_seconds(u64 ns, int decimals)
{
	struct hfk_text text;
	int length = snprintf(text.s, sizeof(text.s), "%" PRIu64 ".%09" PRIu64, ns / NS_PER_S,
			      ns % NS_PER_S);

	text.s[length - 9 + decimals] = '\0';
	return text;
}

/* The length of the character at @bytes, or 0 if it is not well formed. */
static size_t decode_utf8(const u8 *bytes, u32 *code)
{
	static const u32 smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	size_t length, i;

	*code = bytes[0];
	if (*code < 0x80)
		return 1;
	if (*code < 0xc0 || *code >= 0xf8)
		return 0;
	length = 2 + (*code >= 0xe0) + (*code >= 0xf0);
	*code &= 0x7f >> length;
	for (i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (bytes[i] & 0x3f);
	}
	if (*code < smallest[length] || *code > 0x10ffff || (*code >= 0xd800 && *code < 0xe000))
		return 0;
	return length;
}

/* Characters that a terminal obeys, or that reverse the text around them. */
static bool is_control(u32 code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x202a && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

size_t hfk_plain_length(const char *text)
{
	const char *at = text;

	while ((u8)(*at - ' ') <= '~' - ' ')
		at++;
	return at - text;
}

static struct hfk_long_text escape(const char *name, bool keep_controls)
{
	struct hfk_long_text text;
	size_t used = min_u64(hfk_plain_length(name), sizeof(text.s) - sizeof("\\xff"));
	const u8 *from = (const u8 *)name + used;

	memcpy(text.s, name, used);
	while (*from && used + sizeof("\\xff") <= sizeof(text.s)) {
		u32 code;
		size_t length = decode_utf8(from, &code);

		if (length && (keep_controls || !is_control(code))) {
			memcpy(text.s + used, from, length);
			used += length;
			from += length;
		} else {
			used += snprintf(text.s + used, sizeof(text.s) - used, "\\x%02x", *from++);
		}
	}
	text.s[used] = '\0';
	return text;
}

struct hfk_long_text hfk_printable(const char *name)
{
	return escape(name, false);
}

struct hfk_long_text hfk_valid_utf8(const char *name)
{
	return escape(name, true);
}

void hfk_put_json_text(FILE *out, const char *json)
{
	const u8 *done = (const u8 *)json, *at = done;
	size_t length;
	u32 code;

	for (; *at; at += length ?: 1) {
		length = *at < 0x7f ? 0 : decode_utf8(at, &code);
		if (length && is_control(code)) {
			fprintf(out, "%.*s\\u%04x", (int)(at - done), (const char *)done, code);
			done = at + length;
		}
	}
	fwrite(done, 1, at - done, out);
}

void hfk_append(struct hfk_long_text *text, const char *format, ...)
{
	size_t used = strlen(text->s);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text->s + used, sizeof(text->s) - used, format, arguments);
	va_end(arguments);
}
