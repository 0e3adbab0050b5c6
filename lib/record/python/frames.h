/* SPDX-License-Identifier: LGPL-2.1 */
/* Reads a thread's Python frames from outside its process, whether or not it holds the GIL. */
#ifndef HFK_RECORD_PYTHON_FRAMES_H
#define HFK_RECORD_PYTHON_FRAMES_H

#include "uapi/hfk_stacks.h"

#include "event/capture.h"
#include "event/stack_text.h"
#include "record/python/layout.h"

/* Zeroed, it stands for a process without Python. */
struct hfk_python {
	const struct hfk_python_layout *layout;
	u64 runtime; /* this and the next three are addresses in the process */
	u64 code_type;
	u64 string_type;
	u64 bytes_type;
};

/* Whether the file's name is that of a Python interpreter or of its library. */
bool hfk_is_python(const char *path);
/* Of the Python that has such a file. NULL for an unknown build, and for NULL. */
const struct hfk_python_layout *hfk_python_layout_of(const char *path);
int hfk_note_unknown_python(struct hfk_capture *capture);
/* @mapping is the file's first. False if that has no interpreter, or one of an unknown build. */
bool hfk_python_open(struct hfk_python *python, u32 pid, const struct hfk_mapping *mapping);
/* Adds the frames, the innermost first. It ends at anything that is not what it should be. */
void hfk_python_add_frames(const struct hfk_python *python, u32 pid, u32 tid,
			   struct hfk_stack_text *text);
/* The same for one frame, from hfkmod's copy of its code. False if that is not what it should be. */
bool hfk_python_add_copied(const struct hfk_python_layout *layout,
			   const struct hfk_record_python_code *copy, u64 instruction,
			   struct hfk_stack_text *text);
/*
 * A stack in which the @python frames replace the @native ones from the interpreter's first on.
 * With @keeps_first, that one stays.
 */
struct hfk_note *hfk_python_join(const char *native, const char *python, bool keeps_first);

#endif
