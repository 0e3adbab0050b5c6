/* SPDX-License-Identifier: LGPL-2.1 */
/* A way to record the running kernel. It delivers events in time order, a pass at a time. */
#ifndef HFK_RECORD_BACKEND_H
#define HFK_RECORD_BACKEND_H

#include "hfk/hfk.h"

#include "event/capture.h"

struct hfk_ring_reader;

/* Each function's first argument is @state_size bytes, which are zeroed before start(). */
struct hfk_backend_kind {
	const char *name; /* the capture's source */
	size_t state_size;
	/* Notes in @capture, now and later, what it records and what it cannot. */
	int (*start)(void *state, const struct hfk_record_options *options,
		     struct hfk_capture *capture);
	int (*watch)(void *state, pid_t pid);
	int (*watch_cgroup)(void *state, const char *path);
	int (*trace_call)(void *state, const char *library, const char *symbol);
	int (*fd)(const void *state);
	/* Optional: see hfk_recorder_channel(). */
	const char *(*channel)(const void *state);
	/* Begins a pass over the events before @time, or over all that is left after stop(). */
	int (*begin_pass)(void *state, u64 *time);
	/* 1 for an event, 0 at the end of the pass, -1 on failure. */
	int (*next)(void *state, struct hfk_event *event);
	/* Optional: the ring reader behind next(), for the fast path of record/module/batch.h. */
	struct hfk_ring_reader *(*ring_reader)(void *state);
	/* Ends the recording at @time, and begins a pass. */
	int (*stop)(void *state, u64 *time);
	void (*release)(void *state); /* also after a failed start */
};

extern const struct hfk_backend_kind hfk_module_backend, hfk_tracefs_backend, hfk_user_backend;

/* Fails, and says why, if it can tell without tracing that tracefs would not serve. */
int hfk_tracefs_backend_check(void);
/* Removes what killed recorders have left in tracefs, if this process has the permission. */
void hfk_tracefs_backend_sweep(void);

#endif
