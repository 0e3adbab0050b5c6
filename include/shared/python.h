/* SPDX-License-Identifier: LGPL-2.1 */
/*
 * Where each release of CPython keeps what a stack needs, in an ordinary 64-bit build. The offsets
 * are those of each release's own headers.
 */
#ifndef HFK_SHARED_PYTHON_H
#define HFK_SHARED_PYTHON_H

#include <linux/types.h>

/* From this value of its owner on, a frame only marks a call from C. */
#define HFK_PYTHON_OWNED_BY_C 3

/* These are the same in all. */
#define HFK_PYTHON_TYPE 8 /* of an object */
#define HFK_PYTHON_TYPE_NAME 24
#define HFK_PYTHON_LENGTH 16 /* of a string or of bytes */
#define HFK_PYTHON_STRING_STATE 32
#define HFK_PYTHON_BYTES 32
#define HFK_PYTHON_NEXT_THREAD 8

/* Each but the first is an offset in bytes. */
struct hfk_python_layout {
	__u32 minor;
	__u32 first_interpreter; /* in the runtime */
	__u32 next_interpreter, first_thread;
	__u32 thread_id, frame;
	int frame_in_cframe; /* if not negative, @frame leads to a structure that has the frame here */
	__u32 code, previous, instruction;
	__u32 owner; /* 0 if every frame is of Python code */
	__u32 file, name, first_line, line_table;
	__u32 bytecode; /* 0 if @instruction is an index and no pointer */
	__u32 ascii_text, other_text;
};

/* clang-format off */
static const struct hfk_python_layout hfk_python_layouts[] = {
	{ 10,  32,    0,    8, 176, 24, -1, 32, 24, 96,  0, 104, 112, 40, 120,   0, 48, 72 },
	{ 11,  40,    0,   16, 152, 56,  8, 32, 48, 56,  0, 112, 128, 72, 136, 184, 48, 72 },
	{ 12,  40,    0,   72, 136, 56,  0,  0,  8, 56, 70, 112, 128, 68, 136, 192, 40, 56 },
	{ 13, 632, 7264, 7344, 152, 72, -1,  0,  8, 56, 70, 112, 128, 68, 136, 200, 40, 56 },
	{ 14, 808, 7272, 7344, 152, 72, -1,  0,  8, 56, 74, 112, 128, 68, 136, 208, 40, 56 },
};
/* clang-format on */

#endif
