/* SPDX-License-Identifier: GPL-2.0 */
/* The probe on handle_mm_fault(), and the meaning of its arguments and result. */
#ifndef HFK_MM_FAULT_H
#define HFK_MM_FAULT_H

#include "compat/compat.h"
#include "mm/cause.h"
#include "probe/attach.h"
#include "probe/helpers.h"
#include "shared/mm_functions.h"
#include "uapi/hfk_records.h"

#define HFK_FAULT_PROBE(entry, exit, state, ...)                                                 \
	{                                                                                        \
		.kind = HFK_PROBE_TIMED, .name = HFK_FAULT_FUNCTION, .on_call = (entry),         \
		.on_return = (exit), .call_size = sizeof(state), .many_slots = true, __VA_ARGS__ \
	}

static __always_inline struct vm_area_struct *hfk_fault_vma(struct pt_regs *regs)
{
	return (struct vm_area_struct *)hfk_argument(regs, HFK_FAULT_VMA_ARG);
}

/*
 * Only a fault by the CPU comes with registers. HMM flags every fault as remote, and allows no
 * retry. Remote GUP can look the same, but is rare on the caller's own memory or from a worker.
 */
static inline enum hfk_via hfk_fault_via(const struct mm_struct *mm, unsigned int flags,
					 bool has_regs)
{
	if (has_regs)
		return HFK_VIA_CPU;
	if (flags & FAULT_FLAG_REMOTE && !(flags & (FAULT_FLAG_ALLOW_RETRY | FAULT_FLAG_UNSHARE)) &&
	    (mm == current->mm || hfk_in_worker()))
		return HFK_VIA_HMM;
	return HFK_VIA_PIN;
}

/* As getrusage() counts: the call that asks for a retry holds the wait, but the retry counts. */
static __always_inline bool hfk_fault_counts(vm_fault_t result)
{
	return !(result & (VM_FAULT_RETRY | VM_FAULT_ERROR));
}

static __always_inline bool hfk_fault_is_major(const struct hfk_fault *fault, vm_fault_t result)
{
	return hfk_fault_counts(result) &&
	       (result & VM_FAULT_MAJOR || fault->flags & FAULT_FLAG_TRIED);
}

#endif
