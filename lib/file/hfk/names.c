// SPDX-License-Identifier: LGPL-2.1
/* Reads the entries of a .hfk file to which its events refer. */
#include "file/hfk/format.h"
#include "file/hfk/names.h"
#include "event/event.h"

static void *decode_task(struct cursor *fields)
{
	struct hfk_task *task = hfk_name_new(HFK_RECORD_TASK, sizeof(*task));

	if (!task)
		return NULL;
	task->start_time = decode_number(fields);
	task->host_tid = decode_number(fields);
	task->host_pid = decode_number(fields);
	task->tid = decode_number(fields);
	task->pid = decode_number(fields);
	task->inner_pid = decode_number(fields);
	decode_string(fields, task->comm, sizeof(task->comm));
	decode_string(fields, task->process_comm, sizeof(task->process_comm));
	if (has_more(fields))
		decode_string(fields, task->cgroup, sizeof(task->cgroup));
	if (has_more(fields))
		task->inner_tid = decode_number(fields);
	return task;
}

static void *decode_mapping(struct cursor *fields)
{
	struct cursor name = decode_bytes(fields);
	struct hfk_mapping *mapping = hfk_mapping_new((const char *)name.at, name.end - name.at);

	if (!mapping)
		return NULL;
	mapping->start = decode_number(fields);
	mapping->end = mapping->start + decode_number(fields);
	mapping->offset = decode_number(fields);
	mapping->inode = decode_number(fields);
	mapping->device = decode_number(fields);
	mapping->mode = decode_number(fields);
	mapping->owner_pid = decode_number(fields);
	return mapping;
}

static void *decode_timeline(struct cursor *fields)
{
	struct hfk_timeline *timeline = hfk_name_new(HFK_RECORD_TIMELINE, sizeof(*timeline));

	if (!timeline)
		return NULL;
	decode_string(fields, timeline->driver, sizeof(timeline->driver));
	decode_string(fields, timeline->name, sizeof(timeline->name));
	return timeline;
}

static void *decode_note(struct cursor *fields)
{
	struct cursor text = decode_bytes(fields);

	return hfk_note_new((const char *)text.at, text.end - text.at);
}

static void *decode_limit(struct cursor *fields)
{
	struct hfk_limit *limit = hfk_name_new(HFK_RECORD_LIMIT, sizeof(*limit));

	if (!limit)
		return NULL;
	limit->max = decode_number(fields);
	limit->high = decode_number(fields);
	decode_string(fields, limit->cgroup, sizeof(limit->cgroup));
	return limit;
}

void *hfk_decode_name(u8 entry_type, struct cursor *fields)
{
	switch (entry_type) {
	case HFK_ENTRY_TASK:
		return decode_task(fields);
	case HFK_ENTRY_MAPPING:
		return decode_mapping(fields);
	case HFK_ENTRY_TIMELINE:
		return decode_timeline(fields);
	case HFK_ENTRY_NOTE:
		return decode_note(fields);
	case HFK_ENTRY_LIMIT:
		return decode_limit(fields);
	default:
		return hfk_name_new(0, sizeof(struct hfk_name));
	}
}
