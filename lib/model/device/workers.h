/* SPDX-License-Identifier: LGPL-2.1 */
/*
 * Kernel workers that page on a device's behalf. A worker pin is one call of HMM or GUP
 * by a worker. A pause lasts from an MMU notifier that queued work to the end of
 * that work, provided that the work made such a call: it restored what was stopped.
 */
#ifndef HFK_MODEL_DEVICE_WORKERS_H
#define HFK_MODEL_DEVICE_WORKERS_H

#include "model/state.h"

void hfk_workers_init(struct hfk_workers *workers);
/* Drops the worker pins and pauses under way, whose ends may never be seen. */
void hfk_workers_forget(struct hfk_model *model);

int hfk_workers_begin_pin(struct hfk_model *model, const struct hfk_event *event);
/*
 * Takes the paging of a thread that is not watched. @inside_ns of that paging is counted already.
 */
int hfk_workers_add_paging(struct hfk_model *model, struct hfk_event *event, u64 inside_ns);
int hfk_workers_begin_pause(struct hfk_model *model, const struct hfk_event *event);
int hfk_workers_end_pause(struct hfk_model *model, const struct hfk_event *event);
/*
 * Adds a pause of queues that make no fences, whose begin and end a driver has told. It ends with
 * @event.
 */
int hfk_workers_add_stop(struct hfk_model *model, struct hfk_process *process,
			 struct hfk_paging paging, u64 served_before_ns,
			 const struct hfk_event *event);

#endif
