// SPDX-License-Identifier: LGPL-2.1
#include <stdlib.h>

#include "base/map.h"

static int grow(struct hfk_map *map)
{
	struct hfk_map larger = {
		.capacity = map->capacity ? 2 * map->capacity : 16,
		.count = map->count,
	};
	size_t i;

	larger.slots = hfk_zalloc(larger.capacity * sizeof(*larger.slots));
	if (!larger.slots)
		return -1;
	for (i = 0; i < map->capacity; i++)
		if (map->slots[i].value)
			*hfk_map_find(&larger, map->slots[i].key) = map->slots[i];
	free(map->slots);
	*map = larger;
	return 0;
}

int hfk_map_put(struct hfk_map *map, u64 key, void *value)
{
	struct hfk_map_slot *slot;

	if (map->count >= map->capacity / 2 && grow(map))
		return -1;
	slot = hfk_map_find(map, key);
	map->count += !slot->value;
	*slot = (struct hfk_map_slot){ key, value };
	return 0;
}

void *hfk_map_remove(struct hfk_map *map, u64 key)
{
	size_t mask = map->capacity - 1;
	size_t hole, i;
	void *value;

	if (!map->count)
		return NULL;
	hole = hfk_map_find(map, key) - map->slots;
	value = map->slots[hole].value;
	if (!value)
		return NULL;
	/* Move back each entry that a search could no longer reach across the hole. */
	for (i = (hole + 1) & mask; map->slots[i].value; i = (i + 1) & mask) {
		if (((i - hfk_map_home(map, map->slots[i].key)) & mask) >= ((i - hole) & mask)) {
			map->slots[hole] = map->slots[i];
			hole = i;
		}
	}
	map->slots[hole].value = NULL;
	map->count--;
	return value;
}

void *hfk_map_next(const struct hfk_map *map, size_t *cursor)
{
	while (*cursor < map->capacity) {
		void *value = map->slots[(*cursor)++].value;

		if (value)
			return value;
	}
	return NULL;
}

void hfk_map_clear(struct hfk_map *map, void (*release)(void *value))
{
	size_t i;

	for (i = 0; release && i < map->capacity; i++)
		if (map->slots[i].value)
			release(map->slots[i].value);
	free(map->slots);
	*map = (struct hfk_map){ 0 };
}

void *hfk_map_sorted(const struct hfk_map *map, int (*compare)(const void *, const void *))
{
	void **values = hfk_zalloc((map->count + 1) * sizeof(*values));
	size_t cursor = 0, i;

	if (!values)
		return NULL;
	for (i = 0; i < map->count; i++)
		values[i] = hfk_map_next(map, &cursor);
	qsort(values, map->count, sizeof(*values), compare);
	return values;
}

void *hfk_map_get_or_add(struct hfk_map *map, u64 key, size_t size)
{
	void *value = hfk_map_get(map, key);

	if (value)
		return value;
	value = hfk_zalloc(size);
	if (value && !hfk_map_put(map, key, value))
		return value;
	free(value);
	return NULL;
}
