/* SPDX-License-Identifier: LGPL-2.1 */
/* Decodes the numbers and strings of a .hfk chunk, and never reads past its end. */
#ifndef HFK_FILE_HFK_CURSOR_H
#define HFK_FILE_HFK_CURSOR_H

#include <endian.h>
#include <string.h>

#include "base/base.h"

struct cursor {
	const u8 *at;
	const u8 *end;
	bool bad;
};

static inline u32 read_le32(const u8 *bytes)
{
	u32 value;

	memcpy(&value, bytes, sizeof(value));
	return le32toh(value);
}

static inline u64 decode_long_number(struct cursor *cursor)
{
	const u8 *at = cursor->at;
	unsigned int shift;
	u64 value = 0;

	for (shift = 0; at < cursor->end && shift < 64; shift += 7) {
		u8 byte = *at++;

		value |= (u64)(byte & 0x7f) << shift;
		if (byte < 0x80) {
			cursor->at = at;
			return value;
		}
	}
	cursor->bad = true;
	return 0;
}

static inline u64 decode_number(struct cursor *cursor)
{
	if (__builtin_expect(cursor->at < cursor->end && *cursor->at < 0x80, true))
		return *cursor->at++;
	return decode_long_number(cursor);
}

/* Some entries leave out their last fields. */
static inline bool has_more(const struct cursor *cursor)
{
	return cursor->at < cursor->end;
}

/* A length, and that many bytes. */
static inline struct cursor decode_bytes(struct cursor *cursor)
{
	u64 length = decode_number(cursor);
	struct cursor bytes = { cursor->at, cursor->at, true };

	if (cursor->bad || length > (u64)(cursor->end - cursor->at)) {
		cursor->bad = true;
		return bytes;
	}
	cursor->at += length;
	return (struct cursor){ bytes.at, cursor->at, false };
}

static inline void decode_string(struct cursor *cursor, char *string, size_t size)
{
	struct cursor bytes = decode_bytes(cursor);
	size_t length = min_u64(bytes.end - bytes.at, size - 1);

	memcpy(string, bytes.at, length);
	string[length] = '\0';
}

#endif
