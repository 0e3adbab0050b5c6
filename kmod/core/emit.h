/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How sources write records. Call every function here with interrupts off, from reading the set
 * of sessions to the last record. That keeps each ring in time order, lets a
 * flush's IPI prove that no record is under way, and is the RCU section that a
 * stopping session waits for.
 */
#ifndef HFK_CORE_EMIT_H
#define HFK_CORE_EMIT_H

#include <linux/hash.h>
#include <linux/percpu.h>
#include <linux/sched.h>

#include "core/ring.h"
#include "core/watch.h"
#include "probe/helpers.h"

#define HFK_MERGE_WINDOW_NS NSEC_PER_MSEC
#define HFK_NAME_CACHE_BITS 8
#define HFK_NAMED_TASKS 128
#define HFK_KNOWN_PAGES 32

#define hfk_for_each_session(left, sessions) for (left = (sessions); left; left &= left - 1)

struct hfk_comm_words {
	u64 first, second;
} __packed;

struct hfk_known_page {
	unsigned long address;
	u64 hash;
};

/* One session on one CPU. */
struct hfk_writer {
	struct hfk_ring ring;
	struct pid_namespace *reader_ns;
	u64 start_time;
	u64 named[1 << HFK_NAME_CACHE_BITS]; /* keys of the names since the last flush */
	/* Tasks have their own cache, or a thread and its buffer could evict each other. */
	u64 named_tasks[HFK_NAMED_TASKS];
	u32 named_tids[HFK_NAMED_TASKS];
	/* Hashing a fence's address would cost more than writing its record. */
	struct hfk_known_page pages[HFK_KNOWN_PAGES];
};

struct hfk_cpu {
	struct hfk_writer *writers[HFK_MAX_SESSIONS];
	/* The paging record that may still grow. It is always the current thread's. */
	unsigned int open_sessions;
	u64 open_until;
	u64 open_begin; /* with open_end_address, gives the record's span and length */
	u64 open_end_address;
	struct hfk_record_long_paging open;
};

DECLARE_PER_CPU(struct hfk_cpu, hfk_cpus);

#define HFK_HEADER(record_type, record)                       \
	{                                                     \
		.size = sizeof(record), .type = (record_type) \
	}

void hfk_emit(unsigned int sessions, struct hfk_record *record);
void hfk_emit_stamped(unsigned int sessions, const struct hfk_record *record);
void hfk_emit_in_syscall(unsigned int sessions, struct hfk_record *record);
void hfk_emit_about(unsigned int sessions, struct hfk_record_target *record,
		    struct task_struct *target);
void hfk_emit_paging(unsigned int sessions, struct hfk_record_long_paging *record);
void hfk_emit_name(unsigned int sessions, u64 key, struct hfk_record *name);
size_t hfk_spare_room(unsigned int session);
void hfk_emit_flush(struct hfk_writer *writer);
void hfk_write_open_paging(struct hfk_cpu *cpu);
void hfk_write_task(struct hfk_writer *writer, struct task_struct *task, u64 now);

static __always_inline void hfk_close_paging(void)
{
	if (unlikely(this_cpu_read(hfk_cpus.open_sessions)) && !in_nmi())
		hfk_write_open_paging(this_cpu_ptr(&hfk_cpus));
}

/* Adds @next to the open record if they may merge. The caller merges the long form's fields. */
static __always_inline bool hfk_merge_paging(struct hfk_cpu *cpu, unsigned int sessions,
					     const struct hfk_record_paging *next)
{
	struct hfk_record_paging *open = &cpu->open.paging;
	u64 begin = next->header.time - next->span;

	if (cpu->open_sessions != sessions || open->mapping != next->mapping ||
	    open->cause != next->cause || open->via != next->via || open->ioctl != next->ioctl ||
	    open->header.size != next->header.size || open->faults == U16_MAX ||
	    begin < open->header.time || next->header.time >= cpu->open_until)
		return false;
	open->gaps += begin - open->header.time;
	open->header.time = next->header.time;
	cpu->open_end_address = max(cpu->open_end_address, next->address + next->length);
	open->address = min(open->address, next->address);
	open->faults += next->faults;
	open->major += next->major;
	return true;
}

static __always_inline struct hfk_writer *hfk_first_writer(unsigned int sessions)
{
	return this_cpu_read(hfk_cpus.writers[__ffs(sessions)]);
}

static __always_inline u64 *hfk_name_slot(struct hfk_writer *writer, u64 key)
{
	return &writer->named[key % ARRAY_SIZE(writer->named)];
}

/* Those of @sessions whose ring on this CPU does not yet have the name. */
static __always_inline unsigned int hfk_lacking_name(unsigned int sessions, u64 key)
{
	unsigned int left, lacking = 0;

	hfk_for_each_session(left, sessions)
		if (unlikely(*hfk_name_slot(hfk_first_writer(left), key) != key))
			lacking |= BIT(__ffs(left));
	return lacking;
}

static __always_inline unsigned int hfk_task_slot(const struct task_struct *task)
{
	return (u32)task->pid % HFK_NAMED_TASKS;
}

/* The key covers the comm, so a rename or an exec needs no probe. */
static __always_inline u64 hfk_task_key(const struct task_struct *task)
{
	const struct hfk_comm_words *comm = (const void *)task->comm;

	return (task->start_time + comm->first) * GOLDEN_RATIO_32 + comm->second + (u32)task->pid;
}

static __always_inline void hfk_name_task(struct hfk_writer *writer, struct task_struct *task,
					  u64 now)
{
	if (unlikely(writer->named_tasks[hfk_task_slot(task)] != hfk_task_key(task)))
		hfk_write_task(writer, task, now);
}

/* For a thread that is yet to run. A changed comm is noticed at the thread's first own record. */
static __always_inline void hfk_name_sleeper(struct hfk_writer *writer, struct task_struct *task,
					     u64 now)
{
	if (unlikely(writer->named_tids[hfk_task_slot(task)] != task->pid))
		hfk_write_task(writer, task, now);
}

/*
 * Lets a busy source build its record in the ring itself. @writer belongs to the lowest session
 * in @sessions. Fills in the header, with the current task if @in_task, and returns NULL if the
 * record is dropped. Either way hfk_ring_commit() must follow.
 */
static __always_inline void *hfk_begin_record(struct hfk_writer *writer, unsigned int sessions,
					      u8 type, size_t size, u64 now, bool in_task)
{
	u8 flags = HFK_CONTEXT_INTERRUPT;
	struct hfk_record *record;
	u32 tid = 0;

	if (likely(in_task)) {
		hfk_name_task(writer, current, now);
		tid = current->pid;
		if (unlikely(current->flags & PF_KTHREAD))
			flags = HFK_CONTEXT_KERNEL;
		else
			flags = (hfk_watchers(current) >> __ffs(sessions) & 1) *
				HFK_CONTEXT_WATCHED;
	}
	record = hfk_ring_reserve(&writer->ring, size, now, 1);
	if (likely(record))
		*record = (struct hfk_record){ size, type, flags, tid, now };
	return record;
}

#endif
