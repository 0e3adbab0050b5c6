// SPDX-License-Identifier: GPL-2.0
/* hfk_pin: each call of the GUP and HMM functions that the source "pinning" times. */
#include "mm/mapping.h"
#include "mm/pin.h"
#include "tracepoints/hfk_trace.h"

/* Returns what an entry handler does: 0 to time the call. */
static int begin(struct kretprobe_instance *instance, struct pt_regs *regs, struct hfk_pin pin)
{
	struct hfk_traced_pin *call = (struct hfk_traced_pin *)instance->data;
	struct vm_area_struct *vma;
	unsigned long irq_flags;
	bool took_lock;

	if (!pin.mm || !in_task())
		return 1;
	took_lock = hfk_pin_trylock(&pin, regs);
	local_irq_save(irq_flags);
	vma = pin.has_mmap_lock || took_lock ? vma_lookup(pin.mm, pin.address) : NULL;
	if (vma)
		hfk_mapping_describe(&call->mapping.record, HFK_KEPT_NAME_SIZE, vma, 0);
	else
		memset(&call->mapping, 0, sizeof(call->mapping));
	call->address = pin.address;
	call->length = pin.length;
	call->via = pin.via;
	hfk_traced_begin(&call->timing, pin.mm);
	local_irq_restore(irq_flags);
	if (took_lock)
		mmap_read_unlock(pin.mm);
	return 0;
}

HFK_DEFINE_PIN_HANDLERS()

static int on_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct hfk_traced_pin *call = (struct hfk_traced_pin *)instance->data;
	unsigned long irq_flags;

	local_irq_save(irq_flags);
	hfk_traced_end(&call->timing, &hfk_event_pin);
	trace_hfk_pin(call, regs_return_value(regs));
	local_irq_restore(irq_flags);
	return 0;
}

#define PROBE(function, entry) HFK_TIMED(function, entry, on_return, struct hfk_traced_pin),
#define GUP_PROBE(function, ...) PROBE(#function, on_##function)

/* clang-format off */
static struct hfk_probe probes[] = {
	HFK_FOR_EACH_GUP_FUNCTION(GUP_PROBE)
	HFK_HMM_PROBES(PROBE)
};

/* clang-format on */

struct hfk_event_producer hfk_event_pin = {
	.set.log_name = "hfk_pin",
	HFK_PROBES(probes),
};
