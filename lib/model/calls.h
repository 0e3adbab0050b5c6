/* SPDX-License-Identifier: LGPL-2.1 */
/* A traced call is a job, from its entry to its return. Each symbol has an engine of its own. */
#ifndef HFK_MODEL_CALLS_H
#define HFK_MODEL_CALLS_H

#include "model/state.h"

void hfk_calls_init(struct hfk_calls *calls);
/* Takes every event. @thread is the watched thread that it happened on, or NULL. */
int hfk_calls_add(struct hfk_model *model, const struct hfk_event *event,
		  struct hfk_thread *thread);
int hfk_calls_add_work(struct hfk_model *model, const struct hfk_device_work *work);
int hfk_calls_end(struct hfk_model *model);
void hfk_calls_release(struct hfk_calls *calls);

#endif
