// SPDX-License-Identifier: GPL-2.0
/* What watched programs say of themselves: their ranges, and their calls. The reader parses it. */
#include <linux/uaccess.h>

#include "core/emit.h"
#include "core/source.h"
#include "core/watch.h"
#include "probe/user_memory.h"
#include "sources/calls/libraries.h"
#include "sources/calls/memory.h"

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
		hfk_emit_in_syscall(sessions, &record.header);
	}
	local_irq_restore(irq_flags);
	return 0;
}

static void describe_call(struct hfk_record_preloaded *record)
{
	struct hfk_call_message *message = &record->message;
	struct hfk_record_call call = { .flags = message->flags };

	hfk_describe_ends(&call, message->addresses[0], message->addresses[1]);
	message->addresses[0] = call.address;
	message->flags = call.flags;
	record->memory = call.memory;
	record->node_number = call.node_number;
}

static void emit_message(struct hfk_record_preloaded *record)
{
	unsigned long irq_flags;
	unsigned int sessions;

	local_irq_save(irq_flags);
	sessions = hfk_listeners(HFK_SOURCE_RANGES) & hfk_watchers(current);
	if (sessions)
		hfk_emit_in_syscall(sessions, &record->header);
	local_irq_restore(irq_flags);
}

static void on_return_message(struct pt_regs *regs)
{
	struct hfk_record_preloaded record = {
		.header = HFK_HEADER(HFK_RECORD_PRELOADED, record),
		.message = { .type = HFK_RECORD_RETURN,
			     .serial = regs_get_kernel_argument(regs, 1),
			     .flags = regs_get_kernel_argument(regs, 2),
			     .addresses[0] = regs_get_kernel_argument(regs, 3) },
	};

	emit_message(&record);
}

static void on_call_message(unsigned long message, size_t size)
{
	struct hfk_record_preloaded record = { .header = HFK_HEADER(HFK_RECORD_PRELOADED, record) };

	/* The caller has named this memory, so it may be read as by any system call. */
	if (!current->mm || !hfk_watchers(current) || size < sizeof(record.message) ||
	    copy_from_user_nofault(&record.message, (const void __user *)message,
				   sizeof(record.message)))
		return;
	if (record.message.type == HFK_RECORD_LIBRARY) {
		hfk_libraries_adopt(current, hfk_watchers(current));
		return;
	}
	if (record.message.type == HFK_RECORD_CALL)
		describe_call(&record);
	emit_message(&record);
}

static int on_prctl(struct kprobe *probe, struct pt_regs *regs)
{
	int option = (int)regs_get_kernel_argument(regs, 0);

	if (option == HFK_PRCTL_CALL)
		on_call_message(regs_get_kernel_argument(regs, 1),
				regs_get_kernel_argument(regs, 2));
	else if (option == HFK_PRCTL_RETURN)
		on_return_message(regs);
	return option == HFK_PRCTL_RANGE ? on_text(probe, regs) : 0;
}

static struct hfk_probe probes[] = {
	{ .kind = HFK_PROBE_ENTRY, .name = "tracing_mark_write", .on_entry = on_text },
	/* Every prctl() passes through this, with security modules or without. */
	{ .kind = HFK_PROBE_ENTRY, .name = "cap_task_prctl", .on_entry = on_prctl },
};

struct hfk_source hfk_source_ranges = {
	HFK_PROBES(probes),
};
