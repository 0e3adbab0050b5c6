// SPDX-License-Identifier: GPL-2.0
/* hfk_invalidation: each call of an address space's MMU notifiers, and each wait for one. */
#include "sources/invalidation.h"
#include "tracepoints/hfk_trace.h"

static struct hfk_marks *reasons __read_mostly;

static struct hfk_traced_invalidation *call_of(struct kretprobe_instance *instance)
{
	return (struct hfk_traced_invalidation *)instance->data;
}

static void begin(struct hfk_traced_invalidation *call, struct mm_struct *mm, unsigned long start,
		  unsigned long length, enum hfk_reason reason)
{
	unsigned long irq_flags;

	call->address = start;
	call->length = length;
	call->reason = reason;
	local_irq_save(irq_flags);
	hfk_span_begin(&call->span, mm);
	local_irq_restore(irq_flags);
}

static int on_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	unsigned long irq_flags;

	local_irq_save(irq_flags);
	hfk_span_end(&call_of(instance)->span, &hfk_event_invalidation);
	trace_hfk_invalidation(call_of(instance));
	local_irq_restore(irq_flags);
	return 0;
}

static int on_notifier(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct mmu_notifier_range *range = (void *)regs_get_kernel_argument(regs, 0);

	begin(call_of(instance), range->mm, range->start, range->end - range->start,
	      hfk_reason_for(range, reasons));
	return 0;
}

static int on_read_begin(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct mmu_interval_notifier *notifier = (void *)regs_get_kernel_argument(regs, 0);
	const struct interval_tree_node *range = &notifier->interval_tree;

	begin(call_of(instance), notifier->mm, range->start, range->last + 1 - range->start,
	      HFK_REASON_UNKNOWN);
	return 0;
}

static int on_read_begun(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return current->nvcsw != call_of(instance)->span.switches ? on_return(instance, regs) : 0;
}

static __maybe_unused int on_migrate(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return !hfk_mark(reasons, HFK_REASON_MIGRATION);
}

static __maybe_unused int on_numa_scan(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return !hfk_mark(reasons, HFK_REASON_NUMA);
}

static __maybe_unused int end_reason(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	hfk_unmark(reasons);
	return 0;
}

static int prepare(void)
{
	reasons = hfk_marks_new();
	return reasons ? 0 : -ENOMEM;
}

static void release(void)
{
	hfk_marks_free(reasons);
}

static struct hfk_probe probes[] = {
#ifdef CONFIG_MIGRATION
	HFK_TIMED(migrate_pages, on_migrate, end_reason, char),
#endif
#ifdef CONFIG_NUMA_BALANCING
	HFK_TIMED(task_numa_work, on_numa_scan, end_reason, char),
#endif
	HFK_TIMED(mmu_interval_read_begin, on_read_begin, on_read_begun,
		  struct hfk_traced_invalidation),
	HFK_TIMED(__mmu_notifier_invalidate_range_start, on_notifier, on_return,
		  struct hfk_traced_invalidation),
};

struct hfk_trace_event hfk_event_invalidation = {
	.name = "hfk_invalidation",
	.probes = probes,
	.probe_count = ARRAY_SIZE(probes),
	.prepare = prepare,
	.release = release,
};
