// SPDX-License-Identifier: GPL-2.0
/*
 * Times handle_mm_fault(). The CPU's faults, GUP and HMM all go through it,
 * while the fault tracepoints see only the CPU's, and only their beginning.
 */
#include "compat/compat.h"
#include "compat/syscall.h"
#include "core/emit.h"
#include "core/source.h"
#include "core/watch.h"
#include "mm/fault.h"
#include "sources/calls/calls.h"
#include "sources/mapping_name.h"
#include "sources/paging.h"
#include "sources/timed.h"

struct call {
	struct hfk_fault fault;
	u64 begin;
	u64 mapping;
	u32 ioctl;
	u8 sessions;
};

static struct hfk_retries retries;
/* The thread that is trying the probe, until the probe has seen it. */
static struct task_struct *canary __read_mostly;
static DEFINE_MUTEX(canary_lock);

static noinline int begin_call(struct call *call, struct pt_regs *regs, unsigned int watchers,
			       pid_t owner_tgid)
{
	struct vm_area_struct *vma = hfk_fault_vma(regs);
	unsigned int flags = hfk_argument(regs, HFK_FAULT_FLAGS_ARG), sessions;
	unsigned long irq_flags;
	enum hfk_via via;

	if (hfk_is_uprobe_fault(vma))
		return 1;
	via = hfk_fault_via(vma->vm_mm, flags, hfk_argument(regs, HFK_FAULT_REGS_ARG));
	call->ioctl = flags & FAULT_FLAG_USER ? 0 : hfk_current_ioctl();
	local_irq_save(irq_flags);
	sessions = watchers & hfk_listeners(HFK_SOURCE_PAGING);
	call->sessions = sessions;
	if (likely(sessions)) {
		hfk_fault_enter(&call->fault, vma, hfk_argument(regs, HFK_FAULT_ADDRESS_ARG), flags,
				via);
		call->mapping = hfk_mapping_name(sessions, vma, owner_tgid);
		/* Last, so that naming the mapping is not charged as paging. */
		call->begin = hfk_now();
	}
	local_irq_restore(irq_flags);
	return !sessions || hfk_fault_finds_its_page(&call->fault);
}

/*
 * Most faults are unwatched and end here, so this saves no registers and masks no interrupts.
 * A probe runs with preemption off, which keeps the owner alive.
 */
static __always_inline unsigned int watchers_of(struct pt_regs *regs, pid_t *owner_tgid)
{
	const struct task_struct *owner = hfk_owner_of(hfk_fault_vma(regs)->vm_mm);
	unsigned int watchers = hfk_watchers(owner);

	if (unlikely(current == READ_ONCE(canary))) {
		WRITE_ONCE(canary, NULL);
		return 0;
	}
	*owner_tgid = owner->tgid;
	return likely(owner == current) ? watchers : watchers | hfk_watchers(current);
}

static bool is_watched(struct pt_regs *regs)
{
	pid_t owner_tgid;

	return watchers_of(regs, &owner_tgid);
}

static int on_call(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	pid_t owner_tgid;
	unsigned int watchers = watchers_of(regs, &owner_tgid);

	return watchers ? begin_call((struct call *)instance->data, regs, watchers, owner_tgid) : 1;
}

static __always_inline struct hfk_record_paging describe(const struct call *call, vm_fault_t result,
							 u64 end)
{
	const struct hfk_fault *fault = &call->fault;
	u64 length = BIT_ULL(fault->page_shift);

	return (struct hfk_record_paging){
		.header.size = sizeof(struct hfk_record_paging),
		.header.type = HFK_RECORD_PAGING,
		.header.time = end,
		.mapping = call->mapping,
		.address = round_down(fault->address, length),
		.length = length,
		.span = end - call->begin,
		.ioctl = call->ioctl,
		.faults = hfk_fault_counts(result),
		.major = hfk_fault_is_major(fault, result),
		.cause = fault->cause,
		.via = fault->via,
	};
}

static noinline void emit_call(unsigned int sessions, struct call *call, vm_fault_t result, u64 end)
{
	struct hfk_record_long_paging record;

	hfk_fault_track_retry(&call->fault, result, &retries);
	record = (struct hfk_record_long_paging){ .paging = describe(call, result, end) };
	record.paging.detail = hfk_fault_detail(&call->fault);
	if (sessions & hfk_listeners(HFK_SOURCE_STACKS))
		hfk_end_paging(sessions, &record, call->begin);
	else
		hfk_emit_paging(sessions, &record);
}

/* Most faults have no stack, no read and no retry, and just join the open record. */
static __always_inline void end_call(unsigned int sessions, struct call *call, vm_fault_t result)
{
	struct hfk_record_paging paging;
	struct hfk_cpu *cpu;
	u64 end;

	end = max(hfk_now(), call->begin);
	hfk_fault_return(&call->fault, result, end - call->begin);
	cpu = this_cpu_ptr(&hfk_cpus);
	if (hfk_fault_counts(result) && call->fault.cause != HFK_CAUSE_FILE_READ &&
	    !(sessions & hfk_listeners(HFK_SOURCE_STACKS))) {
		paging = describe(call, result, end);
		if (hfk_merge_paging(cpu, sessions, &paging))
			return;
	}
	emit_call(sessions, call, result, end);
}

static int on_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct call *call = (struct call *)instance->data;
	unsigned long irq_flags;
	unsigned int sessions;

	local_irq_save(irq_flags);
	sessions = call->sessions & hfk_listeners(HFK_SOURCE_PAGING);
	if (likely(sessions))
		end_call(sessions, call, (__force vm_fault_t)regs_return_value(regs));
	local_irq_restore(irq_flags);
	return 0;
}

static struct hfk_probe probes[] = {
	HFK_FAULT_PROBE(on_call, on_return, struct call, .filter = is_watched),
};

/* With ftrace or kprobes switched off, a probe attaches and never fires. */
int hfk_paging_check(void)
{
	unsigned int misses = hfk_probe_misses(probes);
	int err = -EAGAIN;

	if (!current->mm || !mutex_trylock(&canary_lock))
		return err;
	if (mmap_read_trylock(current->mm)) {
		WRITE_ONCE(canary, current);
		if (!fixup_user_fault(current->mm, current_user_stack_pointer(), 0, NULL))
			err = READ_ONCE(canary) ? -EIO : 0;
		WRITE_ONCE(canary, NULL);
		mmap_read_unlock(current->mm);
	}
	mutex_unlock(&canary_lock);
	return err && misses != hfk_probe_misses(probes) ? -EAGAIN : err;
}

struct hfk_source hfk_source_paging = {
	HFK_PROBES(probes),
	/* A context switch must close the open paging record. */
	.needs = BIT(HFK_SOURCE_SLEEPS),
	.set.prepare = hfk_mapping_prepare,
	.set.release = hfk_mapping_release,
};
