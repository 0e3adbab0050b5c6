// SPDX-License-Identifier: GPL-2.0
/* hfk_fault: each call of handle_mm_fault(). */
#include "mm/mapping.h"
#include "tracepoints/hfk_trace.h"

static struct hfk_retries retries;

static int on_call(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct vm_area_struct *vma = hfk_fault_vma(regs);
	struct hfk_traced_fault *call = (struct hfk_traced_fault *)instance->data;
	unsigned long address = hfk_argument(regs, HFK_FAULT_ADDRESS_ARG), irq_flags;
	unsigned int flags = hfk_argument(regs, HFK_FAULT_FLAGS_ARG);

	local_irq_save(irq_flags);
	hfk_fault_enter(&call->fault, vma, address, flags,
			hfk_fault_via(vma->vm_mm, flags, hfk_argument(regs, HFK_FAULT_REGS_ARG)));
	hfk_mapping_describe(&call->mapping.record, HFK_KEPT_NAME_SIZE, vma, 0);
	hfk_traced_begin(&call->timing, vma->vm_mm);
	local_irq_restore(irq_flags);
	return hfk_fault_finds_its_page(&call->fault);
}

static int on_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct hfk_traced_fault *call = (struct hfk_traced_fault *)instance->data;
	vm_fault_t result = (__force vm_fault_t)regs_return_value(regs);
	unsigned long irq_flags;

	local_irq_save(irq_flags);
	hfk_traced_end(&call->timing, &hfk_event_fault);
	hfk_fault_return(&call->fault, result, call->timing.ns);
	call->again = hfk_fault_track_retry(&call->fault, result, &retries) ||
		      call->fault.flags & FAULT_FLAG_TRIED;
	trace_hfk_fault(call, result);
	local_irq_restore(irq_flags);
	return 0;
}

static struct hfk_probe probes[] = {
	HFK_FAULT_PROBE(on_call, on_return, struct hfk_traced_fault),
};

struct hfk_event_producer hfk_event_fault = {
	.set.log_name = "hfk_fault",
	HFK_PROBES(probes),
};
