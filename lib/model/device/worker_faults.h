/* SPDX-License-Identifier: LGPL-2.1 */
/*
 * Each worker's faults since its last call of HMM or GUP. Unlike a worker pin, they outlast a
 * loss.
 */
#ifndef HFK_MODEL_DEVICE_WORKER_FAULTS_H
#define HFK_MODEL_DEVICE_WORKER_FAULTS_H

#include "base/recent.h"
#include "event/event.h"

int hfk_worker_faults_add(struct hfk_recent *by_tid, const struct hfk_event *fault);
/* Forgets the worker's faults, and returns the time of the faults that lie inside @call. */
u64 hfk_worker_faults_take(struct hfk_recent *by_tid, const struct hfk_event *call);

#endif
