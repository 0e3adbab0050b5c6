// SPDX-License-Identifier: GPL-2.0
/* Times the ways in which drivers reach user memory. The faults inside are recorded by themselves. */
#include <linux/hmm.h>
#include <linux/mmu_notifier.h>

#include "core/watch.h"
#include "mm/mapping.h"
#include "sources/timed.h"

static void emit_service(const struct hfk_timed *call, struct task_struct *owner)
{
	struct hfk_record_service record = {
		.owner.header = HFK_HEADER(HFK_RECORD_SERVICE, record),
		.mapping = call->record.paging.mapping,
	};

	hfk_emit_about(call->sessions, &record.owner, owner);
}

/* Call with the mmap lock if @locked. Returns what an entry handler does: 0 to time the call. */
static int begin(struct hfk_timed *call, struct mm_struct *mm, unsigned long address,
		 unsigned long length, bool locked)
{
	struct vm_area_struct *vma;
	struct task_struct *owner;
	unsigned long irq_flags;
	bool wanted;

	local_irq_save(irq_flags);
	wanted = hfk_timed_begin(call, HFK_SOURCE_PINNING, HFK_CAUSE_PINNING, mm);
	if (wanted) {
		owner = hfk_owner_of(mm);
		vma = locked ? vma_lookup(mm, address) : NULL;
		call->record.paging.address = address & PAGE_MASK;
		call->record.paging.length = length;
		if (vma)
			call->record.paging.mapping =
				hfk_mapping_name(call->sessions, vma, owner->tgid);
		if (hfk_in_worker())
			emit_service(call, owner);
		call->begin = hfk_now();
	}
	local_irq_restore(irq_flags);
	return !wanted;
}

static int begin_unlocked(struct kretprobe_instance *instance, struct pt_regs *regs,
			  struct mm_struct *mm, unsigned long address, unsigned long pages)
{
	struct hfk_timed *call = hfk_timed_of(instance);
	bool locked;
	int skip;

	if (!mm || !in_task() || (mm == current->mm && !hfk_in_worker() && !hfk_watchers(current)))
		return 1;
	/* The caller may or may not hold it. Without it, only the buffer's name is lost. */
	locked = !hfk_interrupts_were_off(regs) && mmap_read_trylock(mm);
	skip = begin(call, mm, address, pages << PAGE_SHIFT, locked);
	if (locked)
		mmap_read_unlock(mm);
	call->record.paging.via = HFK_VIA_PIN;
	return skip;
}

static int on_gup(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	/* The count is an int in one of these, whose register's upper half is undefined. */
	return begin_unlocked(instance, regs, current->mm, regs_get_kernel_argument(regs, 0),
			      (u32)regs_get_kernel_argument(regs, 1));
}

static int on_remote_gup(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return begin_unlocked(instance, regs, (struct mm_struct *)regs_get_kernel_argument(regs, 0),
			      regs_get_kernel_argument(regs, 1), regs_get_kernel_argument(regs, 2));
}

#ifdef CONFIG_HMM_MIRROR
static int on_hmm(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct hmm_range *range = (struct hmm_range *)regs_get_kernel_argument(regs, 0);
	struct hfk_timed *call = hfk_timed_of(instance);
	int skip = begin(call, range->notifier->mm, range->start, range->end - range->start, true);

	call->record.paging.via = HFK_VIA_HMM;
	return skip;
}

/* It takes the mmap lock itself, and retries by itself. */
static __maybe_unused int on_unlocked_hmm(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct hmm_range *range = (struct hmm_range *)regs_get_kernel_argument(regs, 0);
	int skip = begin_unlocked(instance, regs, range->notifier->mm, range->start,
				  PFN_UP(range->end - range->start));

	hfk_timed_of(instance)->record.paging.via = HFK_VIA_HMM;
	return skip;
}

static int on_hmm_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	hfk_timed_of(instance)->record.failures = (int)regs_return_value(regs) == -EBUSY;
	return hfk_timed_return(instance, regs);
}
#endif

/* Not get_user_pages_fast() or _remote(): futexes, ptrace and KVM use those, and no GPU waits. */
static struct hfk_probe probes[] = {
	HFK_TIMED(pin_user_pages_fast, on_gup, hfk_timed_return, struct hfk_timed),
	HFK_TIMED(pin_user_pages, on_gup, hfk_timed_return, struct hfk_timed),
	HFK_TIMED(get_user_pages, on_gup, hfk_timed_return, struct hfk_timed),
	HFK_TIMED(pin_user_pages_remote, on_remote_gup, hfk_timed_return, struct hfk_timed),
#ifdef CONFIG_HMM_MIRROR
	HFK_TIMED(hmm_range_fault, on_hmm, on_hmm_return, struct hfk_timed),
#ifdef HFK_HAVE_HMM_UNLOCKED
	HFK_TIMED(hmm_range_fault_unlocked_timeout, on_unlocked_hmm, on_hmm_return,
		  struct hfk_timed),
#endif
#endif
};

struct hfk_source hfk_source_pinning = {
	.name = "pinning",
	.probes = probes,
	.probe_count = ARRAY_SIZE(probes),
	.needs = BIT(HFK_SOURCE_PAGING),
};
