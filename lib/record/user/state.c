// SPDX-License-Identifier: LGPL-2.1
/* Keeps the events of one pass until they are in order. */
#include <stdlib.h>

#include "record/user/state.h"

static void visit_names(const struct hfk_event *event, void (*apply)(void *name))
{
	apply(event->task);
	if (event->type == HFK_RECORD_PAGING) {
		apply(event->paging.mapping);
		apply(event->paging.stack);
	} else if (event->type == HFK_RECORD_RANGE) {
		apply(event->range.name);
	} else if (event->type == HFK_RECORD_LIBRARY) {
		apply(event->library.process);
		apply(event->library.name);
	} else if (event->type == HFK_RECORD_FORK || event->type == HFK_RECORD_WAKE) {
		apply(event->target);
	}
}

static void hold(void *name)
{
	hfk_get(name);
}

int hfk_user_queue(struct hfk_user_recording *recording, struct hfk_event event)
{
	if (hfk_grow(&recording->queue, &recording->queue_capacity, recording->queued,
		     sizeof(*recording->queue)))
		return -1;
	event.time = min_u64(max_u64(event.time, recording->previous), recording->now);
	event.flags = event.task ? HFK_CONTEXT_WATCHED : HFK_CONTEXT_INTERRUPT;
	visit_names(&event, hold);
	recording->queue[recording->queued] = (struct hfk_queued_event){ event, recording->queued };
	recording->queued++;
	return 0;
}

int hfk_user_queue_plain(struct hfk_user_recording *recording, u8 type, struct hfk_task *task,
			 u64 time)
{
	return hfk_user_queue(recording, (struct hfk_event){ time, .type = type, .task = task });
}

static int compare(const void *first, const void *second)
{
	const struct hfk_queued_event *a = first, *b = second;

	return descending(b->event.time, a->event.time) ?: descending(b->order, a->order);
}

void hfk_user_sort_queue(struct hfk_user_recording *recording)
{
	if (recording->queued)
		qsort(recording->queue, recording->queued, sizeof(*recording->queue), compare);
}

void hfk_user_clear_queue(struct hfk_user_recording *recording)
{
	while (recording->queued)
		visit_names(&recording->queue[--recording->queued].event, hfk_put);
}
