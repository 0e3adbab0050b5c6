// SPDX-License-Identifier: GPL-2.0
/* hfk_pressure: the memory management that a thread is made to do or wait for, in a fault or not. */
#include <linux/cgroup.h>
#include <linux/compaction.h>
#include <linux/memcontrol.h>
#include <trace/events/lock.h>

#include "probe/task_storage.h"
#include "tracepoints/hfk_trace.h"

static struct hfk_marks *lock_waits __read_mostly; /* since when */

static struct hfk_traced_pressure *call_of(struct kretprobe_instance *instance)
{
	return (struct hfk_traced_pressure *)instance->data;
}

static int begin(struct hfk_traced_pressure *call, enum hfk_cause cause, u8 order)
{
	call->cause = cause;
	call->order = order;
	call->failed = false;
	call->max = 0;
	call->high = 0;
	call->cgroup[0] = '\0';
	hfk_span_begin(&call->span, NULL);
	return 0;
}

static void end(struct hfk_traced_pressure *call)
{
	unsigned long irq_flags;

	local_irq_save(irq_flags);
	hfk_span_end(&call->span, &hfk_event_pressure);
	trace_hfk_pressure(call);
	local_irq_restore(irq_flags);
}

static int on_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	end(call_of(instance));
	return 0;
}

static int on_reclaim(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return begin(call_of(instance), HFK_CAUSE_RECLAIM, regs_get_kernel_argument(regs, 1));
}

static __maybe_unused int on_node_reclaim(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return begin(call_of(instance), HFK_CAUSE_RECLAIM, regs_get_kernel_argument(regs, 2));
}

static int on_compaction(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return begin(call_of(instance), HFK_CAUSE_COMPACTION, regs_get_kernel_argument(regs, 1));
}

static int on_compacted(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	call_of(instance)->failed = (enum compact_result)regs_return_value(regs) != COMPACT_SUCCESS;
	return on_return(instance, regs);
}

static __maybe_unused int on_numa_scan(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return begin(call_of(instance), HFK_CAUSE_NUMA, 0);
}

static int on_migration_wait(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return begin(call_of(instance), HFK_CAUSE_MIGRATION, 0);
}

#ifdef CONFIG_MEMCG
static int on_cgroup_reclaim(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct mem_cgroup *memcg = (struct mem_cgroup *)regs_get_kernel_argument(regs, 0);
	struct hfk_traced_pressure *call = call_of(instance);

	begin(call, HFK_CAUSE_MEMORY_LIMIT, 0);
	if (!memcg)
		return 0;
	call->max = hfk_limit_in_bytes(READ_ONCE(memcg->memory.max));
	call->high = hfk_limit_in_bytes(READ_ONCE(memcg->memory.high));
	/* This takes a spinlock, and a thread that may reclaim holds none. */
	cgroup_path(memcg->css.cgroup, call->cgroup, sizeof(call->cgroup));
	return 0;
}

/* It runs on many returns to user mode, and nearly always has nothing to do. */
static int on_over_high(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	if (!current->memcg_nr_pages_over_high)
		return 1;
	return begin(call_of(instance), HFK_CAUSE_MEMORY_LIMIT, 0);
}
#endif

static bool is_own_mmap_lock(const void *lock)
{
	return in_task() && current->mm && lock == &current->mm->mmap_lock;
}

static void on_contention(void *data, void *lock, unsigned int flags)
{
	if (!is_own_mmap_lock(lock))
		return;
	hfk_unmark(lock_waits);
	if (!hfk_mark(lock_waits, hfk_now()))
		atomic_inc(&hfk_event_pressure.misses);
}

static noinline void end_lock_wait(u64 since)
{
	struct hfk_traced_pressure wait;

	begin(&wait, HFK_CAUSE_MMAP_LOCK, 0);
	wait.span.begin = since;
	/* An rwsem reports contention only once it has stopped spinning, and goes to sleep. */
	wait.span.switches--;
	end(&wait);
}

static void on_contention_end(void *data, void *lock, int result)
{
	u64 since = is_own_mmap_lock(lock) ? hfk_unmark(lock_waits) : 0;

	if (since)
		end_lock_wait(since);
}

static int prepare(void)
{
	lock_waits = hfk_marks_new();
	return lock_waits ? 0 : -ENOMEM;
}

static void release(void)
{
	hfk_marks_free(lock_waits);
}

#define PROBE(function, entry) HFK_TIMED(function, entry, on_return, struct hfk_traced_pressure)

static struct hfk_probe probes[] = {
	PROBE(try_to_free_pages, on_reclaim),
#ifdef CONFIG_NUMA
	PROBE(node_reclaim, on_node_reclaim),
#endif
	HFK_TIMED(try_to_compact_pages, on_compaction, on_compacted, struct hfk_traced_pressure),
#ifdef CONFIG_MEMCG
	PROBE(try_to_free_mem_cgroup_pages, on_cgroup_reclaim),
	PROBE(HFK_HANDLE_OVER_HIGH, on_over_high),
#endif
#ifdef CONFIG_NUMA_BALANCING
	PROBE(task_numa_work, on_numa_scan),
#endif
	PROBE(HFK_WAIT_FOR_MIGRATION, on_migration_wait),
	/* The end first, so that no wait begins whose end goes unseen. */
	HFK_TRACEPOINT(contention_end, on_contention_end),
	HFK_TRACEPOINT(contention_begin, on_contention),
};

struct hfk_trace_event hfk_event_pressure = {
	.name = "hfk_pressure",
	.probes = probes,
	.probe_count = ARRAY_SIZE(probes),
	.optional_count = ARRAY_SIZE(probes) - 1,
	.prepare = prepare,
	.release = release,
};
