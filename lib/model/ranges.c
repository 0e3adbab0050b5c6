// SPDX-License-Identifier: LGPL-2.1
/* Keeps each thread's stack of open ranges, and the label that they make. */
#include <stdlib.h>
#include <string.h>

#include "model/ranges.h"

#define LABEL_SIZE (HFK_MAX_RANGE_DEPTH * (HFK_RANGE_TEXT_SIZE + sizeof(HFK_RANGE_SEPARATOR)))

struct open_range {
	struct hfk_note *label;
	size_t name_at; /* where the range's own name begins in @label */
	u64 begin;
};

struct ranged_thread {
	struct hfk_task *task;
	u64 depth; /* ranges past HFK_MAX_RANGE_DEPTH are only counted */
	struct open_range open[HFK_MAX_RANGE_DEPTH];
};

static int end_innermost(const struct hfk_ranges *ranges, struct ranged_thread *thread, u64 time,
			 bool is_cut)
{
	const struct open_range *open;
	int result = 0;

	if (--thread->depth >= HFK_MAX_RANGE_DEPTH)
		return 0;
	open = &thread->open[thread->depth];
	if (ranges->on_end)
		result = ranges->on_end(ranges->owner,
					&(struct hfk_range){ thread->task,
							     open->label->text + open->name_at,
							     open->begin, time, is_cut });
	hfk_put(open->label);
	return result;
}

/* The caller takes @thread out of the map. */
static int free_thread(const struct hfk_ranges *ranges, struct ranged_thread *thread, u64 time)
{
	int result = 0;

	thread->depth = min_u64(thread->depth, HFK_MAX_RANGE_DEPTH);
	while (thread->depth)
		result |= end_innermost(ranges, thread, time, true);
	hfk_put(thread->task);
	free(thread);
	return result;
}

static int end_thread(struct hfk_ranges *ranges, const struct hfk_task *task, u64 time)
{
	struct ranged_thread *thread = hfk_map_remove(&ranges->threads, task->host_tid);

	return thread ? free_thread(ranges, thread, time) : 0;
}

int hfk_ranges_end(struct hfk_ranges *ranges, u64 time)
{
	struct ranged_thread *thread;
	size_t cursor = 0;
	int result = 0;

	while ((thread = hfk_map_next(&ranges->threads, &cursor)))
		result |= free_thread(ranges, thread, time);
	hfk_map_clear(&ranges->threads, NULL);
	return result;
}

/* NULL if the task has no range open, or if its tid was another thread's. */
static struct ranged_thread *thread_of(const struct hfk_ranges *ranges, const struct hfk_task *task)
{
	struct ranged_thread *thread = task ? hfk_map_get(&ranges->threads, task->host_tid) : NULL;

	return thread && thread->task->start_time == task->start_time ? thread : NULL;
}

/* Ends all open ranges, since no label is better than a label whose end was lost. */
static int give_up(struct hfk_ranges *ranges, u64 time)
{
	ranges->cut += ranges->threads.count;
	return hfk_ranges_end(ranges, time);
}

static struct ranged_thread *add_thread(struct hfk_ranges *ranges, const struct hfk_event *event)
{
	struct ranged_thread *thread;

	if (end_thread(ranges, event->task, event->time) ||
	    (ranges->threads.count == HFK_MAX_RANGED_THREADS && give_up(ranges, event->time)))
		return NULL;
	thread = hfk_map_get_or_add(&ranges->threads, event->task->host_tid, sizeof(*thread));
	if (thread)
		thread->task = hfk_get(event->task);
	return thread;
}

static int begin(struct hfk_ranges *ranges, const struct hfk_event *event)
{
	struct ranged_thread *thread = thread_of(ranges, event->task) ?: add_thread(ranges, event);
	const char *name = event->range.name->text;
	char label[LABEL_SIZE], *at = label;
	struct open_range *open;

	if (!thread)
		return -1;
	if (thread->depth < HFK_MAX_RANGE_DEPTH) {
		open = &thread->open[thread->depth];
		if (thread->depth)
			at = stpcpy(stpcpy(at, open[-1].label->text), HFK_RANGE_SEPARATOR);
		open->name_at = at - label;
		open->begin = event->time;
		at = mempcpy(at, name, strnlen(name, HFK_RANGE_TEXT_SIZE));
		open->label = hfk_note_new(label, at - label);
		if (!open->label)
			return -1;
	}
	thread->depth++;
	return 0;
}

static int add_edge(struct hfk_ranges *ranges, const struct hfk_event *event)
{
	struct ranged_thread *thread = thread_of(ranges, event->task);
	int result = 0;

	if (event->range.edge == HFK_RANGE_BEGIN)
		return begin(ranges, event);
	if (!thread)
		return 0;
	if (event->range.edge == HFK_RANGE_END)
		result = end_innermost(ranges, thread, event->time, false);
	else
		ranges->cut++;
	if (thread->depth && event->range.edge == HFK_RANGE_END)
		return result;
	return end_thread(ranges, event->task, event->time) ?: result;
}

int hfk_ranges_take(struct hfk_ranges *ranges, const struct hfk_event *event)
{
	switch (event->type) {
	case HFK_RECORD_RANGE:
		return add_edge(ranges, event);
	case HFK_RECORD_LOST:
		return give_up(ranges, event->time);
	case HFK_RECORD_EXEC:
	case HFK_RECORD_EXIT:
		return end_thread(ranges, event->task, event->time);
	default:
		return 0;
	}
}

struct hfk_note *hfk_ranges_label(const struct hfk_ranges *ranges, const struct hfk_task *task)
{
	const struct ranged_thread *thread = thread_of(ranges, task);

	if (!thread || !thread->depth)
		return NULL;
	return thread->open[min_u64(thread->depth, HFK_MAX_RANGE_DEPTH) - 1].label;
}
