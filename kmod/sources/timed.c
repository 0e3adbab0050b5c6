// SPDX-License-Identifier: GPL-2.0
/* Turns a timed call into a paging record, with a stack if a session wants one. */
#include "compat/syscall.h"
#include "core/watch.h"
#include "sources/timed.h"

bool hfk_timed_begin(struct hfk_timed *call, enum hfk_source_id source, enum hfk_cause cause,
		     struct mm_struct *mm)
{
	unsigned int sessions = hfk_watchers(current) | (mm ? hfk_watchers(hfk_owner_of(mm)) : 0);

	sessions &= hfk_listeners(source);
	if (!sessions || !in_task())
		return false;
	*call = (struct hfk_timed){
		.record.paging.header = HFK_HEADER(HFK_RECORD_PAGING, call->record),
		.record.paging.ioctl = hfk_current_ioctl(),
		.record.paging.cause = cause,
		.record.calls = 1,
		.begin = hfk_now(),
		.switches = current->nvcsw,
		.sessions = sessions,
		.source = source,
	};
	return true;
}

void hfk_timed_end(struct hfk_timed *call)
{
	unsigned long irq_flags;
	unsigned int sessions;

	local_irq_save(irq_flags);
	sessions = call->sessions & hfk_listeners(call->source);
	if (sessions)
		hfk_end_paging(sessions, &call->record, call->begin);
	local_irq_restore(irq_flags);
}

int hfk_timed_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	hfk_timed_end(hfk_timed_of(instance));
	return 0;
}

void hfk_add_stack(unsigned int sessions, struct hfk_record_long_paging *record, u64 begin)
{
	/* Why the kernel came to do these is not plain from the program's own stack. */
	const unsigned int with_kernel = BIT(HFK_CAUSE_RECLAIM) | BIT(HFK_CAUSE_COMPACTION) |
					 BIT(HFK_CAUSE_MEMORY_LIMIT) | BIT(HFK_CAUSE_INVALIDATION);
	struct hfk_record_paging *paging = &record->paging;
	u64 key = hfk_key_add(paging->mapping, paging->cause << 8 | paging->detail);

	record->stack =
		hfk_stack_name(sessions, key, with_kernel & BIT(paging->cause), hfk_now() - begin);
	paging->header.size = sizeof(*record);
}

struct hfk_source hfk_source_stacks = {
	.needs = BIT(HFK_SOURCE_PAGING),
	.set.prepare = hfk_stacks_prepare,
	.set.release = hfk_stacks_release,
};
