// SPDX-License-Identifier: GPL-2.0
/* The text with which watched programs mark their ranges. The reader parses it. */
#include "core/emit.h"
#include "core/source.h"
#include "core/watch.h"
#include "sources/stacks.h"

/* Both probed functions get the text and its length as their second and third arguments. */
static int on_text(struct kprobe *probe, struct pt_regs *regs)
{
	struct hfk_record_range record = { .header = HFK_HEADER(HFK_RECORD_RANGE, record) };
	size_t length = min_t(size_t, regs_get_kernel_argument(regs, 2), sizeof(record.text));
	unsigned long irq_flags;
	unsigned int sessions;

	if (!length || !current->mm)
		return 0;
	local_irq_save(irq_flags);
	sessions = hfk_listeners(HFK_SOURCE_RANGES) & hfk_watchers(current);
	if (sessions) {
		if (hfk_copy_resident(record.text, regs_get_kernel_argument(regs, 1), length) <
		    length)
			length = 0;
		record.header.size = sizeof(record.header) + ALIGN(length, HFK_RECORD_ALIGN);
		hfk_emit(sessions, &record.header);
	}
	local_irq_restore(irq_flags);
	return 0;
}

static int on_prctl(struct kprobe *probe, struct pt_regs *regs)
{
	return (int)regs_get_kernel_argument(regs, 0) == HFK_PRCTL_RANGE ? on_text(probe, regs) : 0;
}

static struct hfk_probe probes[] = {
	{ .kind = HFK_PROBE_ENTRY, .name = "tracing_mark_write", .on_entry = on_text },
	/* Every prctl() passes through this, with security modules or without. */
	{ .kind = HFK_PROBE_ENTRY, .name = "cap_task_prctl", .on_entry = on_prctl },
};

struct hfk_source hfk_source_ranges = {
	HFK_PROBES(probes),
};
