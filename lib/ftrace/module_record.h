/* SPDX-License-Identifier: LGPL-2.1 */
/*
 * Re-encodes a driver's ftrace event as hfkmod would record it: a format text and a binary record.
 * So the model reads drivers in one way, and a .hfk file can hold the event.
 */
#ifndef HFK_FTRACE_MODULE_RECORD_H
#define HFK_FTRACE_MODULE_RECORD_H

#include "ftrace/translator.h"

#include "base/recent.h"

struct hfk_module_record {
	struct hfk_map formats; /* by rule, and by which of its fields are present */
	struct hfk_recent pointers; /* a number for each, so that no kernel address is passed on */
	u64 pointer_count;
	u8 data[HFK_MODULE_DATA_SIZE];
};

void hfk_module_record_init(struct hfk_module_record *record);
void hfk_module_record_release(struct hfk_module_record *record);
/*
 * Emits @event under @name, with its rule's fields. Call it at most once for each translated event.
 */
int hfk_module_record_emit(struct hfk_module_record *record, struct hfk_translator *translator,
			   const char *name, const struct hfk_trace_event *event);

#endif
