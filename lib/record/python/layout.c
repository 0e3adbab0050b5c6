// SPDX-License-Identifier: LGPL-2.1
#include "record/python/layout.h"

#define NO_LINE_DELTA (-128)

/* From 3.11, an entry's first byte has one of these forms, and how many instructions it covers. */
enum form {
	NEXT_LINES = 10, /* this and the two after it are 0 to 2 lines further */
	ONLY_LINE = 13,
	LONG = 14,
	NO_PLACE = 15,
};

const struct hfk_python_layout *hfk_python_layout(unsigned int minor)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(hfk_python_layouts); i++)
		if (hfk_python_layouts[i].minor == minor)
			return &hfk_python_layouts[i];
	return NULL;
}

/* Pairs of bytes: how far the bytecode goes on, and the line. */
static u32 line_by_pairs(const u8 *table, size_t size, u32 line, u64 offset)
{
	u64 end = 0;
	size_t at;

	for (at = 0; at + 1 < size; at += 2) {
		int delta = table[at + 1] - (table[at + 1] & 0x80) * 2;

		end += table[at];
		line += delta == NO_LINE_DELTA ? 0 : delta;
		if (offset < end)
			return delta == NO_LINE_DELTA ? 0 : line;
	}
	return 0;
}

/* Six bits a byte, the lowest first, and the sign in the lowest bit of all. */
static u32 signed_number(const u8 *at, const u8 *end)
{
	unsigned int shift;
	u32 number = 0;

	for (shift = 0; at < end && shift < 30; shift += 6) {
		number |= (u32)(*at & 0x3f) << shift;
		if (!(*at++ & 0x40))
			break;
	}
	return number & 1 ? -(number >> 1) : number >> 1;
}

/* Only an entry's first byte has its top bit set. */
static u32 line_by_entries(const u8 *table, size_t size, u32 line, u64 offset)
{
	u64 end = 0;
	size_t at;

	for (at = 0; at < size; at++) {
		unsigned int form = table[at] >> 3 & 0xf;

		if (!(table[at] & 0x80))
			continue;
		if (form == ONLY_LINE || form == LONG)
			line += signed_number(table + at + 1, table + size);
		else if (form >= NEXT_LINES && form < ONLY_LINE)
			line += form - NEXT_LINES;
		end += 2 * (u64)((table[at] & 7) + 1);
		if (offset < end)
			return form == NO_PLACE ? 0 : line;
	}
	return 0;
}

u32 hfk_python_line(const struct hfk_python_layout *layout, const u8 *table, size_t size,
		    u32 first_line, u64 offset)
{
	return layout->bytecode ? line_by_entries(table, size, first_line, offset) :
				  line_by_pairs(table, size, first_line, offset);
}
