// SPDX-License-Identifier: GPL-2.0
/* Times the ways in which drivers reach user memory. Faults inside get records of their own. */
#include "core/watch.h"
#include "mm/pin.h"
#include "sources/mapping_name.h"
#include "sources/timed.h"

static void emit_service(const struct hfk_timed *call, struct task_struct *owner)
{
	struct hfk_record_service record = {
		.owner.header = HFK_HEADER(HFK_RECORD_SERVICE, record),
		.mapping = call->record.paging.mapping,
	};

	hfk_emit_about(call->sessions, &record.owner, owner);
}

/* Returns what an entry handler does: 0 to time the call. */
static noinline int begin_call(struct hfk_timed *call, struct pt_regs *regs,
			       const struct hfk_pin *pin)
{
	bool took_lock = hfk_pin_trylock(pin, regs), wanted;
	struct vm_area_struct *vma;
	struct task_struct *owner;
	unsigned long irq_flags;

	local_irq_save(irq_flags);
	wanted = hfk_timed_begin(call, HFK_SOURCE_PINNING, HFK_CAUSE_PINNING, pin->mm);
	if (wanted) {
		owner = hfk_owner_of(pin->mm);
		vma = pin->has_mmap_lock || took_lock ? vma_lookup(pin->mm, pin->address) : NULL;
		call->record.paging.address = pin->address & PAGE_MASK;
		call->record.paging.length = pin->length;
		call->record.paging.via = pin->via;
		if (vma)
			call->record.paging.mapping =
				hfk_mapping_name(call->sessions, vma, owner->tgid);
		if (hfk_in_worker())
			emit_service(call, owner);
		call->begin = hfk_now();
	}
	local_irq_restore(irq_flags);
	if (took_lock)
		mmap_read_unlock(pin->mm);
	return !wanted;
}

/* An unwatched process that pins its own memory ends here, before its mmap lock is touched. */
static __always_inline int begin(struct kretprobe_instance *instance, struct pt_regs *regs,
				 struct hfk_pin pin)
{
	if (!pin.mm || !in_task() ||
	    (pin.mm == current->mm && !hfk_in_worker() && !hfk_watchers(current)))
		return 1;
	return begin_call(hfk_timed_of(instance), regs, &pin);
}

HFK_DEFINE_PIN_HANDLERS()

static __maybe_unused int on_hmm_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	hfk_timed_of(instance)->record.failures = (int)regs_return_value(regs) == -EBUSY;
	return hfk_timed_return(instance, regs);
}

#define GUP_PROBE(function, ...) \
	HFK_TIMED(#function, on_##function, hfk_timed_return, struct hfk_timed),
#define HMM_PROBE(function, entry) HFK_TIMED(function, entry, on_hmm_return, struct hfk_timed),

/* clang-format off */
static struct hfk_probe probes[] = {
	HFK_FOR_EACH_GUP_FUNCTION(GUP_PROBE)
	HFK_HMM_PROBES(HMM_PROBE)
};

/* clang-format on */

struct hfk_source hfk_source_pinning = {
	HFK_PROBES(probes),
	.needs = BIT(HFK_SOURCE_PAGING),
};
