/* SPDX-License-Identifier: LGPL-2.1 */
/*
 * The kernel's GPU scheduler. Each of its jobs has three fences: scheduled, finished and the
 * hardware's. The job is known by the finished fence, and the scheduler's events give the rest.
 */
#ifndef HFK_MODEL_DRIVERS_SCHEDULER_H
#define HFK_MODEL_DRIVERS_SCHEDULER_H

#include "model/state.h"

void hfk_scheduler_init(struct hfk_scheduler *scheduler);
void hfk_scheduler_release(struct hfk_scheduler *scheduler);

/*
 * Takes every new fence. Returns 1 if the fence is a job, and 0 if it is a part of a job or no
 * work.
 */
int hfk_scheduler_sort_fence(struct hfk_scheduler *scheduler, struct hfk_engine *engine,
			     const struct hfk_event *event);
int hfk_scheduler_adopt(struct hfk_scheduler *scheduler, struct hfk_job *job);
/*
 * Takes an event that submits a job. Only such an event shows that an imported file has the
 * scheduler's events.
 */
int hfk_scheduler_expect_events(struct hfk_model *model, const struct hfk_event *event);
void hfk_scheduler_forget(struct hfk_scheduler *scheduler, struct hfk_job *job);
/* The job is handed to its engine, by the thread of @event. */
int hfk_scheduler_run(struct hfk_model *model, struct hfk_job *job, const struct hfk_event *event);
/* These two take the events of fences that are no jobs. */
void hfk_scheduler_note_signal(struct hfk_scheduler *scheduler, const struct hfk_event *event);
int hfk_scheduler_note_member(struct hfk_scheduler *scheduler, const struct hfk_event *event);

#endif
