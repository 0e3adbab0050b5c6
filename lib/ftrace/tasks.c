// SPDX-License-Identifier: LGPL-2.1
#include <stdlib.h>
#include <string.h>

#include "ftrace/tasks.h"

#define MAX_TASKS 65536
#define UNKNOWN "[unknown]"

static void free_traced(void *traced)
{
	hfk_put(((struct hfk_traced_task *)traced)->task);
	free(traced);
}

void hfk_tasks_init(struct hfk_traced_tasks *tasks, const struct hfk_task_lookup *lookup)
{
	*tasks = (struct hfk_traced_tasks){
		.by_tid = { .limit = MAX_TASKS, .release = free_traced },
	};
	if (lookup)
		tasks->lookup = *lookup;
}

/* No event says which threads are the kernel's, so their names must. */
static bool has_kernel_name(const struct hfk_trace_value *comm)
{
	static const char *const prefixes[] = {
		"kworker/",  "ksoftirqd/", "irq/",     "migration/", "kswapd",
		"kcompactd", "khugepaged", "kthreadd", "rcu_",	     "jbd2/",
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (hfk_value_begins(comm, prefixes[i]))
			return true;
	return false;
}

static void set_pid(struct hfk_task *task, u32 pid)
{
	task->host_pid = pid;
	task->pid = pid;
	task->inner_pid = pid;
}

/* The caller adds the new thread to the table. */
static struct hfk_traced_task *new_traced(u32 tid, u32 pid)
{
	struct hfk_traced_task *traced = hfk_zalloc(sizeof(*traced));
	struct hfk_task *task = hfk_name_new(HFK_RECORD_TASK, sizeof(*task));

	if (!traced || !task) {
		free(traced);
		hfk_put(task);
		return NULL;
	}
	task->host_tid = tid;
	task->tid = tid;
	set_pid(task, pid);
	strcpy(task->comm, UNKNOWN);
	strcpy(task->process_comm, UNKNOWN);
	traced->task = task;
	return traced;
}

static struct hfk_traced_task *find_or_add(struct hfk_traced_tasks *tasks, u32 tid)
{
	struct hfk_traced_task *traced = hfk_recent_get(&tasks->by_tid, tid);

	if (traced)
		return traced;
	traced = new_traced(tid, tid);
	if (!traced)
		return NULL;
	traced->is_watched = !tasks->lookup.describe_task;
	if (tasks->lookup.describe_task)
		tasks->lookup.describe_task(tasks->lookup.owner, traced);
	return hfk_recent_put(&tasks->by_tid, tid, traced) ? NULL : traced;
}

/* Names never change, so this makes a new task. Holders of the old task keep it as it was. */
static int replace(struct hfk_traced_tasks *tasks, struct hfk_traced_task *traced, u32 pid,
		   const struct hfk_trace_value *comm)
{
	struct hfk_task *task = hfk_name_new(HFK_RECORD_TASK, sizeof(*task));
	const struct hfk_traced_task *leader;
	struct hfk_name head;

	if (!task)
		return -1;
	head = task->head;
	*task = *traced->task;
	task->head = head;
	if (pid)
		set_pid(task, pid);
	if (comm) {
		hfk_value_copy(comm, task->comm, sizeof(task->comm));
		traced->is_kernel |= !tasks->lookup.describe_task && has_kernel_name(comm);
	}
	leader = hfk_recent_get(&tasks->by_tid, task->host_pid);
	if (leader && leader != traced && strcmp(leader->task->comm, UNKNOWN) != 0)
		memcpy(task->process_comm, leader->task->comm, sizeof(task->comm));
	else if (leader == traced || !strcmp(task->process_comm, UNKNOWN))
		memcpy(task->process_comm, task->comm, sizeof(task->comm));
	hfk_put(traced->task);
	traced->task = task;
	return 0;
}

static bool is_news(const struct hfk_traced_task *traced, const struct hfk_trace_value *comm,
		    bool is_present)
{
	struct hfk_trace_value cut = *comm;

	cut.length = min_u64(cut.length, HFK_COMM_SIZE - 1);
	return cut.length && (is_present || !traced->is_named) &&
	       !hfk_value_is(&cut, traced->task->comm) && !hfk_value_is(&cut, "<...>");
}

struct hfk_traced_task *hfk_tasks_learn(struct hfk_traced_tasks *tasks, u32 tid, u32 pid,
					const struct hfk_trace_value *comm, bool is_present)
{
	struct hfk_traced_task *traced = find_or_add(tasks, tid);
	bool renames = traced && comm && is_news(traced, comm, is_present);

	if (!traced)
		return NULL;
	traced->is_named |= is_present && comm && comm->length;
	if (pid == traced->task->host_pid)
		pid = 0;
	if ((pid || renames) && replace(tasks, traced, pid, renames ? comm : NULL))
		return NULL;
	return traced;
}

struct hfk_traced_task *hfk_tasks_create(struct hfk_traced_tasks *tasks, u32 creator_tid, u32 tid,
					 u32 pid, u64 time)
{
	const struct hfk_traced_task *creator = find_or_add(tasks, creator_tid);
	struct hfk_traced_task *traced = creator ? new_traced(tid, pid) : NULL;
	struct hfk_task *task;

	if (!traced)
		return NULL;
	task = traced->task;
	task->start_time = time;
	memcpy(task->comm, creator->task->comm, sizeof(task->comm));
	memcpy(task->process_comm, pid == tid ? task->comm : creator->task->process_comm,
	       sizeof(task->process_comm));
	memcpy(task->cgroup, creator->task->cgroup, sizeof(task->cgroup));
	traced->is_watched = creator->is_watched;
	/* A worker's child is a user-mode helper, and only kthreadd makes kernel threads. */
	traced->is_kernel = creator->is_kernel && !strcmp(task->comm, "kthreadd");
	return hfk_recent_put(&tasks->by_tid, tid, traced) ? NULL : traced;
}
