/* SPDX-License-Identifier: LGPL-2.1 */
/* Turns a stream of events into jobs, engines and threads. */
#ifndef HFK_MODEL_MODEL_H
#define HFK_MODEL_MODEL_H

#include "model/state.h"

void hfk_model_init(struct hfk_model *model, const struct hfk_observer *observer);
/* Before the first event, once the capture's facts are known. */
void hfk_model_begin(struct hfk_model *model, const struct hfk_capture *capture);
/* A paging event is left with only its own time, and not that of the events that it encloses. */
int hfk_model_add(struct hfk_model *model, struct hfk_event *event);
/* Ends the jobs in flight and sums up the engines. Due even after a failure. */
int hfk_model_end(struct hfk_model *model);
/* After that: frees all but the engines' figures, the notices, and the sums of paging. */
void hfk_model_shrink(struct hfk_model *model);
void hfk_model_release(struct hfk_model *model);

#endif
