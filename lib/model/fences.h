/* SPDX-License-Identifier: LGPL-2.1 */
/* Makes jobs of fences. */
#ifndef HFK_MODEL_FENCES_H
#define HFK_MODEL_FENCES_H

#include "model/state.h"

int hfk_fences_add(struct hfk_model *model, const struct hfk_event *event,
		   struct hfk_thread *thread);
/* @event is a fence's init, or stands for one. Puts the new job in the model's jobs. */
int hfk_fences_begin_job(struct hfk_model *model, struct hfk_engine *engine,
			 const struct hfk_event *event, struct hfk_thread *thread);
int hfk_fences_end_job(struct hfk_model *model, struct hfk_job *job, u64 time);
/* Takes the paging of a thread that is @preparing. */
void hfk_fences_note_preparation(const struct hfk_model *model, const struct hfk_thread *thread,
				 const struct hfk_paging *paging);

#endif
