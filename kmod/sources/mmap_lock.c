// SPDX-License-Identifier: GPL-2.0
/*
 * A watched thread's waits for its own mmap lock. The mmap_lock tracepoints would
 * build a cgroup path at every acquisition in every process; the contention
 * tracepoints fire only at a wait.
 */
#include <trace/events/lock.h>

#include "core/watch.h"
#include "mm/pressure.h"
#include "probe/task_storage.h"
#include "sources/calls/calls.h"
#include "sources/calls/delays.h"
#include "sources/timed.h"

static struct hfk_task_storage *waiting_since __read_mostly;

static void on_begin(void *data, void *lock, unsigned int flags)
{
	if (!hfk_is_own_mmap_lock(lock) || !hfk_watchers(current))
		return;
	hfk_task_storage_take(waiting_since);
	if (hfk_probes_are_changing() || hfk_is_delayed_by_tracing())
		hfk_delay_begin();
	else if (!hfk_task_storage_add(waiting_since, hfk_now()))
		atomic_inc(&hfk_source_mmap_lock.set.misses);
}

static void on_end(void *data, void *lock, int result)
{
	unsigned long irq_flags;
	struct hfk_timed wait;
	u64 begin;

	if (!hfk_is_own_mmap_lock(lock))
		return;
	hfk_delay_end();
	begin = hfk_task_storage_take(waiting_since);
	if (!begin)
		return;
	local_irq_save(irq_flags);
	if (hfk_timed_begin(&wait, HFK_SOURCE_MMAP_LOCK, HFK_CAUSE_MMAP_LOCK, NULL))
		hfk_end_paging(wait.sessions, &wait.record, begin);
	local_irq_restore(irq_flags);
}

static int prepare(void)
{
	waiting_since = hfk_task_storage_new();
	return waiting_since ? 0 : -ENOMEM;
}

static void release(void)
{
	hfk_task_storage_free(waiting_since);
	hfk_delays_forget();
}

/* The end attaches first, so that no wait begins whose end goes unseen. */
static struct hfk_probe probes[] = {
	HFK_TRACEPOINT(contention_end, on_end),
	HFK_TRACEPOINT(contention_begin, on_begin),
};

struct hfk_source hfk_source_mmap_lock = {
	HFK_PROBES(probes),
	.needs = BIT(HFK_SOURCE_PAGING),
	.set.prepare = prepare,
	.set.release = release,
};
