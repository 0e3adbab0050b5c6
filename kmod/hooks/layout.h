/* SPDX-License-Identifier: GPL-2.0 */
/* The fields of a module's trace record, as that module declares them. */
#ifndef HFK_HOOKS_LAYOUT_H
#define HFK_HOOKS_LAYOUT_H

#include <linux/trace_events.h>

#include "uapi/hfk.h"

#define HFK_MAX_FIELDS 24
#define HFK_FORMAT_SIZE 2048

struct hfk_layout {
	u64 id;
	unsigned int size; /* without the strings that follow */
	unsigned int field_count;
	struct hfk_field {
		u16 offset;
		u16 size;
		u8 kind;
	} fields[HFK_MAX_FIELDS];
	size_t text_length;
	char text[HFK_FORMAT_SIZE];
};

/* @layout must be zeroed. Fails if the record or its description is too large. */
int hfk_layout_read(struct hfk_layout *layout, const struct trace_event_call *call,
		    const char *name);
/* These three build a layout for a record of hfkmod's own making. */
void hfk_layout_begin(struct hfk_layout *layout, const char *name, const char *suffix, int type);
void hfk_layout_add_word(struct hfk_layout *layout, const char *name, bool is_pointer);
int hfk_layout_end(struct hfk_layout *layout);

int hfk_layouts_prepare(void);
void hfk_layouts_release(void);
/* Writes a record field by field, with its pointers hashed. Do not call from an NMI. */
void hfk_layout_emit(unsigned int sessions, const struct hfk_layout *layout, const void *data,
		     size_t size);

#endif
