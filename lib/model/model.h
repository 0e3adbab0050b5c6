/* SPDX-License-Identifier: LGPL-2.1 */
/*
 * Turns a stream of events into jobs, engines and threads.
 *
 * The model calls blame through struct hfk_observer, and blame writes back into the model. It
 * must: events stream by and old history is folded, so no later pass could see to it that each
 * nanosecond goes to only one job. Blame writes:
 *
 * - in a history, which paging has been charged or listed as unproven;
 * - in a process, has_fed, and what is left of its device's paging;
 * - in a move job, that it has been charged, and that time in the model's paging_ns;
 * - in a job, its path, its last dependency and left_out.
 */
#ifndef HFK_MODEL_MODEL_H
#define HFK_MODEL_MODEL_H

#include "model/state.h"

void hfk_model_init(struct hfk_model *model, const struct hfk_observer *observer);
/* Before the first event, once the capture's facts are known. */
void hfk_model_begin(struct hfk_model *model, const struct hfk_capture *capture);
/* Leaves a paging event with only its own time, without that of the events that it encloses. */
int hfk_model_add(struct hfk_model *model, struct hfk_event *event);
/* Ends the jobs in flight and sums up the engines. Must be called even after a failure. */
int hfk_model_end(struct hfk_model *model);
/*
 * After hfk_model_end(): frees all but the engines' figures, the notices, and the sums of paging.
 */
void hfk_model_shrink(struct hfk_model *model);
void hfk_model_release(struct hfk_model *model);

#endif
