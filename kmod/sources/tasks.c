// SPDX-License-Identifier: GPL-2.0
/* Forks and execs of watched processes. */
#include <linux/mm_types.h>
#include <trace/events/sched.h>

#include "core/emit.h"
#include "core/source.h"
#include "core/watch.h"
#include "sources/cgroups.h"

static void on_fork(void *data, struct task_struct *parent, struct task_struct *child)
{
	struct hfk_record_target record = { .header = HFK_HEADER(HFK_RECORD_FORK, record) };
	unsigned long irq_flags;
	unsigned int sessions;

	local_irq_save(irq_flags);
	sessions = hfk_listeners(HFK_SOURCE_TASKS);
	hfk_watch_inherit(parent, child, sessions);
	hfk_cgroups_admit(child);
	sessions &= hfk_watchers(child);
	if (sessions)
		hfk_emit_about(sessions, &record, child);
	local_irq_restore(irq_flags);
}

static void on_exec(void *data, struct task_struct *task, pid_t old_pid,
		    struct linux_binprm *program)
{
	struct hfk_record record = HFK_HEADER(HFK_RECORD_EXEC, record);
	unsigned long irq_flags;
	unsigned int sessions;

	local_irq_save(irq_flags);
	sessions = hfk_listeners(HFK_SOURCE_TASKS) & hfk_watchers(task);
	if (sessions)
		hfk_emit(sessions, &record);
	local_irq_restore(irq_flags);
}

static struct hfk_probe probes[] = {
	HFK_TRACEPOINT(sched_process_fork, on_fork),
	HFK_TRACEPOINT(sched_process_exec, on_exec),
};

struct hfk_source hfk_source_tasks = {
	HFK_PROBES(probes),
};
