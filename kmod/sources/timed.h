/* SPDX-License-Identifier: GPL-2.0 */
/* What the sources of paging share. Call all but hfk_timed_end() with interrupts off. */
#ifndef HFK_SOURCES_TIMED_H
#define HFK_SOURCES_TIMED_H

#include "compat/compat.h"
#include "core/emit.h"
#include "core/source.h"
#include "mm/owner.h"
#include "sources/stacks.h"

/* A call other than a fault, from its entry to its return. */
struct hfk_timed {
	struct hfk_record_long_paging record;
	u64 begin;
	unsigned long switches;
	u8 sessions;
	u8 source;
};

/* False if no session wants the call. If @mm is not NULL, its owner's watchers get the call too. */
bool hfk_timed_begin(struct hfk_timed *call, enum hfk_source_id source, enum hfk_cause cause,
		     struct mm_struct *mm);
void hfk_timed_end(struct hfk_timed *call);
/* A return handler for a probe whose data is a struct hfk_timed. */
int hfk_timed_return(struct kretprobe_instance *instance, struct pt_regs *regs);
void hfk_add_stack(unsigned int sessions, struct hfk_record_long_paging *record, u64 begin);

static inline struct hfk_timed *hfk_timed_of(struct kretprobe_instance *instance)
{
	return (struct hfk_timed *)instance->data;
}

static inline bool hfk_timed_slept(const struct hfk_timed *call)
{
	return current->nvcsw != call->switches;
}

static inline void hfk_end_paging(unsigned int sessions, struct hfk_record_long_paging *record,
				  u64 begin)
{
	unsigned int with_stacks = sessions & hfk_listeners(HFK_SOURCE_STACKS);

	/* The stack's own record is stamped first, since a ring is in time order. */
	if (unlikely(with_stacks))
		hfk_add_stack(with_stacks, record, begin);
	record->paging.header.time = max(hfk_now(), begin);
	record->paging.span = record->paging.header.time - begin;
	hfk_emit_paging(sessions, record);
}

#endif
