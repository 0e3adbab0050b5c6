/* SPDX-License-Identifier: LGPL-2.1 */
/* The longest gaps of a capture, and the sums of all its gaps. */
#ifndef HFK_VIEWS_REPORT_GAP_LIST_H
#define HFK_VIEWS_REPORT_GAP_LIST_H

#include "verdict/gaps.h"

#define HFK_MAX_LISTED_GAPS 50

/* Ready for use when zeroed. Holds references to what it points to. */
struct hfk_gap_list {
	struct hfk_gap *items[HFK_MAX_LISTED_GAPS]; /* the longest first */
	size_t count;
	/* Where the gaps of several threads overlap, the time counts once. */
	u64 kind_ns[HFK_KINDS];
	u64 summed_until;
	/* By kind: the thread that has most of its time, if one has, and by how much it leads. */
	struct hfk_gap_part leaders[HFK_KINDS];
};

int hfk_gap_list_add(struct hfk_gap_list *list, const struct hfk_gap *gap);
/* The largest part of that kind in the listed gaps, or NULL. */
const struct hfk_gap_part *hfk_largest_part(const struct hfk_gap_list *list, enum hfk_kind kind);
void hfk_gap_list_release(struct hfk_gap_list *list);

#endif
