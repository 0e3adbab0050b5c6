// SPDX-License-Identifier: GPL-2.0
/* The memory management that a watched thread is made to do, or wait for, in a fault or not. */
#include <linux/cgroup.h>

#include "mm/pressure.h"
#include "sources/timed.h"

/* Returns what an entry handler does: 0 to time the call. */
static int begin(struct kretprobe_instance *instance, enum hfk_source_id source,
		 enum hfk_cause cause, u8 order)
{
	struct hfk_timed *call = hfk_timed_of(instance);
	unsigned long irq_flags;
	bool wanted;

	local_irq_save(irq_flags);
	wanted = hfk_timed_begin(call, source, cause, NULL);
	local_irq_restore(irq_flags);
	call->record.paging.detail = order;
	return !wanted;
}

static int on_reclaim(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return begin(instance, HFK_SOURCE_RECLAIM, HFK_CAUSE_RECLAIM,
		     hfk_argument(regs, HFK_RECLAIM_ORDER_ARG));
}

static __maybe_unused int on_node_reclaim(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return begin(instance, HFK_SOURCE_RECLAIM, HFK_CAUSE_RECLAIM,
		     hfk_argument(regs, HFK_NODE_RECLAIM_ORDER_ARG));
}

static int on_compaction(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return begin(instance, HFK_SOURCE_COMPACTION, HFK_CAUSE_COMPACTION,
		     hfk_argument(regs, HFK_COMPACTION_ORDER_ARG));
}

static int on_compacted(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	hfk_timed_of(instance)->record.failures = hfk_compaction_failed(regs);
	return hfk_timed_return(instance, regs);
}

static __maybe_unused int on_numa_scan(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return begin(instance, HFK_SOURCE_NUMA, HFK_CAUSE_NUMA, 0);
}

static int on_migration_wait(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return begin(instance, HFK_SOURCE_MIGRATION, HFK_CAUSE_MIGRATION, 0);
}

#ifdef CONFIG_MEMCG
static u64 name_limit(unsigned int sessions, struct mem_cgroup *memcg)
{
	struct hfk_record_limit record = {
		.header = HFK_HEADER(HFK_RECORD_LIMIT, record),
		.max = hfk_limit_in_bytes(READ_ONCE(memcg->memory.max)),
		.high = hfk_limit_in_bytes(READ_ONCE(memcg->memory.high)),
	};

	record.id = hfk_key_add(hfk_key_add(cgroup_id(memcg->css.cgroup), record.max), record.high);
	sessions = hfk_lacking_name(sessions, record.id);
	if (sessions) {
		/* This takes a spinlock, and a thread that may reclaim holds none. */
		cgroup_path(memcg->css.cgroup, record.cgroup, sizeof(record.cgroup));
		hfk_emit_name(sessions, record.id, &record.header);
	}
	return record.id;
}

static int begin_at_limit(struct kretprobe_instance *instance, struct mem_cgroup *memcg)
{
	struct hfk_timed *call = hfk_timed_of(instance);
	unsigned long irq_flags;
	bool wanted;

	local_irq_save(irq_flags);
	wanted = hfk_timed_begin(call, HFK_SOURCE_MEMORY_LIMIT, HFK_CAUSE_MEMORY_LIMIT, NULL);
	if (wanted && memcg)
		call->record.limit = name_limit(call->sessions, memcg);
	local_irq_restore(irq_flags);
	return !wanted;
}

static int on_cgroup_reclaim(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return begin_at_limit(instance, (void *)hfk_argument(regs, HFK_CGROUP_RECLAIM_MEMCG_ARG));
}

static __maybe_unused int on_over_high(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return begin_at_limit(instance, NULL);
}

static __maybe_unused int on_killable_sleep(struct kretprobe_instance *instance,
					    struct pt_regs *regs)
{
	int unwanted;

	if (!hfk_watchers(current) || !hfk_sleep_is_throttling(regs))
		return 1;
	rcu_read_lock();
	unwanted = begin_at_limit(instance, hfk_memcg_over_high());
	rcu_read_unlock();
	return unwanted;
}
#endif

#define PROBE(function, entry) HFK_TIMED(function, entry, hfk_timed_return, struct hfk_timed),
#define COMPACTION_PROBE(function, entry) \
	HFK_TIMED(function, entry, on_compacted, struct hfk_timed),

static struct hfk_probe reclaim_probes[] = { HFK_RECLAIM_PROBES(PROBE) };
static struct hfk_probe compaction_probes[] = { HFK_COMPACTION_PROBES(COMPACTION_PROBE) };
static struct hfk_probe memory_limit_probes[] = { HFK_MEMORY_LIMIT_PROBES(PROBE) };
static struct hfk_probe numa_probes[] = { HFK_NUMA_PROBES(PROBE) };
static struct hfk_probe migration_probes[] = { HFK_MIGRATION_PROBES(PROBE) };

#define SOURCE(table)                                              \
	{                                                          \
		HFK_PROBES(table), .needs = BIT(HFK_SOURCE_PAGING) \
	}

struct hfk_source hfk_source_reclaim = SOURCE(reclaim_probes);
struct hfk_source hfk_source_compaction = SOURCE(compaction_probes);
struct hfk_source hfk_source_memory_limit = SOURCE(memory_limit_probes);
struct hfk_source hfk_source_numa = SOURCE(numa_probes);
struct hfk_source hfk_source_migration = SOURCE(migration_probes);
