// SPDX-License-Identifier: LGPL-2.1
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model/model.h"

#define MAX_FORMATS 4096

/* Where several want one event, they get it in this order. */
static const struct hfk_module_reader *const readers[] = {
	&hfk_reader_scheduler, &hfk_reader_rdma, &hfk_reader_uvm,
	&hfk_reader_amdgpu,    &hfk_reader_kfd,	 &hfk_reader_nouveau,
	&hfk_reader_i915,      &hfk_reader_xe,	 &hfk_reader_xe_rebind,
};

_Static_assert(ARRAY_SIZE(readers) <= HFK_MAX_READERS, "too many readers");

struct match {
	const struct hfk_module_rule *rules[ARRAY_SIZE(readers)];
};

static const struct match *match_for(struct hfk_map *matches, u64 format, const char *name)
{
	struct match *match = hfk_map_get(matches, format);
	size_t i, j;

	if (match)
		return match;
	if (matches->count == MAX_FORMATS)
		hfk_map_clear(matches, free);
	match = hfk_zalloc(sizeof(*match));
	if (!match || hfk_map_put(matches, format, match)) {
		free(match);
		return NULL;
	}
	for (i = 0; i < ARRAY_SIZE(readers); i++)
		for (j = 0; j < readers[i]->rule_count; j++)
			if (!strcmp(readers[i]->rules[j].event, name))
				match->rules[i] = &readers[i]->rules[j];
	return match;
}

/* NULL for lack of memory. */
static void *state_of(struct hfk_model *model, size_t index)
{
	void **state = &model->readers.states[index];

	if (*state)
		return *state;
	*state = hfk_zalloc(readers[index]->state_size ?: 1);
	if (*state && readers[index]->start)
		readers[index]->start(*state);
	if (*state && readers[index]->observe)
		model->readers.observers |= 1U << index;
	return *state;
}

int hfk_readers_add(struct hfk_model *model, const struct hfk_event *event,
		    struct hfk_thread *thread)
{
	struct hfk_module_report report = { .model = model, .event = event, .thread = thread };
	const struct match *match;
	size_t i;

	if (hfk_decode(&model->readers.decoder, &event->module, &report.fields))
		return -1;
	if (!report.fields.format)
		hfk_note_gap(model, "A driver's event could not be decoded, and was left out.");
	match = match_for(&model->readers.matches, event->module.format->head.stamp,
			  report.fields.name);
	if (!match)
		return -1;
	for (i = 0; i < ARRAY_SIZE(readers); i++) {
		if (!match->rules[i])
			continue;
		report.state = state_of(model, i);
		if (!report.state || match->rules[i]->handle(&report))
			return -1;
	}
	return 0;
}

int hfk_readers_sort_fence(struct hfk_model *model, const struct hfk_event *event,
			   struct hfk_ring **ring)
{
	struct hfk_module_report report = { .model = model, .event = event };
	int result = 0;
	size_t i;

	*ring = NULL;
	for (i = 0; i < ARRAY_SIZE(readers) && !result; i++) {
		if (!readers[i]->sort_fence ||
		    !(model->readers.states[i] || readers[i]->knows(event->fence.timeline)))
			continue;
		report.state = state_of(model, i);
		result = report.state ? readers[i]->sort_fence(&report, ring) : -1;
	}
	return result;
}

int hfk_readers_observe(struct hfk_model *model, struct hfk_event *event)
{
	u32 left;

	for (left = model->readers.observers; left; left &= left - 1) {
		int i = __builtin_ctz(left);

		if (readers[i]->observe(model, model->readers.states[i], event))
			return -1;
	}
	return 0;
}

void *hfk_reader_state(const struct hfk_model *model, const struct hfk_module_reader *reader)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(readers); i++)
		if (readers[i] == reader)
			return model->readers.states[i];
	return NULL;
}

void hfk_readers_forget(struct hfk_model *model)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(readers); i++)
		if (model->readers.states[i] && readers[i]->forget)
			readers[i]->forget(model, model->readers.states[i]);
}

void hfk_readers_release(struct hfk_model *model)
{
	size_t i;

	hfk_readers_forget(model);
	for (i = 0; i < ARRAY_SIZE(readers); i++)
		free(model->readers.states[i]);
	hfk_map_clear(&model->readers.matches, free);
	hfk_decoder_release(&model->readers.decoder);
}

void hfk_note_gap(struct hfk_model *model, const char *format, ...)
{
	struct hfk_readers *all = &model->readers;
	va_list arguments;
	size_t i;

	if (all->gap_count == HFK_MAX_GAPS)
		return;
	va_start(arguments, format);
	vsnprintf(all->gaps[all->gap_count], sizeof(all->gaps[0]), format, arguments);
	va_end(arguments);
	for (i = 0; i < all->gap_count; i++)
		if (!strcmp(all->gaps[i], all->gaps[all->gap_count]))
			return;
	all->gap_count++;
}

bool hfk_needed_number(const struct hfk_module_report *report, const char *name, u64 *number)
{
	if (hfk_field_number(&report->fields, name, number))
		return true;
	hfk_note_gap(report->model,
		     "The event %.64s lacks its field '%s' in this build, and was left out.",
		     report->fields.name, name);
	return false;
}
