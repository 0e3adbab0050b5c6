/* SPDX-License-Identifier: LGPL-2.1 */
/* Hands each driver's events to that driver's ops. */
#ifndef HFK_MODEL_DRIVERS_DRIVER_EVENTS_H
#define HFK_MODEL_DRIVERS_DRIVER_EVENTS_H

#include "model/state.h"

struct hfk_driver_event {
	struct hfk_model *model;
	const struct hfk_event *raw;
	struct hfk_thread *thread; /* the watched thread that the event happened on, or NULL */
	struct hfk_decoded fields;
	void *state; /* the driver's own, of hfk_driver_ops.state_size bytes */
};

int hfk_drivers_sort_fence(struct hfk_model *model, const struct hfk_event *event,
			   struct hfk_engine **engine);
int hfk_drivers_observe(struct hfk_model *model, struct hfk_event *event);
int hfk_driver_events_add(struct hfk_model *model, const struct hfk_event *event,
			  struct hfk_thread *thread);
/* A driver's state, or NULL before its first event. */
void *hfk_driver_state(const struct hfk_model *model, const struct hfk_driver_ops *ops);
void hfk_drivers_forget(struct hfk_model *model);
void hfk_drivers_release(struct hfk_model *model);

/* Notes a sentence for the report's blind spots. Repeats count once. */
void hfk_driver_note_gap(struct hfk_model *model, const char *format, ...) __printf(2, 3);
/*
 * Reads a field that the rule cannot do without. If the field is absent, notes a gap and returns
 * false.
 */
bool hfk_driver_event_number(const struct hfk_driver_event *event, const char *name, u64 *number);

#endif
