// SPDX-License-Identifier: GPL-2.0
/* Stamps records, names their tasks, merges faults, and writes to each session's ring. */
#include <linux/pid.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/string.h>

#include "core/cgroup_path.h"
#include "core/emit.h"
#include "core/watch.h"

DEFINE_PER_CPU(struct hfk_cpu, hfk_cpus);

void hfk_write_task(struct hfk_writer *writer, struct task_struct *task, u64 now)
{
	struct hfk_record_contained_task whole = { .task.header.type = HFK_RECORD_TASK };
	struct hfk_record_task *record = &whole.task;
	u64 key = hfk_task_key(task);
	struct pid_namespace *own_ns;
	size_t path_size;

	record->header.tid = task->pid;
	record->header.time = now;
	record->start_time = task->start_time;
	record->tgid = task->tgid;
	strscpy_pad(record->comm, task->comm, sizeof(record->comm));
	rcu_read_lock();
	/* A task may be reaped at any time. It then has no namespace, and perhaps no leader. */
	own_ns = task_active_pid_ns(task);
	if (own_ns) {
		record->reader_tid = task_pid_nr_ns(task, writer->reader_ns);
		record->reader_tgid = task_tgid_nr_ns(task, writer->reader_ns);
		record->inner_tgid = task_tgid_nr_ns(task, own_ns);
		if (own_ns != writer->reader_ns)
			whole.inner_tid = task_pid_nr_ns(task, own_ns);
		strscpy_pad(record->process_comm, task->group_leader->comm,
			    sizeof(record->process_comm));
	}
	path_size = hfk_cgroup_path(task, whole.cgroup);
	rcu_read_unlock();
	record->header.size = whole.inner_tid ?
				      sizeof(whole) :
				      sizeof(*record) + ALIGN(path_size, HFK_RECORD_ALIGN);
	if (!hfk_ring_write(&writer->ring, &record->header))
		return;
	writer->named_tasks[hfk_task_slot(task)] = key;
	writer->named_tids[hfk_task_slot(task)] = task->pid;
}

/* @record is already stamped. @target is another task that @record refers to, or NULL. */
static __always_inline void write_to_all(unsigned int sessions, const struct hfk_record *record,
					 bool in_task, struct task_struct *target)
{
	size_t size = record->size, word;
	unsigned int left;
	u64 *to;

	hfk_for_each_session(left, sessions) {
		struct hfk_writer *writer = hfk_first_writer(left);

		if (target)
			hfk_name_task(writer, target, record->time);
		to = hfk_begin_record(writer, left, record->type, size, record->time, in_task);
		for (word = sizeof(*record) / sizeof(*to); to && word < size / sizeof(*to); word++)
			to[word] = ((const u64 *)record)[word];
		hfk_ring_commit(&writer->ring);
	}
}

void hfk_write_open_paging(struct hfk_cpu *cpu)
{
	struct hfk_record_paging *open = &cpu->open.paging;

	open->span = open->header.time - cpu->open_begin;
	open->length = cpu->open_end_address - open->address;
	write_to_all(cpu->open_sessions, &open->header, true, NULL);
	cpu->open_sessions = 0;
}

/* For a caller that has closed the open record, and then read the clock into @record. */
void hfk_emit_stamped(unsigned int sessions, const struct hfk_record *record)
{
	write_to_all(sessions, record, in_task(), NULL);
}

/* The caller sets the size and type of @record, and this fills in the rest of the header. */
void hfk_emit(unsigned int sessions, struct hfk_record *record)
{
	hfk_close_paging();
	record->time = hfk_now();
	hfk_emit_stamped(sessions, record);
}

/*
 * For a probe on a function that only system calls reach. A probe that is a breakpoint runs as an
 * NMI does, but has interrupted no writer.
 */
void hfk_emit_in_syscall(unsigned int sessions, struct hfk_record *record)
{
	if (this_cpu_read(hfk_cpus.open_sessions))
		hfk_write_open_paging(this_cpu_ptr(&hfk_cpus));
	record->time = hfk_now();
	write_to_all(sessions, record, true, NULL);
}

void hfk_emit_about(unsigned int sessions, struct hfk_record_target *record,
		    struct task_struct *target)
{
	hfk_close_paging();
	record->header.time = hfk_now();
	record->target_tid = target->pid;
	write_to_all(sessions, &record->header, in_task(), target);
}

static bool can_merge_long(const struct hfk_record_long_paging *open,
			   const struct hfk_record_long_paging *next)
{
	return open->stack == next->stack && open->limit == next->limit && !open->work &&
	       !next->work && open->owner_tgid == next->owner_tgid && open->calls < U16_MAX;
}

static bool merge(struct hfk_cpu *cpu, unsigned int sessions,
		  const struct hfk_record_long_paging *record)
{
	bool is_long = record->paging.header.size == sizeof(*record);

	if (cpu->open.paging.detail != record->paging.detail ||
	    (is_long && !can_merge_long(&cpu->open, record)) ||
	    !hfk_merge_paging(cpu, sessions, &record->paging))
		return false;
	cpu->open.calls += record->calls;
	cpu->open.failures += record->failures;
	return true;
}

/* @record is stamped with the end of a fault or call, just now. Its size tells short from long. */
void hfk_emit_paging(unsigned int sessions, struct hfk_record_long_paging *record)
{
	struct hfk_record_paging *paging = &record->paging;
	struct hfk_cpu *cpu = this_cpu_ptr(&hfk_cpus);
	unsigned int left;

	/* A driver's buffers have no address. Laid end to end, their lengths add up. */
	if (paging->via == HFK_VIA_DRIVER)
		paging->address = cpu->open_end_address;
	if (merge(cpu, sessions, record))
		return;
	if (paging->via == HFK_VIA_DRIVER)
		paging->address = 0;
	hfk_close_paging();
	/* While the call slept, a session's number may have passed to a new session. */
	hfk_for_each_session(left, sessions)
		if (paging->header.time - paging->span < hfk_first_writer(left)->start_time)
			sessions &= ~BIT(__ffs(left));
	cpu->open = *record;
	cpu->open_until = paging->header.time + HFK_MERGE_WINDOW_NS;
	cpu->open_begin = paging->header.time - paging->span;
	cpu->open_end_address = paging->address + paging->length;
	cpu->open_sessions = sessions;
}

void hfk_emit_name(unsigned int sessions, u64 key, struct hfk_record *name)
{
	unsigned int left;

	hfk_close_paging();
	name->time = hfk_now();
	hfk_for_each_session(left, sessions) {
		struct hfk_writer *writer = hfk_first_writer(left);

		if (hfk_ring_write(&writer->ring, name))
			*hfk_name_slot(writer, key) = key;
	}
}

/* What is free of the first half of a ring. The tail is the reader's, and may hold anything. */
size_t hfk_spare_room(unsigned int session)
{
	const struct hfk_ring *ring = &this_cpu_ptr(&hfk_cpus)->writers[session]->ring;
	unsigned long used = local_read(&ring->head) - READ_ONCE(*ring->shared_tail);

	return ring->size / 2 - min(used, ring->size / 2);
}

/* Forgetting the names here lets the reader forget old names too. */
void hfk_emit_flush(struct hfk_writer *writer)
{
	hfk_ring_report_loss(&writer->ring, hfk_now());
	memset(writer->named, 0, sizeof(writer->named));
	memset(writer->named_tasks, 0, sizeof(writer->named_tasks));
	memset(writer->named_tids, 0, sizeof(writer->named_tids));
}
