// SPDX-License-Identifier: LGPL-2.1
#include <stdlib.h>
#include <string.h>

#include "event/operators.h"

#define MOST_KEPT 128
#define NEWEST_KEPT 24
/* Of a deeper label, the inner half and the outer half are kept. */
#define MOST_NAMED 12

struct kept_operator {
	const char *name;
	u64 begin;
	u64 end;
};

struct operator_list {
	struct kept_operator *items; /* in the order of their beginnings */
	size_t count;
	size_t capacity;
};

/* One that ended long ago, for its length, can cover half of no window that ends about now. */
static void forget_old(struct operator_list *list, u64 now)
{
	size_t kept = 0, i;

	for (i = 0; i < list->count; i++) {
		const struct kept_operator *item = &list->items[i];

		if (i + NEWEST_KEPT >= list->count ||
		    (kept < MOST_KEPT - 2 * NEWEST_KEPT &&
		     sub_sat(now, item->end) / 4 <= item->end - item->begin))
			list->items[kept++] = *item;
	}
	list->count = kept;
}

int hfk_operators_add(struct hfk_operators *operators, const struct hfk_task *task,
		      const char *name, u64 begin, u64 end)
{
	struct operator_list *list =
		hfk_map_get_or_add(&operators->threads, task->host_tid, sizeof(*list));

	if (list && list->count == MOST_KEPT)
		forget_old(list, begin);
	if (!list || hfk_grow(&list->items, &list->capacity, list->count, sizeof(*list->items)))
		return -1;
	list->items[list->count++] = (struct kept_operator){ name, begin, end };
	return 0;
}

static bool covers_half(const struct kept_operator *item, u64 begin, u64 end)
{
	return item->begin <= end && item->end > begin &&
	       min_u64(item->end, end) - max_u64(item->begin, begin) >= (end - begin) / 2;
}

int hfk_operators_label(const struct hfk_operators *operators, const struct hfk_task *task,
			u64 begin, u64 end, struct hfk_note **label, const char **innermost)
{
	const struct operator_list *list =
		task ? hfk_map_get(&operators->threads, task->host_tid) : NULL;
	char text[MOST_NAMED * (HFK_MAX_PROFILED_NAME + sizeof(HFK_RANGE_SEPARATOR))], *at = text;
	const char *names[MOST_KEPT];
	size_t count = 0, i;

	*label = NULL;
	for (i = 0; list && i < list->count; i++)
		if (covers_half(&list->items[i], begin, end))
			names[count++] = list->items[i].name;
	if (!count)
		return 0;
	for (i = 0; i < count; i++)
		if (i < MOST_NAMED / 2 || i + MOST_NAMED / 2 >= count)
			at = stpcpy(stpcpy(at, i ? HFK_RANGE_SEPARATOR : ""), names[i]);
	if (innermost)
		*innermost = names[count - 1];
	*label = hfk_note_new(text, at - text);
	return *label ? 0 : -1;
}

static void free_list(void *list)
{
	free(((struct operator_list *)list)->items);
	free(list);
}

void hfk_operators_release(struct hfk_operators *operators)
{
	hfk_map_clear(&operators->threads, free_list);
}
