// SPDX-License-Identifier: LGPL-2.1
#include <stdlib.h>
#include <string.h>

#include "record/module/python_records.h"
#include "record/python/frames.h"

struct code {
	struct hfk_name head;
	struct hfk_record_python_code record;
};

void *hfk_python_code_new(const struct hfk_record_python_code *record)
{
	size_t size = sizeof(*record), part;
	struct code *code;

	for (part = 0; part < HFK_PYTHON_PARTS; part++)
		size += record->sizes[part];
	code = hfk_name_new(HFK_RECORD_PYTHON_CODE, offsetof(struct code, record) + size);
	if (code && size <= record->header.size)
		memcpy(&code->record, record, size);
	return code;
}

/* hfkmod cannot tell releases apart whose threads and frames look alike. */
static bool has_same_frames(const struct hfk_python_layout *a, const struct hfk_python_layout *b)
{
	return a && b && a->thread_id == b->thread_id && a->frame == b->frame &&
	       a->code == b->code && a->instruction == b->instruction;
}

struct hfk_note *hfk_python_stack_new(const struct hfk_record_python_stack *record,
				      const struct hfk_recent *codes, const char *interpreter)
{
	const struct hfk_python_layout *layout = hfk_python_layout_of(interpreter);
	size_t count = (record->header.size - sizeof(*record)) / sizeof(*record->frames), i;
	struct hfk_stack_text text;

	text.length = 0;
	text.full = false;
	if (!has_same_frames(layout, hfk_python_layout(record->minor)))
		count = 0;
	for (i = 0; i < count; i++) {
		const struct code *code = hfk_recent_get(codes, record->frames[i].code);

		if (!code || !hfk_python_add_copied(layout, &code->record,
						    record->frames[i].instruction, &text))
			break;
	}
	if (text.length && (i < count || record->is_cut))
		hfk_stack_add_gap(&text, HFK_GAP_CUT);
	return hfk_note_new(text.s, text.length);
}
