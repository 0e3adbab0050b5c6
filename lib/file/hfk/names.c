// SPDX-License-Identifier: LGPL-2.1
/* Reads the entries of a .hfk file to which its events refer. */
#include "file/hfk/format.h"
#include "file/hfk/names.h"
#include "event/event.h"

static void *get_task(struct cursor *fields)
{
	struct hfk_task *task = hfk_name_new(HFK_RECORD_TASK, sizeof(*task));

	if (!task)
		return NULL;
	task->start_time = get_number(fields);
	task->host_tid = get_number(fields);
	task->host_pid = get_number(fields);
	task->tid = get_number(fields);
	task->pid = get_number(fields);
	task->inner_pid = get_number(fields);
	get_string(fields, task->comm, sizeof(task->comm));
	get_string(fields, task->process_comm, sizeof(task->process_comm));
	if (has_more(fields))
		get_string(fields, task->cgroup, sizeof(task->cgroup));
	return task;
}

static void *get_mapping(struct cursor *fields)
{
	struct cursor name = get_bytes(fields);
	struct hfk_mapping *mapping = hfk_mapping_new((const char *)name.at, name.end - name.at);

	if (!mapping)
		return NULL;
	mapping->start = get_number(fields);
	mapping->end = mapping->start + get_number(fields);
	mapping->offset = get_number(fields);
	mapping->inode = get_number(fields);
	mapping->device = get_number(fields);
	mapping->mode = get_number(fields);
	mapping->owner_pid = get_number(fields);
	return mapping;
}

static void *get_timeline(struct cursor *fields)
{
	struct hfk_timeline *timeline = hfk_name_new(HFK_RECORD_TIMELINE, sizeof(*timeline));

	if (!timeline)
		return NULL;
	get_string(fields, timeline->driver, sizeof(timeline->driver));
	get_string(fields, timeline->name, sizeof(timeline->name));
	return timeline;
}

static void *get_note(struct cursor *fields)
{
	struct cursor text = get_bytes(fields);

	return hfk_note_new((const char *)text.at, text.end - text.at);
}

static void *get_limit(struct cursor *fields)
{
	struct hfk_limit *limit = hfk_name_new(HFK_RECORD_LIMIT, sizeof(*limit));

	if (!limit)
		return NULL;
	limit->max = get_number(fields);
	limit->high = get_number(fields);
	get_string(fields, limit->cgroup, sizeof(limit->cgroup));
	return limit;
}

void *hfk_read_name(u8 entry_type, struct cursor *fields)
{
	switch (entry_type) {
	case HFK_ENTRY_TASK:
		return get_task(fields);
	case HFK_ENTRY_MAPPING:
		return get_mapping(fields);
	case HFK_ENTRY_TIMELINE:
		return get_timeline(fields);
	case HFK_ENTRY_NOTE:
		return get_note(fields);
	case HFK_ENTRY_LIMIT:
		return get_limit(fields);
	default:
		return hfk_name_new(0, sizeof(struct hfk_name));
	}
}
