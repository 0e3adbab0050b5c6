// SPDX-License-Identifier: LGPL-2.1
/* Keeps a set of invalidated ranges, each with the task that invalidated it. */
#include <stdlib.h>
#include <string.h>

#include "model/device/invalidations.h"

#define MAX_INVALIDATIONS 1024

static u64 overlap(const struct hfk_invalidation *item, u64 start, u64 end)
{
	return sub_sat(min_u64(item->end, end), max_u64(item->start, start));
}

static void erase(struct hfk_invalidations *all, struct hfk_invalidation *item)
{
	hfk_put(item->culprit);
	all->count--;
	memmove(item, item + 1, (all->items + all->count - item) * sizeof(*item));
}

static int append(struct hfk_invalidations *all, struct hfk_invalidation item)
{
	if (all->count < MAX_INVALIDATIONS &&
	    hfk_grow(&all->items, &all->capacity, all->count, sizeof(item)))
		return -1;
	hfk_get(item.culprit);
	if (all->count == MAX_INVALIDATIONS)
		erase(all, all->items);
	all->items[all->count++] = item;
	return 0;
}

int hfk_invalidations_remove(struct hfk_invalidations *all, u64 start, u64 end)
{
	size_t left;

	for (left = all->count; left; left--) {
		struct hfk_invalidation *item = &all->items[left - 1], above = *item;

		if (!overlap(item, start, end))
			continue;
		above.start = end;
		if (item->start < start) {
			item->end = start;
			/* The removed range lay inside this item, so it overlaps no other item. */
			if (above.end > end)
				return append(all, above);
		} else if (above.end > end) {
			*item = above;
		} else {
			erase(all, item);
		}
	}
	return 0;
}

int hfk_invalidations_add(struct hfk_invalidations *all, const struct hfk_invalidation *new)
{
	size_t left;

	if (new->start >= new->end)
		return 0;
	if (hfk_invalidations_remove(all, new->start, new->end))
		return -1;
	/* Reclaim and migration take a page at a time. */
	for (left = all->count; left; left--) {
		struct hfk_invalidation *item = &all->items[left - 1];

		if ((item->end == new->start || item->start == new->end) &&
		    item->reason == new->reason &&
		    item->culprit->host_tid == new->culprit->host_tid) {
			item->start = min_u64(item->start, new->start);
			item->end = max_u64(item->end, new->end);
			return 0;
		}
	}
	return append(all, *new);
}

const struct hfk_invalidation *hfk_invalidations_find(const struct hfk_invalidations *all,
						      u64 start, u64 end)
{
	const struct hfk_invalidation *best = NULL;
	u64 most = 0;
	size_t i;

	for (i = 0; i < all->count; i++) {
		u64 covered = overlap(&all->items[i], start, end);

		if (covered > most) {
			best = &all->items[i];
			most = covered;
		}
	}
	return best;
}

void hfk_invalidations_release(struct hfk_invalidations *all)
{
	while (all->count)
		hfk_put(all->items[--all->count].culprit);
	free(all->items);
	*all = (struct hfk_invalidations){ 0 };
}
