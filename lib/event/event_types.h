/* SPDX-License-Identifier: LGPL-2.1 */
/* The types of events: the name of each, its fields, and the record that it is read from. */
#ifndef HFK_EVENT_EVENT_TYPES_H
#define HFK_EVENT_EVENT_TYPES_H

#include "uapi/hfk_calls.h"
#include "uapi/hfk_records.h"

#include "base/base.h"

/*
 * A row is X(ID, "name", SHAPE, record), for HFK_RECORD_ID. The other records define names.
 * record/module/records.c does not compile if a type of record is neither here nor among those.
 */
/* clang-format off */
#define HFK_FOR_EACH_EVENT_RECORD(X) \
	X(LOST, "lost", LOSS, hfk_record_lost) \
	X(MISSED, "missed", LOSS, hfk_record_lost) \
	X(FENCE_INIT, "fence-init", FENCE_START, hfk_record_fence_start) \
	X(FENCE_EMIT, "fence-emit", FENCE_START, hfk_record_fence_start) \
	X(FENCE_ENABLE, "fence-enable", FENCE, hfk_record_fence) \
	X(FENCE_SIGNAL, "fence-signal", FENCE, hfk_record_fence) \
	X(FENCE_DESTROY, "fence-destroy", FENCE, hfk_record_fence) \
	X(WAIT_BEGIN, "wait-begin", FENCE, hfk_record_fence) \
	X(WAIT_END, "wait-end", FENCE, hfk_record_fence) \
	X(SYNCOBJ_BEGIN, "syncobj-begin", FENCE, hfk_record_fence) \
	X(SYNCOBJ_END, "syncobj-end", FENCE, hfk_record_fence) \
	X(PAGING, "paging", PAGING, hfk_record_paging) \
	X(SLEEP, "sleep", THREAD, hfk_record) \
	X(BLOCK, "block", THREAD, hfk_record) \
	X(EXEC, "exec", THREAD, hfk_record) \
	X(EXIT, "exit", THREAD, hfk_record) \
	X(WAKE, "wake", TARGET, hfk_record_target) \
	X(FORK, "fork", TARGET, hfk_record_target) \
	X(OPEN, "open-device", THREAD, hfk_record) \
	X(RUN, "run", THREAD, hfk_record) \
	X(PREEMPT, "preempt", THREAD, hfk_record) \
	X(SERVICE, "service", SERVICE, hfk_record_service) \
	X(WORK_DONE, "work-done", WORK, hfk_record_work) \
	X(FENCE_MEMBER, "fence-member", FENCE, hfk_record_fence) \
	X(OWNER, "owner", TARGET, hfk_record_target) \
	X(MODULE, "module", MODULE, hfk_record_module) \
	X(CALL, "call", CALL, hfk_record_call) \
	X(RETURN, "return", RETURN, hfk_record_return) \
	X(LIBRARY, "library", LIBRARY, hfk_record_library) \
	X(RANGE, "range", RANGE, hfk_record)
/* clang-format on */

/* Which fields of struct hfk_event a type uses. Switches over a shape have no default. */
enum hfk_event_shape {
	HFK_SHAPE_UNKNOWN,
	HFK_SHAPE_LOSS,
	HFK_SHAPE_FENCE_START,
	HFK_SHAPE_FENCE,
	HFK_SHAPE_PAGING,
	HFK_SHAPE_THREAD,
	HFK_SHAPE_TARGET,
	HFK_SHAPE_SERVICE,
	HFK_SHAPE_WORK,
	HFK_SHAPE_MODULE,
	HFK_SHAPE_CALL,
	HFK_SHAPE_RETURN,
	HFK_SHAPE_LIBRARY,
	HFK_SHAPE_COUNTER,
	HFK_SHAPE_RANGE,
	HFK_SHAPE_SAMPLE,
	HFK_SHAPE_SAMPLE_LOSS,
};

struct hfk_event_type {
	const char *name;
	enum hfk_event_shape shape;
	u32 least_payload; /* the bytes that its record must have after the header */
};

/* By the number of the type. An unknown type is all zero. */
extern const struct hfk_event_type hfk_event_types[256];

#endif
