// SPDX-License-Identifier: LGPL-2.1
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "record/user/processes.h"

#define MAX_PROCESSES 1024
#define MAX_THREADS 4096

struct family {
	struct hfk_user_recording *recording;
	struct hfk_user_process *parent;
};

static struct hfk_task *new_task(const struct hfk_user_process *process, u32 tid, const char *comm)
{
	struct hfk_task *task = hfk_name_new(HFK_RECORD_TASK, sizeof(*task));

	if (!task)
		return NULL;
	task->start_time = process->status.start_time;
	task->host_tid = tid;
	task->tid = tid;
	task->host_pid = process->pid;
	task->pid = process->pid;
	task->inner_pid = process->pid;
	memcpy(task->comm, comm, sizeof(task->comm));
	memcpy(task->process_comm, process->status.comm, sizeof(task->process_comm));
	if (process->task && tid != process->pid)
		memcpy(task->cgroup, process->task->cgroup, sizeof(task->cgroup));
	else
		hfk_read_cgroup(process->pid, task->cgroup);
	return task;
}

static void free_thread(void *value)
{
	struct hfk_user_thread *thread = value;

	if (!thread)
		return;
	hfk_put(thread->task);
	hfk_paging_drop(&thread->paging);
	hfk_put(thread->latest_stack);
	free(thread);
}

int hfk_user_find_thread(struct hfk_user_recording *recording, struct hfk_user_process *process,
			 u32 tid, struct hfk_user_thread **found)
{
	struct hfk_task_status status = process->status;
	struct hfk_user_thread *thread;

	*found = hfk_map_get(&process->threads, tid);
	if (*found || process->threads.count == MAX_THREADS)
		return 0;
	/* A thread may have ended before its messages are read. Its id must then be nobody's. */
	if (!tid ||
	    (!hfk_read_task_status(process->pid, tid, &status) && tid != process->pid &&
	     (hfk_map_get(&recording->processes, tid) || hfk_read_task_status(tid, 0, &status))))
		return 0;
	thread = hfk_map_get_or_add(&process->threads, tid, sizeof(*thread));
	if (!thread)
		return -1;
	thread->task =
		tid == process->pid ? hfk_get(process->task) : new_task(process, tid, status.comm);
	thread->minor_faults = status.minor_faults;
	thread->major_faults = status.major_faults;
	thread->explained_ns = status.kernel_ns + HFK_PROC_TICK_NS;
	thread->sampled_at = recording->previous;
	thread->told_until = recording->previous;
	thread->faulted_at = recording->now;
	*found = thread;
	return thread->task ? 0 : -1;
}

/* Its threads are found again, under the new name. */
static int begin_program(struct hfk_user_recording *recording, struct hfk_user_process *process)
{
	struct hfk_task *task = new_task(process, process->pid, process->status.comm);
	struct hfk_user_thread *thread;

	if (!task)
		return -1;
	hfk_put(process->task);
	process->task = task;
	process->was_described = false;
	process->resident = hfk_read_resident(process->pid);
	hfk_map_clear(&process->threads, free_thread);
	hfk_address_space_release(&process->space);
	return hfk_user_find_thread(recording, process, process->pid, &thread);
}

static int announce(struct hfk_user_recording *recording, const struct hfk_user_process *process,
		    const struct hfk_user_process *parent)
{
	const struct hfk_event fork = { .type = HFK_RECORD_FORK,
					.task = parent ? parent->task : NULL,
					.target = process->task };

	if (parent && hfk_user_queue(recording, fork))
		return -1;
	return parent && parent->status.stack == process->status.stack ?
		       0 :
		       hfk_user_queue_plain(recording, HFK_RECORD_EXEC, process->task, 0);
}

static int add_process(struct hfk_user_recording *recording, u32 pid,
		       const struct hfk_task_status *status, const struct hfk_user_process *parent,
		       struct hfk_user_process **added)
{
	struct hfk_user_process *process;

	if (recording->processes.count == MAX_PROCESSES)
		return 0;
	process = hfk_map_get_or_add(&recording->processes, pid, sizeof(*process));
	if (!process)
		return -1;
	process->pid = pid;
	process->space.pid = pid;
	process->status = *status;
	*added = process;
	return begin_program(recording, process) ?: announce(recording, process, parent);
}

int hfk_user_find_process(struct hfk_user_recording *recording, u32 pid,
			  const struct hfk_user_process *parent, struct hfk_user_process **found)
{
	struct hfk_task_status status;

	*found = hfk_map_get(&recording->processes, pid);
	if (*found || !hfk_read_task_status(pid, 0, &status) || (parent && status.state == 'Z'))
		return 0;
	return add_process(recording, pid, &status, parent, found);
}

int hfk_user_add_sender(struct hfk_user_recording *recording, u32 pid,
			struct hfk_user_process **added)
{
	struct hfk_task_status status = { .comm = "(ended)" };

	*added = NULL;
	hfk_read_task_status(pid, 0, &status);
	return add_process(recording, pid, &status, NULL, added);
}

int hfk_user_follow(struct hfk_user_recording *recording, struct hfk_user_process *process)
{
	struct hfk_task_status status, old = process->status;

	process->has_ended = !hfk_read_task_status(process->pid, 0, &status) ||
			     status.start_time != old.start_time ||
			     (status.state == 'Z' && status.threads <= 1);
	if (process->has_ended)
		return 0;
	process->unexplained_faults += sub_sat(status.minor_faults + status.major_faults,
					       old.minor_faults + old.major_faults);
	/* A process has no stack for a moment, as it begins or ends a program. */
	status.stack = status.stack ?: old.stack;
	process->status = status;
	if (status.stack == old.stack)
		return 0;
	return begin_program(recording, process) ?:
		       hfk_user_queue_plain(recording, HFK_RECORD_EXEC, process->task, 0);
}

static int add_child(void *owner, u32 pid)
{
	const struct family *family = owner;
	struct hfk_user_process *child;

	return hfk_user_find_process(family->recording, pid, family->parent, &child);
}

static int add_children_of(void *owner, u32 tid)
{
	return hfk_each_child(((struct family *)owner)->parent->pid, tid, add_child, owner);
}

int hfk_user_find_children(struct hfk_user_recording *recording, struct hfk_user_process *process)
{
	struct family family = { recording, process };
	const struct hfk_user_thread *thread;
	size_t cursor = 0;

	/* A fork is followed by faults, so the threads that have had none lately need no look. */
	while ((thread = hfk_map_next(&process->threads, &cursor)))
		if ((thread->task->tid == process->pid ||
		     recording->now - thread->faulted_at < NS_PER_S) &&
		    add_children_of(&family, thread->task->tid))
			return -1;
	return 0;
}

int hfk_user_end_thread(struct hfk_user_recording *recording, struct hfk_user_process *process,
			u32 tid)
{
	struct hfk_user_thread *thread = hfk_map_remove(&process->threads, tid);
	int result = thread ? hfk_user_queue_plain(recording, HFK_RECORD_EXIT, thread->task,
						   recording->now) :
			      0;

	free_thread(thread);
	return result;
}

int hfk_user_end_process(struct hfk_user_recording *recording, struct hfk_user_process *process)
{
	const struct hfk_user_thread *thread;
	size_t cursor = 0;
	int result = 0;

	while (!result && (thread = hfk_map_next(&process->threads, &cursor)))
		result = hfk_user_queue_plain(recording, HFK_RECORD_EXIT, thread->task,
					      recording->now);
	hfk_user_free_process(hfk_map_remove(&recording->processes, process->pid));
	return result;
}

void hfk_user_free_process(void *value)
{
	struct hfk_user_process *process = value;

	if (process->channel)
		munmap(process->channel, sizeof(*process->channel));
	hfk_map_clear(&process->threads, free_thread);
	hfk_address_space_release(&process->space);
	hfk_put(process->task);
	free(process->inbox);
	free(process);
}
