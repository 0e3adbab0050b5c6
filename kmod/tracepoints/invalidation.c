// SPDX-License-Identifier: GPL-2.0
/* hfk_invalidation: each call of an address space's MMU notifiers, and each wait for one. */
#include "mm/invalidation.h"
#include "tracepoints/hfk_trace.h"

static struct hfk_task_storage *reasons __read_mostly;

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
	hfk_traced_begin(&call->timing, mm);
	local_irq_restore(irq_flags);
}

static int on_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	unsigned long irq_flags;

	local_irq_save(irq_flags);
	hfk_traced_end(&call_of(instance)->timing, &hfk_event_invalidation);
	trace_hfk_invalidation(call_of(instance));
	local_irq_restore(irq_flags);
	return 0;
}

static int on_notifier(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct mmu_notifier_range *range = hfk_notifier_range(regs);

	begin(call_of(instance), range->mm, range->start, range->end - range->start,
	      hfk_invalidation_reason(range, reasons));
	return 0;
}

static int on_read_begin(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct mmu_interval_notifier *notifier = (void *)hfk_argument(regs, 1);
	const struct interval_tree_node *range = &notifier->interval_tree;

	begin(call_of(instance), notifier->mm, range->start, range->last + 1 - range->start,
	      HFK_REASON_UNKNOWN);
	return 0;
}

static int on_read_begun(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return current->nvcsw != call_of(instance)->timing.switches ? on_return(instance, regs) : 0;
}

HFK_DEFINE_REASON_HANDLERS(reasons)

static int prepare(void)
{
	reasons = hfk_task_storage_new();
	return reasons ? 0 : -ENOMEM;
}

static void release(void)
{
	hfk_task_storage_free(reasons);
}

/* clang-format off */
static struct hfk_probe probes[] = {
	HFK_REASON_PROBES
	HFK_TIMED(HFK_READ_BEGIN_FUNCTION, on_read_begin, on_read_begun,
		  struct hfk_traced_invalidation),
	HFK_TIMED(HFK_NOTIFIER_FUNCTION, on_notifier, on_return, struct hfk_traced_invalidation),
};

/* clang-format on */

struct hfk_event_producer hfk_event_invalidation = {
	.set.log_name = "hfk_invalidation",
	HFK_PROBES(probes),
	.set.prepare = prepare,
	.set.release = release,
};
