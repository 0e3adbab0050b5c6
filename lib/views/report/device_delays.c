// SPDX-License-Identifier: LGPL-2.1
#include <stdlib.h>
#include <string.h>

#include "views/report/device_delays.h"

#define MAX_OPERATORS 65536

static void free_delay(struct hfk_explained_delay *item)
{
	hfk_put(item->delay.task);
	hfk_put(item->delay.range);
	hfk_put(item->delay.next_range);
	hfk_put(item->delay.call);
	hfk_gap_drop(&item->reasons);
	free(item);
}

int hfk_device_delays_add(struct hfk_device_delays *delays, const struct hfk_device_delay *delay,
			  const struct hfk_gap *reasons)
{
	struct hfk_delay_list *list = delay->is_copy ? &delays->slow_copies : &delays->idle_gaps;
	struct hfk_explained_delay *item;
	size_t place;

	list->total++;
	list->ns += hfk_delay_ns(delay);
	for (place = 0; place < reasons->count; place++)
		list->kind_ns[reasons->parts[place].kind] += reasons->parts[place].ns;
	if (list->count == HFK_MAX_LISTED_DELAYS) {
		if (hfk_delay_ns(delay) <= hfk_delay_ns(&list->items[list->count - 1]->delay))
			return 0;
		free_delay(list->items[--list->count]);
	}
	item = hfk_zalloc(sizeof(*item));
	if (!item)
		return -1;
	*item = (struct hfk_explained_delay){ *delay, *reasons };
	hfk_get(delay->task);
	hfk_get(delay->range);
	hfk_get(delay->next_range);
	hfk_get(delay->call);
	hfk_gap_hold(reasons);
	for (place = list->count++;
	     place && hfk_delay_ns(&list->items[place - 1]->delay) < hfk_delay_ns(delay); place--)
		list->items[place] = list->items[place - 1];
	list->items[place] = item;
	return 0;
}

static int add_to_operator(struct hfk_map *operators, const struct hfk_event *event,
			   const char *name, struct hfk_note *range)
{
	const struct hfk_paging *paging = &event->paging;
	u64 key = hfk_hash_string(
		hfk_hash_string(hfk_hash_number(paging->cause, event->task->host_pid), name),
		paging->mapping->name);
	struct hfk_operator_paging *sum;

	if (operators->count == MAX_OPERATORS && !hfk_map_get(operators, key))
		return 0;
	sum = hfk_map_get_or_add(operators, key, sizeof(*sum) + strlen(name) + 1);
	if (!sum)
		return -1;
	if (!sum->task) {
		sum->task = hfk_get(event->task);
		sum->mapping = hfk_get(paging->mapping);
		sum->cause = paging->cause;
		memcpy(sum->name, name, strlen(name));
	}
	sum->ns += paging->ns;
	sum->faults += paging->faults;
	if (paging->ns >= sum->longest_ns) {
		hfk_put(sum->range);
		sum->range = hfk_get(range);
		sum->longest_ns = paging->ns;
	}
	return 0;
}

int hfk_device_delays_add_paging(struct hfk_device_delays *delays,
				 const struct hfk_operators *operators,
				 const struct hfk_event *event)
{
	struct hfk_note *range;
	const char *name;
	int result = hfk_operators_label(operators, event->task, event->paging.begin,
					 event->paging.end, &range, &name);

	if (range)
		result = add_to_operator(&delays->operators, event, name, range);
	hfk_put(range);
	return result;
}

static int compare_operators(const void *first, const void *second)
{
	const struct hfk_operator_paging *a = *(void *const *)first, *b = *(void *const *)second;

	return descending(a->ns, b->ns) ?: strcmp(a->name, b->name);
}

int hfk_device_delays_rank(struct hfk_device_delays *delays)
{
	delays->ranked = hfk_map_sorted(&delays->operators, compare_operators);
	return delays->ranked ? 0 : -1;
}

static void free_operator(void *own)
{
	struct hfk_operator_paging *sum = own;

	hfk_put(sum->task);
	hfk_put(sum->mapping);
	hfk_put(sum->range);
	free(sum);
}

void hfk_device_delays_release(struct hfk_device_delays *delays)
{
	while (delays->idle_gaps.count)
		free_delay(delays->idle_gaps.items[--delays->idle_gaps.count]);
	while (delays->slow_copies.count)
		free_delay(delays->slow_copies.items[--delays->slow_copies.count]);
	hfk_map_clear(&delays->operators, free_operator);
	free(delays->ranked);
}
