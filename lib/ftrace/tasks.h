/* SPDX-License-Identifier: LGPL-2.1 */
/* The threads of a trace. It names them only in passing, so they are learnt bit by bit. */
#ifndef HFK_FTRACE_TASKS_H
#define HFK_FTRACE_TASKS_H

#include "ftrace/translator.h"

#include "base/recent.h"

struct hfk_traced_tasks {
	struct hfk_recent by_tid;
	struct hfk_task_oracle oracle;
};

void hfk_tasks_init(struct hfk_traced_tasks *tasks, const struct hfk_task_oracle *oracle);
/* @pid may be 0, and @comm NULL. A name that @is_present outranks one from a tracer's list. */
struct hfk_traced_task *hfk_tasks_learn(struct hfk_traced_tasks *tasks, u32 tid, u32 pid,
					const struct hfk_trace_value *comm, bool is_present);
struct hfk_traced_task *hfk_tasks_create(struct hfk_traced_tasks *tasks, u32 creator_tid, u32 tid,
					 u32 pid, u64 time);

#endif
