/* SPDX-License-Identifier: GPL-2.0 */
/* For scenes with the GPU scheduler, and with workers that page for a device. */
#ifndef HFK_TESTS_UNIT_DEVICES_H
#define HFK_TESTS_UNIT_DEVICES_H

#include "scene.h"

enum generation {
	OLD_NAMES,
	NEW_NAMES
};

/* Call first. The jobs that follow are on the scheduler's ring "gfx", until use_ring(). */
void use_scheduler(enum generation generation);
/* A job's finished fence has this context and the job's seqno. */
#define FINISHED_CONTEXT 11
/* Its two fences, and then the queue event. */
void queues(enum actor actor, double at, u64 seqno);
void arms(enum actor actor, double at, u64 seqno);
void depends(double at, u64 seqno, u64 on_context, u64 on_seqno);
/* The run event alone; or with the hardware's fence and the scheduled one's signal. */
void hands_over(double at, u64 seqno);
void runs(double at, u64 seqno);
void completes(double at, u64 seqno);
void scheduled_job(enum actor actor, double submit, double run, double done, u64 seqno);
/* The scheduler gives up on a job that never ran. */
void kills(double at, u64 seqno);

void begins_worker_pin(enum actor worker, double at, enum actor owner, enum buffer buffer);
/* One call of HMM by KWORKER, all of it swap-in. */
void serves(enum actor owner, double begin, double end, enum buffer buffer);
/* A notifier that queues work. */
void invalidates(enum actor actor, double begin, double end, enum actor owner, u8 reason, u64 work);
void ends_work(double at, u64 work);
/* A traced call that waits for all of its process's CUDA work. */
void synchronises(enum actor actor, double begin, double end);

#endif
