/* SPDX-License-Identifier: LGPL-2.1 */
/* The threads of a trace. Events name them only in passing, so they are learnt bit by bit. */
#ifndef HFK_FTRACE_TASKS_H
#define HFK_FTRACE_TASKS_H

#include "base/recent.h"
#include "event/event.h"
#include "ftrace/values.h"

/* What is known of a thread. It lasts until the next event is translated. */
struct hfk_traced_task {
	struct hfk_task *task; /* replaced when more is learnt */
	u32 ioctl; /* the ioctl that the thread is in, where ioctls are traced */
	bool is_named; /* named by an event at the time, and not by ftrace's saved list */
	bool is_kernel;
	bool is_watched;
	bool is_announced; /* task_newtask has been seen, and the fork event is yet to come */
};

/* Lets a recorder describe threads. Without one, every thread is watched but the kernel's. */
struct hfk_task_lookup {
	/* Is called for each thread that appears without a fork, and may fill in all of @traced. */
	void (*describe_task)(void *owner, struct hfk_traced_task *traced);
	void *owner;
};

struct hfk_traced_tasks {
	struct hfk_recent by_tid;
	struct hfk_task_lookup lookup;
};

void hfk_tasks_init(struct hfk_traced_tasks *tasks, const struct hfk_task_lookup *lookup);
/* @pid may be 0, and @comm NULL. A name that @is_present outranks one from ftrace's saved list. */
struct hfk_traced_task *hfk_tasks_learn(struct hfk_traced_tasks *tasks, u32 tid, u32 pid,
					const struct hfk_trace_value *comm, bool is_present);
struct hfk_traced_task *hfk_tasks_create(struct hfk_traced_tasks *tasks, u32 creator_tid, u32 tid,
					 u32 pid, u64 time);

#endif
