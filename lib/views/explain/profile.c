// SPDX-License-Identifier: LGPL-2.1
/* Collects the CPU samples of a path's threads, and marks those on the path and those in paging. */
#include <stdlib.h>

#include "views/explain/phases.h"
#include "views/explain/profile.h"
#include "event/stack_text.h"

/* A record may stand for several faults, and what the program ran between them is no paging. */
static void mark_paging(struct hfk_profile *profile, const struct hfk_event *event)
{
	size_t left = profile->count;

	while (left && profile->samples[left - 1].time >= event->paging.begin) {
		struct hfk_sample *sample = &profile->samples[--left];

		sample->in_paging |= hfk_same_thread(sample->task, event->task) &&
				     sample->stack->text[0] == HFK_LINE_KERNEL;
	}
}

int hfk_profile_add(struct hfk_profile *profile, const struct hfk_event *event)
{
	if (event->type == HFK_RECORD_PAGING)
		mark_paging(profile, event);
	if (event->type != HFK_EVENT_SAMPLE)
		return 0;
	if (profile->count == HFK_MAX_PROFILE_SAMPLES) {
		profile->lost++;
		return 0;
	}
	if (hfk_grow(&profile->samples, &profile->capacity, profile->count,
		     sizeof(*profile->samples)))
		return -1;
	profile->samples[profile->count++] = (struct hfk_sample){
		.task = hfk_get(event->task),
		.stack = hfk_get(event->sample.stack),
		.time = event->time,
		.ns = event->sample.ns,
	};
	return 0;
}

void hfk_profile_sweep(struct hfk_profile *profile, const struct hfk_task *task, u64 end)
{
	while (profile->swept < profile->count && profile->samples[profile->swept].time < end) {
		struct hfk_sample *sample = &profile->samples[profile->swept++];

		sample->on_path = hfk_same_thread(sample->task, task);
	}
}

void hfk_profile_release(struct hfk_profile *profile)
{
	while (profile->count) {
		hfk_put(profile->samples[--profile->count].task);
		hfk_put(profile->samples[profile->count].stack);
	}
	free(profile->samples);
}
