/* SPDX-License-Identifier: LGPL-2.1 */
/* Hands each module's events to the file that knows that driver. */
#ifndef HFK_MODEL_DRIVERS_DRIVER_EVENTS_H
#define HFK_MODEL_DRIVERS_DRIVER_EVENTS_H

#include "model/state.h"

struct hfk_driver_event {
	struct hfk_model *model;
	const struct hfk_event *raw;
	struct hfk_thread *thread; /* the watched thread that it happened on, or NULL */
	struct hfk_decoded fields;
	void *state; /* the driver's */
};

int hfk_drivers_sort_fence(struct hfk_model *model, const struct hfk_event *event,
			   struct hfk_engine **engine);
int hfk_drivers_observe(struct hfk_model *model, struct hfk_event *event);
int hfk_driver_events_add(struct hfk_model *model, const struct hfk_event *event,
			  struct hfk_thread *thread);
/* NULL before the driver's first event. */
void *hfk_driver_state(const struct hfk_model *model, const struct hfk_driver_ops *ops);
void hfk_drivers_forget(struct hfk_model *model);
void hfk_drivers_release(struct hfk_model *model);

/* A sentence for the blind spots. Repeats count once. */
void hfk_driver_note_gap(struct hfk_model *model, const char *format, ...) __printf(2, 3);
/* Reads a field that the rule cannot do without. If it is absent, that is noted as a gap. */
bool hfk_driver_event_number(const struct hfk_driver_event *event, const char *name, u64 *number);

#endif
