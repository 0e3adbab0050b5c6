// SPDX-License-Identifier: LGPL-2.1
/* Keeps the longest gaps in order, and sums every gap's parts by kind. */
#include <stdlib.h>

#include "views/report/gap_list.h"

/* Different threads cancel each other out, so one that has most of the time is the one left. */
static void vote(struct hfk_gap_part *leader, struct hfk_task *by, u64 ns)
{
	if (leader->by == by || (by && leader->by && by->host_tid == leader->by->host_tid)) {
		leader->ns += ns;
	} else if (ns <= leader->ns) {
		leader->ns -= ns;
	} else {
		hfk_put(leader->by);
		leader->by = hfk_get(by);
		leader->ns = ns - leader->ns;
	}
}

static void add_to_sums(struct hfk_gap_list *list, const struct hfk_gap *gap)
{
	u64 new_ns = sub_sat(gap->end, max_u64(gap->begin, list->summed_until));
	size_t i;

	for (i = 0; i < gap->count; i++) {
		const struct hfk_gap_part *part = &gap->parts[i];
		u64 ns = mul_div(part->ns, new_ns, hfk_gap_ns(gap));

		list->kind_ns[part->kind] += ns;
		vote(&list->leaders[part->kind], part->by, ns);
	}
	list->summed_until = max_u64(list->summed_until, gap->end);
}

int hfk_gap_list_add(struct hfk_gap_list *list, const struct hfk_gap *gap)
{
	size_t place = list->count;
	struct hfk_gap *copy;

	add_to_sums(list, gap);
	if (place < HFK_MAX_LISTED_GAPS) {
		copy = hfk_zalloc(sizeof(*copy));
		if (!copy)
			return -1;
		list->count++;
	} else {
		copy = list->items[--place];
		if (hfk_gap_ns(gap) <= hfk_gap_ns(copy))
			return 0;
		hfk_gap_drop(copy);
	}
	*copy = *gap;
	hfk_gap_hold(copy);
	for (; place && hfk_gap_ns(list->items[place - 1]) < hfk_gap_ns(copy); place--)
		list->items[place] = list->items[place - 1];
	list->items[place] = copy;
	return 0;
}

const struct hfk_gap_part *hfk_largest_part(const struct hfk_gap_list *list, enum hfk_kind kind)
{
	const struct hfk_gap_part *largest = NULL, *part;
	size_t i;

	for (i = 0; i < list->count; i++)
		for (part = list->items[i]->parts;
		     part < list->items[i]->parts + list->items[i]->count; part++)
			if (part->kind == kind && (!largest || part->ns > largest->ns))
				largest = part;
	return largest;
}

void hfk_gap_list_release(struct hfk_gap_list *list)
{
	enum hfk_kind kind;

	while (list->count) {
		hfk_gap_drop(list->items[--list->count]);
		free(list->items[list->count]);
	}
	for (kind = 0; kind < HFK_KINDS; kind++)
		hfk_put(list->leaders[kind].by);
}
