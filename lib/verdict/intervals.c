// SPDX-License-Identifier: LGPL-2.1
/* Keeps a thread's intervals, and sums the old ones when they grow too many. */
#include <stdlib.h>
#include <string.h>

#include "verdict/intervals.h"

/* So many neighbours are summed together. Past the first few sums, they lose their names. */
#define NEIGHBOURS 32
#define NAMED_SUMS 6

int hfk_intervals_append(struct hfk_intervals *intervals, const struct hfk_interval *interval)
{
	if (intervals->count == intervals->capacity &&
	    hfk_grow(&intervals->items, &intervals->capacity, intervals->count, sizeof(*interval)))
		return -1;
	hfk_get(interval->name);
	intervals->items[intervals->count++] = *interval;
	return 0;
}

size_t hfk_intervals_after(const struct hfk_intervals *intervals, u64 time)
{
	size_t first = intervals->count;

	while (first && intervals->items[first - 1].end > time)
		first--;
	return first;
}

void hfk_intervals_cut(struct hfk_intervals *intervals, u64 time)
{
	size_t kept = hfk_intervals_after(intervals, time), i;

	for (i = kept; i < intervals->count; i++) {
		struct hfk_interval interval = intervals->items[i];

		if (interval.begin >= time) {
			hfk_put(interval.name);
			continue;
		}
		interval.ns = hfk_interval_share(&interval, interval.ns, 0, time);
		interval.gained = hfk_interval_share(&interval, interval.gained, 0, time);
		interval.end = time;
		intervals->items[kept++] = interval;
	}
	intervals->count = kept;
}

static bool same_sum(const struct hfk_interval *a, const struct hfk_interval *b)
{
	if (a->kind != b->kind || a->cause != b->cause || a->slot != b->slot ||
	    a->waker != b->waker)
		return false;
	if (a->name == b->name || !a->name || !b->name)
		return a->name == b->name;
	return a->kind == HFK_KIND_PAGING ? !strcmp(a->mapping->name, b->mapping->name) :
					    a->by->host_tid == b->by->host_tid;
}

/* Adds @interval, and its reference, to the @count sums at @sums. Returns their new count. */
static size_t add_to_sums(struct hfk_interval *sums, size_t count, struct hfk_interval interval)
{
	size_t i = 0;

	while (i < count && !same_sum(&sums[i], &interval))
		i++;
	if (i == count && count >= NAMED_SUMS) {
		hfk_put(interval.name);
		interval = (struct hfk_interval){ .ns = interval.ns,
						  .gained = interval.gained,
						  .kind = interval.kind,
						  .cause = HFK_CAUSE_UNKNOWN };
		for (i = 0; i < count && !same_sum(&sums[i], &interval);)
			i++;
	}
	if (i == count) {
		sums[count] = interval;
		return count + 1;
	}
	sums[i].ns += interval.ns;
	sums[i].gained += interval.gained;
	hfk_put(interval.name);
	return count;
}

void hfk_intervals_fold(struct hfk_intervals *intervals, u64 border)
{
	struct hfk_interval *items = intervals->items;
	size_t old = intervals->count / 2, done = 0, next = 0;

	while (next < old) {
		size_t last = min_u64(next + NEIGHBOURS, old), sums = 0;
		u64 begin = items[next].begin, end;

		do {
			end = items[next].end;
			sums = add_to_sums(items + done, sums, items[next++]);
		} while (next < last && (begin >= border || items[next].begin < border));
		for (; sums; sums--, done++) {
			items[done].begin = begin;
			items[done].end = end;
		}
	}
	memmove(items + done, items + old, (intervals->count - old) * sizeof(*items));
	intervals->count -= old - done;
}

void hfk_intervals_release(struct hfk_intervals *intervals)
{
	while (intervals->count)
		hfk_put(intervals->items[--intervals->count].name);
	free(intervals->items);
}
