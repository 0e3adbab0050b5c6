// SPDX-License-Identifier: GPL-2.0
/* hfk_pin: each call of the GUP and HMM functions that the source "pinning" times. */
#include <linux/hmm.h>
#include <linux/mmu_notifier.h>

#include "mm/mapping.h"
#include "tracepoints/hfk_trace.h"

/* Returns what an entry handler does: 0 to time the call. */
static int begin(struct kretprobe_instance *instance, struct pt_regs *regs, enum hfk_via via,
		 struct mm_struct *mm, unsigned long address, unsigned long length, bool has_lock)
{
	struct hfk_traced_pin *call = (struct hfk_traced_pin *)instance->data;
	struct vm_area_struct *vma;
	unsigned long irq_flags;
	bool took_lock;

	if (!mm || !in_task())
		return 1;
	/* Without the mmap lock, only the buffer's name is lost. */
	took_lock = !has_lock && !hfk_interrupts_were_off(regs) && mmap_read_trylock(mm);
	local_irq_save(irq_flags);
	vma = has_lock || took_lock ? vma_lookup(mm, address) : NULL;
	if (vma)
		hfk_mapping_describe(&call->mapping.record, HFK_EVENT_NAME_SIZE, vma, 0);
	else
		memset(&call->mapping, 0, sizeof(call->mapping));
	call->address = address;
	call->length = length;
	call->via = via;
	hfk_span_begin(&call->span, mm);
	local_irq_restore(irq_flags);
	if (took_lock)
		mmap_read_unlock(mm);
	return 0;
}

static int on_gup(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	/* The count is an int in one of these, whose register's upper half is undefined. */
	unsigned long pages = (u32)regs_get_kernel_argument(regs, 1);

	return begin(instance, regs, HFK_VIA_PIN, current->mm, regs_get_kernel_argument(regs, 0),
		     pages << PAGE_SHIFT, false);
}

static int on_remote_gup(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return begin(instance, regs, HFK_VIA_PIN,
		     (struct mm_struct *)regs_get_kernel_argument(regs, 0),
		     regs_get_kernel_argument(regs, 1),
		     regs_get_kernel_argument(regs, 2) << PAGE_SHIFT, false);
}

#ifdef CONFIG_HMM_MIRROR
static int begin_hmm(struct kretprobe_instance *instance, struct pt_regs *regs, bool has_lock)
{
	const struct hmm_range *range = (struct hmm_range *)regs_get_kernel_argument(regs, 0);

	return begin(instance, regs, HFK_VIA_HMM, range->notifier->mm, range->start,
		     range->end - range->start, has_lock);
}

static int on_hmm(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return begin_hmm(instance, regs, true);
}

static __maybe_unused int on_unlocked_hmm(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return begin_hmm(instance, regs, false);
}
#endif

static int on_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct hfk_traced_pin *call = (struct hfk_traced_pin *)instance->data;
	unsigned long irq_flags;

	local_irq_save(irq_flags);
	hfk_span_end(&call->span, &hfk_event_pin);
	trace_hfk_pin(call, regs_return_value(regs));
	local_irq_restore(irq_flags);
	return 0;
}

#define PROBE(function, entry) HFK_TIMED(function, entry, on_return, struct hfk_traced_pin)

static struct hfk_probe probes[] = {
	PROBE(pin_user_pages_fast, on_gup),
	PROBE(pin_user_pages, on_gup),
	PROBE(get_user_pages, on_gup),
	PROBE(pin_user_pages_remote, on_remote_gup),
#ifdef CONFIG_HMM_MIRROR
	PROBE(hmm_range_fault, on_hmm),
#ifdef HFK_HAVE_HMM_UNLOCKED
	PROBE(hmm_range_fault_unlocked_timeout, on_unlocked_hmm),
#endif
#endif
};

struct hfk_trace_event hfk_event_pin = {
	.name = "hfk_pin",
	.probes = probes,
	.probe_count = ARRAY_SIZE(probes),
};
