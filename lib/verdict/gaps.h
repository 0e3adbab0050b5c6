/* SPDX-License-Identifier: LGPL-2.1 */
/* A gap is the time between two jobs of a thread. Its parts follow the critical path. */
#ifndef HFK_VERDICT_GAPS_H
#define HFK_VERDICT_GAPS_H

#include "verdict/state.h"

#define HFK_SHORTEST_GAP_NS (10 * NS_PER_MS)
/* Further parts lose their names, and are summed by kind. */
#define HFK_NAMED_PARTS 24

struct hfk_gap_part {
	u64 ns;
	/* The thread that had the CPU, the lock or the work; NULL for the gap's own, or unknown. */
	struct hfk_task *by;
	struct hfk_mapping *mapping; /* of paging; may be NULL */
	enum hfk_kind kind;
	u8 cause;
};

/* Borrows its names, unless hfk_gap_hold() was called. */
struct hfk_gap {
	struct hfk_task *task;
	u64 begin;
	u64 end;
	bool inexact; /* events were lost, whose time counts as running */
	size_t count;
	struct hfk_gap_part parts[HFK_NAMED_PARTS + HFK_KINDS]; /* the largest first */
};

const char *hfk_kind_name(enum hfk_kind kind);
void hfk_gap_trace(struct hfk_gap *gap, const struct hfk_model *model,
		   const struct hfk_thread *thread, u64 begin, u64 end);
/* The same for an idle gap or a slow copy. It gets no parts if the capture lacks its thread. */
void hfk_gap_trace_delay(struct hfk_gap *gap, const struct hfk_model *model,
			 const struct hfk_device_delay *delay);
/* Adds to the part of the same kind and names. */
void hfk_gap_add(struct hfk_gap *gap, struct hfk_gap_part part);
void hfk_gap_sort(struct hfk_gap *gap);
void hfk_gap_hold(const struct hfk_gap *gap);
void hfk_gap_drop(const struct hfk_gap *gap);

static inline u64 hfk_gap_ns(const struct hfk_gap *gap)
{
	return gap->end - gap->begin;
}

#endif
