// SPDX-License-Identifier: GPL-2.0
/* When watched threads sleep, are woken, run, are preempted and exit. */
#include <linux/mm_types.h>
#include <trace/events/sched.h>

#include "compat/sched.h"
#include "compat/syscall.h"
#include "core/emit.h"
#include "core/source.h"
#include "core/watch.h"
#include "sources/calls/delays.h"

static u8 switch_type(bool preempt, unsigned int state)
{
	if (preempt || state == TASK_RUNNING)
		return HFK_RECORD_PREEMPT;
	if (likely(state & TASK_INTERRUPTIBLE))
		return HFK_RECORD_SLEEP;
	if (state & TASK_DEAD)
		return HFK_RECORD_EXIT;
	/* A stopped, traced, frozen or idle thread is not waiting for its own work. */
	if ((state & TASK_IDLE) == TASK_UNINTERRUPTIBLE)
		return HFK_RECORD_BLOCK;
	return HFK_RECORD_SLEEP;
}

static __always_inline struct hfk_record watched_record(u8 type, const struct task_struct *task,
							u64 now)
{
	return (struct hfk_record){
		.size = sizeof(struct hfk_record),
		.type = type,
		.flags = HFK_CONTEXT_WATCHED,
		.tid = task->pid,
		.time = now,
	};
}

static void write_one(unsigned int sessions, u8 type, u8 flags, struct task_struct *task, u64 now)
{
	unsigned int left;

	hfk_for_each_session(left, sessions) {
		struct hfk_writer *writer = hfk_first_writer(left);
		struct hfk_record *record;

		hfk_name_task(writer, task, now);
		record = hfk_ring_reserve(&writer->ring, sizeof(*record), now, 1);
		if (likely(record))
			*record =
				(struct hfk_record){ sizeof(*record), type, flags, task->pid, now };
		hfk_ring_commit(&writer->ring);
	}
}

/* @prev is still the current task. */
static __always_inline u8 why_it_leaves(u8 type, const struct task_struct *prev)
{
	if (type == HFK_RECORD_PREEMPT)
		return hfk_is_throttled(prev) ? HFK_CONTEXT_THROTTLED : 0;
	if (type == HFK_RECORD_BLOCK)
		return hfk_is_delayed_by_tracing() ? HFK_CONTEXT_TRACER : 0;
	if (type != HFK_RECORD_SLEEP)
		return 0;
	if (hfk_waits_for_mutex())
		return HFK_CONTEXT_MUTEX;
	return hfk_is_receiving() ? HFK_CONTEXT_RECEIVING : 0;
}

static __always_inline void write_both(unsigned int sessions, u8 type, struct task_struct *prev,
				       struct task_struct *next, u64 now)
{
	unsigned int left;

	hfk_for_each_session(left, sessions) {
		struct hfk_writer *writer = hfk_first_writer(left);
		struct hfk_record *records;

		hfk_name_task(writer, prev, now);
		hfk_name_sleeper(writer, next, now);
		records = hfk_ring_reserve(&writer->ring, 2 * sizeof(*records), now, 2);
		if (likely(records)) {
			records[0] = watched_record(type, prev, now);
			records[0].flags |= why_it_leaves(type, prev);
			records[1] = watched_record(HFK_RECORD_RUN, next, now);
		}
		hfk_ring_commit(&writer->ring);
	}
}

/* The idle task is a kernel thread too. */
static bool is_program(const struct task_struct *task)
{
	return !(task->flags & (PF_KTHREAD | PF_EXITING)) && task->pid;
}

/* For a switch between threads that different sessions watch, or with a paging record open. */
static noinline void record_switch_apart(u8 type, struct task_struct *prev,
					 struct task_struct *next, unsigned int leaving,
					 unsigned int coming)
{
	u64 now;

	hfk_close_paging();
	if (!(leaving | coming))
		return;
	now = hfk_now();
	if (leaving)
		write_one(leaving, type, HFK_CONTEXT_WATCHED | why_it_leaves(type, prev), prev,
			  now);
	/* A program that competes for the CPU is named, as the reason for a watched thread's wait. */
	if (is_program(prev))
		write_one(coming & ~leaving, HFK_RECORD_PREEMPT, 0, prev, now);
	if (type == HFK_RECORD_PREEMPT && is_program(next))
		write_one(leaving & ~coming, HFK_RECORD_RUN, 0, next, now);
	write_one(coming, HFK_RECORD_RUN, HFK_CONTEXT_WATCHED, next, now);
}

/* Not inline, so that the switches of other processes save no registers. */
static noinline void record_switch(u8 type, struct task_struct *prev, struct task_struct *next,
				   unsigned int sessions)
{
	write_both(sessions, type, prev, next, hfk_now());
}

/* The scheduler has interrupts off. */
static void on_switch(void *data, bool preempt, struct task_struct *prev, HFK_SWITCH_NEXT)
{
	unsigned int listeners = hfk_listeners(HFK_SOURCE_SLEEPS);
	unsigned int leaving = listeners & hfk_watchers(prev);
	unsigned int coming = listeners & hfk_watchers(next);

	if (unlikely(this_cpu_read(hfk_cpus.open_sessions) || leaving != coming))
		record_switch_apart(switch_type(preempt, HFK_PREV_STATE), prev, next, leaving,
				    coming);
	else if (leaving)
		record_switch(switch_type(preempt, HFK_PREV_STATE), prev, next, leaving);
}

static __always_inline void write_waking(unsigned int sessions, struct task_struct *task)
{
	unsigned int left;
	u64 now;

	hfk_close_paging();
	now = hfk_now();
	hfk_for_each_session(left, sessions) {
		struct hfk_writer *writer = hfk_first_writer(left);
		struct hfk_record_target *record;

		hfk_name_sleeper(writer, task, now);
		record = hfk_begin_record(writer, left, HFK_RECORD_WAKE, sizeof(*record), now,
					  in_task());
		if (likely(record)) {
			record->target_tid = task->pid;
			record->reserved = 0;
		}
		hfk_ring_commit(&writer->ring);
	}
}

static noinline void record_waking(struct task_struct *task, unsigned int watchers)
{
	unsigned long irq_flags;
	unsigned int sessions;

	local_irq_save(irq_flags);
	sessions = hfk_listeners(HFK_SOURCE_SLEEPS) & watchers;
	if (likely(sessions))
		write_waking(sessions, task);
	local_irq_restore(irq_flags);
}

static void on_waking(void *data, struct task_struct *task)
{
	unsigned int watchers = hfk_watchers(task);

	if (watchers)
		record_waking(task, watchers);
}

static struct hfk_probe probes[] = {
	HFK_TRACEPOINT(sched_switch, on_switch),
	HFK_TRACEPOINT(sched_waking, on_waking),
};

struct hfk_source hfk_source_sleeps = {
	HFK_PROBES(probes),
};
