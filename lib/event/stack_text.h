/* SPDX-License-Identifier: LGPL-2.1 */
/* A stack as a capture holds it: a line for each frame, the innermost first. */
#ifndef HFK_EVENT_STACK_TEXT_H
#define HFK_EVENT_STACK_TEXT_H

#include "event/event.h"

/* In hex, with room for a hash of 256 bits. Empty if there is none. */
struct hfk_build_id {
	char s[65];
};

enum hfk_line_kind {
	HFK_LINE_KERNEL = 'k', /* the name is a symbol */
	HFK_LINE_CODE = 'u', /* a path; the offset is an address in that ELF file */
	HFK_LINE_UNREAD = 'x', /* a mapping that could not be read, and an offset in it */
	HFK_LINE_PYTHON = HFK_PYTHON_MARK, /* a source file; the offset is a line, or 0 */
	HFK_LINE_GAP = '!', /* why frames are missing here */
};

#define HFK_GAP_CUT "cut"
#define HFK_GAP_RING_FULL "ring-full"
#define HFK_GAP_NO_UNWIND "no-unwind"

struct hfk_stack_line {
	enum hfk_line_kind kind;
	struct hfk_build_id build_id;
	u64 offset;
	char function[128]; /* of Python */
	char name[HFK_PATH_SIZE];
};

/* A zeroed one is empty. */
struct hfk_stack_text {
	size_t length;
	bool full; /* it ends in a gap, and takes no more */
	char s[HFK_MAX_NOTE];
};

void hfk_stack_add_symbol(struct hfk_stack_text *text, const char *symbol, size_t length);
/* @build_id is NULL for a mapping that could not be read. */
void hfk_stack_add_code(struct hfk_stack_text *text, const struct hfk_build_id *build_id,
			u64 offset, const char *name);
void hfk_stack_add_python(struct hfk_stack_text *text, const char *function, const char *file,
			  u32 line);
void hfk_stack_add_gap(struct hfk_stack_text *text, const char *reason);

/* Reads the next line and moves @cursor on. Skips what is unknown or malformed. */
bool hfk_stack_next_line(const char **cursor, struct hfk_stack_line *line);

#endif
