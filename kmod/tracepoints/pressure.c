// SPDX-License-Identifier: GPL-2.0
/* hfk_pressure: the memory management that a thread has to do or wait for, in a fault or not. */
#include <linux/cgroup.h>
#include <trace/events/lock.h>

#include "mm/pressure.h"
#include "probe/task_storage.h"
#include "tracepoints/hfk_trace.h"

static struct hfk_task_storage *lock_waits __read_mostly; /* when each task's wait began */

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
	hfk_traced_begin(&call->timing, NULL);
	return 0;
}

static void end(struct hfk_traced_pressure *call)
{
	unsigned long irq_flags;

	local_irq_save(irq_flags);
	hfk_traced_end(&call->timing, &hfk_event_pressure);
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
	return begin(call_of(instance), HFK_CAUSE_RECLAIM,
		     hfk_argument(regs, HFK_RECLAIM_ORDER_ARG));
}

static __maybe_unused int on_node_reclaim(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return begin(call_of(instance), HFK_CAUSE_RECLAIM,
		     hfk_argument(regs, HFK_NODE_RECLAIM_ORDER_ARG));
}

static int on_compaction(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return begin(call_of(instance), HFK_CAUSE_COMPACTION,
		     hfk_argument(regs, HFK_COMPACTION_ORDER_ARG));
}

static int on_compacted(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	call_of(instance)->failed = hfk_compaction_failed(regs);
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
static int begin_at_limit(struct hfk_traced_pressure *call, struct mem_cgroup *memcg)
{
	begin(call, HFK_CAUSE_MEMORY_LIMIT, 0);
	if (!memcg)
		return 0;
	call->max = hfk_limit_in_bytes(READ_ONCE(memcg->memory.max));
	call->high = hfk_limit_in_bytes(READ_ONCE(memcg->memory.high));
	/* This takes a spinlock, and a thread that may reclaim holds none. */
	cgroup_path(memcg->css.cgroup, call->cgroup, sizeof(call->cgroup));
	return 0;
}

static int on_cgroup_reclaim(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return begin_at_limit(call_of(instance),
			      (void *)hfk_argument(regs, HFK_CGROUP_RECLAIM_MEMCG_ARG));
}

static __maybe_unused int on_over_high(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return begin_at_limit(call_of(instance), NULL);
}

static __maybe_unused int on_killable_sleep(struct kretprobe_instance *instance,
					    struct pt_regs *regs)
{
	if (!hfk_sleep_is_throttling(regs))
		return 1;
	rcu_read_lock();
	begin_at_limit(call_of(instance), hfk_memcg_over_high());
	rcu_read_unlock();
	return 0;
}
#endif

static void on_contention(void *data, void *lock, unsigned int flags)
{
	if (!hfk_is_own_mmap_lock(lock))
		return;
	hfk_task_storage_take(lock_waits);
	if (!hfk_task_storage_add(lock_waits, hfk_now()))
		atomic_inc(&hfk_event_pressure.set.misses);
}

static noinline void end_lock_wait(u64 since)
{
	struct hfk_traced_pressure wait;

	begin(&wait, HFK_CAUSE_MMAP_LOCK, 0);
	wait.timing.begin = since;
	/* An rwsem reports contention only once it has stopped spinning, and goes to sleep. */
	wait.timing.switches--;
	end(&wait);
}

static void on_contention_end(void *data, void *lock, int result)
{
	u64 since = hfk_is_own_mmap_lock(lock) ? hfk_task_storage_take(lock_waits) : 0;

	if (since)
		end_lock_wait(since);
}

static int prepare(void)
{
	lock_waits = hfk_task_storage_new();
	return lock_waits ? 0 : -ENOMEM;
}

static void release(void)
{
	hfk_task_storage_free(lock_waits);
}

#define PROBE(function, entry) HFK_TIMED(function, entry, on_return, struct hfk_traced_pressure),
#define COMPACTION_PROBE(function, entry) \
	HFK_TIMED(function, entry, on_compacted, struct hfk_traced_pressure),

/* clang-format off */
static struct hfk_probe probes[] = {
	HFK_RECLAIM_PROBES(PROBE)
	HFK_COMPACTION_PROBES(COMPACTION_PROBE)
	HFK_MEMORY_LIMIT_PROBES(PROBE)
	HFK_NUMA_PROBES(PROBE)
	HFK_MIGRATION_PROBES(PROBE)
	/* The end attaches first, so that no wait begins whose end goes unseen. */
	HFK_TRACEPOINT(contention_end, on_contention_end),
	HFK_TRACEPOINT(contention_begin, on_contention),
};

/* clang-format on */

struct hfk_event_producer hfk_event_pressure = {
	.set.log_name = "hfk_pressure",
	HFK_PROBES(probes),
	.set.optional_count = ARRAY_SIZE(probes) - 1,
	.set.prepare = prepare,
	.set.release = release,
};
