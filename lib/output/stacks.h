/* SPDX-License-Identifier: LGPL-2.1 */
/* A stack, as text or as JSON. */
#ifndef HFK_OUTPUT_STACKS_H
#define HFK_OUTPUT_STACKS_H

#include "base/text.h"
#include "elf/symbols.h"
#include "output/json/json.h"

/*
 * A line for each frame, the innermost first, and then why any has no name.
 * The kernel's frames leave half of @max_frames to the user's, and where room is
 * short a run of nameless frames shows only its first. NULL prints nothing.
 */
void hfk_print_stack(FILE *out, struct hfk_symbols *symbols, const struct hfk_note *stack,
		     int indent, size_t max_frames);
/* An array of frames, or null for NULL. */
void hfk_json_stack(struct hfk_json *json, json_object *parent, const char *key,
		    struct hfk_symbols *symbols, const struct hfk_note *stack);
/* The innermost named frame outside the system's libraries, as "load (model.c:41)"; or empty. */
struct hfk_long_text hfk_programs_frame(struct hfk_symbols *symbols, const struct hfk_note *stack);
/* Why the file at @path gave no names. */
void hfk_print_no_names(FILE *out, int indent, const char *path, const char *problem);

/* Where a CPU sample fell. Each text is empty where it is unknown. */
struct hfk_sample_name {
	char kernel[128]; /* "?" for a function without a name, and empty outside the kernel */
	char function[256]; /* the program's, with those that were inlined into it */
	char object[256];
	const char *problem;
	struct {
		char function[128];
		char file[256];
		u32 line;
	} python; /* the innermost line that is the program's own */
};

int hfk_name_sample(struct hfk_symbols *symbols, const struct hfk_note *stack,
		    struct hfk_sample_name *name);
/* "memcpy in libc.so.6", and printable. */
struct hfk_long_text hfk_sampled_code(const struct hfk_sample_name *name);

#endif
