/* SPDX-License-Identifier: LGPL-2.1 */
/* Where each release of CPython keeps what a stack needs, in an ordinary 64-bit build. */
#ifndef HFK_RECORD_PYTHON_LAYOUT_H
#define HFK_RECORD_PYTHON_LAYOUT_H

#include "base/base.h"

/* These are the same in all. */
#define HFK_PYTHON_TYPE 8 /* of an object */
#define HFK_PYTHON_LENGTH 16 /* of a string or of bytes */
#define HFK_PYTHON_STRING_STATE 32
#define HFK_PYTHON_BYTES 32
#define HFK_PYTHON_NEXT_THREAD 8

/* Each but the first is an offset in bytes. */
struct hfk_python_layout {
	u32 minor;
	u32 first_interpreter; /* in the runtime */
	u32 next_interpreter, first_thread;
	u32 thread_id, frame;
	int frame_in_cframe; /* if not negative, @frame leads to a structure that has the frame here */
	u32 code, previous, instruction;
	u32 owner; /* 0 if every frame is of Python code */
	u32 file, name, first_line, line_table;
	u32 bytecode; /* 0 if @instruction is an index and no pointer */
	u32 ascii_text, other_text;
};

/* NULL for a release that is not known. */
const struct hfk_python_layout *hfk_python_layout(unsigned int minor);
/* The line of the instruction at @offset in the bytecode, or 0 if it has none. */
u32 hfk_python_line(const struct hfk_python_layout *layout, const u8 *table, size_t size,
		    u32 first_line, u64 offset);

#endif
