// SPDX-License-Identifier: LGPL-2.1
#include "record/tracefs/coalescer.h"

static bool is_fault(const struct hfk_event *event)
{
	return event->type == HFK_RECORD_PAGING && !event->paging.calls;
}

static bool goes_on(const struct hfk_event *sum, u64 first_end, const struct hfk_event *next)
{
	return is_fault(next) && next->task == sum->task &&
	       next->paging.mapping == sum->paging.mapping &&
	       next->paging.ioctl == sum->paging.ioctl && next->paging.begin >= sum->paging.end &&
	       next->paging.end - first_end < NS_PER_MS &&
	       hfk_same_cause(&sum->paging, &next->paging);
}

int hfk_coalescer_next(struct hfk_coalescer *coalescer, struct hfk_event *event)
{
	struct hfk_event *sum = &coalescer->sum, *ahead = &coalescer->ahead;
	int result = coalescer->is_ahead ? 1 : coalescer->source(coalescer->owner, ahead);
	u64 first_end = ahead->time;

	coalescer->is_ahead = false;
	if (result <= 0 || !is_fault(ahead)) {
		*event = *ahead;
		return result;
	}
	hfk_coalescer_release(coalescer);
	*sum = *ahead;
	hfk_get(sum->task);
	hfk_get(sum->paging.mapping);
	while ((result = coalescer->source(coalescer->owner, ahead)) > 0 &&
	       goes_on(sum, first_end, ahead)) {
		hfk_paging_add(&sum->paging, &ahead->paging);
		sum->time = ahead->time;
	}
	coalescer->is_ahead = result > 0;
	*event = *sum;
	event->paging.stack_doubt = 0;
	return result < 0 ? -1 : 1;
}

void hfk_coalescer_release(struct hfk_coalescer *coalescer)
{
	hfk_put(coalescer->sum.task);
	hfk_put(coalescer->sum.paging.mapping);
}
