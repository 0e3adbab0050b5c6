/* SPDX-License-Identifier: GPL-2.0 */
/* For scenes with the events of drivers. */
#ifndef HFK_TESTS_DRIVER_EVENTS_H
#define HFK_TESTS_DRIVER_EVENTS_H

#include "scene.h"

/* A module's event whose fields are numbers or short words, given as in "size=4096 to=gtt". */
void tells(enum actor actor, double at, u32 ioctl, const char *event, const char *fields, ...)
	__printf(5, 6);

/* A job of the GPU scheduler, on the ring that was in use when it was queued. */
struct ring_job {
	u64 context; /* of its finished fence. The one before it is the scheduled fence's */
	u64 seqno;
	struct hfk_timeline *hardware;
};

/* Uses a scheduler's ring, and gives the first job of a context on it. */
struct ring_job first_job(const char *driver, const char *ring, u64 context);
void arm_job(struct ring_job job, enum actor actor, double at, u32 ioctl);
void push_job(struct ring_job job, enum actor actor, double at, u32 ioctl);
void add_dependency(struct ring_job job, struct ring_job on, double at);
/* KWORKER hands it over, for which the driver makes that many fences. */
void run_job(struct ring_job job, double run, double done, unsigned int fences);
/* An event of its finished fence. */
struct hfk_fence_event *finished_fence(struct ring_job job, enum actor actor, u8 type, double at);

/* Fails if the report has no such ring. */
size_t ring_index(const char *driver, const char *ring);

#endif
