// SPDX-License-Identifier: LGPL-2.1
/* Decodes a driver's event, finds the rules that want it, and keeps each driver's state. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model/drivers/driver_events.h"

#define MAX_FORMATS 4096

#define OPS(name) (&hfk_##name##_ops),

/* Where several drivers want one event, they get it in this order. */
static const struct hfk_driver_ops *const drivers[] = { HFK_FOR_EACH_DRIVER_OPS(OPS) };

_Static_assert(HFK_DRIVER_COUNT <= 32, "hfk_driver_states.observers needs a bit for each driver");

struct match {
	const struct hfk_event_rule *rules[ARRAY_SIZE(drivers)];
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
	for (i = 0; i < ARRAY_SIZE(drivers); i++)
		for (j = 0; j < drivers[i]->rule_count; j++)
			if (!strcmp(drivers[i]->rules[j].event, name))
				match->rules[i] = &drivers[i]->rules[j];
	return match;
}

/* NULL for lack of memory. */
static void *state_of(struct hfk_model *model, size_t index)
{
	void **state = &model->drivers.states[index];

	if (*state)
		return *state;
	*state = hfk_zalloc(drivers[index]->state_size ?: 1);
	if (*state && drivers[index]->start)
		drivers[index]->start(*state);
	if (*state && drivers[index]->observe)
		model->drivers.observers |= 1U << index;
	return *state;
}

int hfk_driver_events_add(struct hfk_model *model, const struct hfk_event *raw,
			  struct hfk_thread *thread)
{
	struct hfk_driver_event event = { .model = model, .raw = raw, .thread = thread };
	const struct match *match;
	size_t i;

	if (hfk_decode(&model->drivers.decoder, &raw->module, &event.fields))
		return -1;
	if (!event.fields.format)
		hfk_driver_note_gap(model,
				    "A driver's event could not be decoded, and was left out.");
	match = match_for(&model->drivers.matches, raw->module.format->head.stamp.hash,
			  event.fields.name);
	if (!match)
		return -1;
	for (i = 0; i < ARRAY_SIZE(drivers); i++) {
		if (!match->rules[i])
			continue;
		event.state = state_of(model, i);
		if (!event.state || match->rules[i]->handle(&event))
			return -1;
	}
	return 0;
}

int hfk_drivers_sort_fence(struct hfk_model *model, const struct hfk_event *raw,
			   struct hfk_engine **engine)
{
	struct hfk_driver_event event = { .model = model, .raw = raw };
	int result = 0;
	size_t i;

	*engine = NULL;
	for (i = 0; i < ARRAY_SIZE(drivers) && !result; i++) {
		if (!drivers[i]->sort_fence ||
		    !(model->drivers.states[i] || drivers[i]->knows(raw->fence.timeline)))
			continue;
		event.state = state_of(model, i);
		result = event.state ? drivers[i]->sort_fence(&event, engine) : -1;
	}
	return result;
}

int hfk_drivers_observe(struct hfk_model *model, struct hfk_event *event)
{
	u32 left;

	for (left = model->drivers.observers; left; left &= left - 1) {
		int i = __builtin_ctz(left);

		if (drivers[i]->observe(model, model->drivers.states[i], event))
			return -1;
	}
	return 0;
}

void *hfk_driver_state(const struct hfk_model *model, const struct hfk_driver_ops *ops)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(drivers); i++)
		if (drivers[i] == ops)
			return model->drivers.states[i];
	return NULL;
}

void hfk_drivers_forget(struct hfk_model *model)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(drivers); i++)
		if (model->drivers.states[i] && drivers[i]->forget)
			drivers[i]->forget(model, model->drivers.states[i]);
}

void hfk_drivers_release(struct hfk_model *model)
{
	size_t i;

	hfk_drivers_forget(model);
	for (i = 0; i < ARRAY_SIZE(drivers); i++)
		free(model->drivers.states[i]);
	hfk_map_clear(&model->drivers.matches, free);
	hfk_decoder_release(&model->drivers.decoder);
}

void hfk_driver_note_gap(struct hfk_model *model, const char *format, ...)
{
	struct hfk_driver_states *all = &model->drivers;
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

bool hfk_driver_event_number(const struct hfk_driver_event *event, const char *name, u64 *number)
{
	if (hfk_field_number(&event->fields, name, number))
		return true;
	hfk_driver_note_gap(event->model,
			    "The event %.64s lacks its field '%s' in this build, and was left out.",
			    event->fields.name, name);
	return false;
}
