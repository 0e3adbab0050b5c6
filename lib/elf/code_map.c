// SPDX-License-Identifier: LGPL-2.1
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "elf/code_map.h"

#define MAX_MAPPINGS 2048
#define DELETED " (deleted)"

static bool overlap(const struct hfk_mapping *a, const struct hfk_mapping *b)
{
	return a->start < b->end && b->start < a->end;
}

static bool same_code(const struct hfk_mapping *a, const struct hfk_mapping *b)
{
	return a->start == b->start && a->end == b->end && a->offset == b->offset &&
	       a->inode == b->inode && a->device == b->device;
}

static const struct hfk_mapping *latest_overlap(const struct hfk_code_map *map,
						const struct hfk_mapping *mapping)
{
	size_t i;

	for (i = map->count; i > 0; i--)
		if (overlap(map->mappings[i - 1], mapping))
			return map->mappings[i - 1];
	return NULL;
}

/* Drops the mappings that @mapping hides entirely, and the oldest if the map is full. */
static void make_room(struct hfk_code_map *map, const struct hfk_mapping *mapping)
{
	size_t kept = 0, i;

	for (i = 0; i < map->count; i++) {
		struct hfk_mapping *old = map->mappings[i];

		if ((old->start >= mapping->start && old->end <= mapping->end) ||
		    (!i && map->count == MAX_MAPPINGS))
			hfk_put(old);
		else
			map->mappings[kept++] = old;
	}
	map->count = kept;
}

static int append(struct hfk_code_map *map, const struct hfk_mapping *place, const char *name)
{
	size_t length = strlen(name), tail = strlen(DELETED);
	struct hfk_mapping *copy;

	/* Without the suffix, the file that has replaced this one is reported as another build. */
	if (length > tail && !strcmp(name + length - tail, DELETED))
		length -= tail;
	make_room(map, place);
	if (hfk_grow(&map->mappings, &map->capacity, map->count, sizeof(struct hfk_mapping *)))
		return -1;
	copy = hfk_mapping_new(name, length);
	if (!copy)
		return -1;
	copy->start = place->start;
	copy->end = place->end;
	copy->offset = place->offset;
	copy->inode = place->inode;
	copy->device = place->device;
	map->mappings[map->count++] = copy;
	return 0;
}

int hfk_code_map_add(struct hfk_code_map *map, const struct hfk_mapping *mapping)
{
	const struct hfk_mapping *old = latest_overlap(map, mapping);

	return old && same_code(old, mapping) ? 0 : append(map, mapping, mapping->name);
}

const char *hfk_parse_maps_line(char *line, struct hfk_mapping *place)
{
	unsigned int major_number, minor_number;
	int name_at = 0;
	char mode[5];

	line[strcspn(line, "\n")] = '\0';
	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4c %" SCNx64 " %x:%x %" SCNu64 " %n",
		   &place->start, &place->end, mode, &place->offset, &major_number, &minor_number,
		   &place->inode, &name_at) != 7)
		return NULL;
	place->mode =
		(mode[0] == 'r' ? HFK_MAPPING_READ : 0) | (mode[1] == 'w' ? HFK_MAPPING_WRITE : 0) |
		(mode[2] == 'x' ? HFK_MAPPING_EXEC : 0) |
		(mode[3] == 's' ? HFK_MAPPING_SHARED : 0) | (place->inode ? HFK_MAPPING_FILE : 0);
	place->device = makedev(major_number, minor_number);
	return line[name_at] ? line + name_at : "[anon]";
}

int hfk_code_map_read(struct hfk_code_map *map, u32 pid)
{
	char path[32], *line = NULL;
	size_t capacity = 0;
	int result = 0;
	FILE *maps;

	snprintf(path, sizeof(path), "/proc/%u/maps", pid);
	maps = fopen(path, "re");
	if (!maps)
		return 0;
	while (!result && map->count < MAX_MAPPINGS && getline(&line, &capacity, maps) > 0) {
		struct hfk_mapping place = { 0 };
		const char *name = hfk_parse_maps_line(line, &place);

		/* /proc shows a later state than the rings, so a mapping from the rings wins. */
		if (name && place.mode & HFK_MAPPING_EXEC && !latest_overlap(map, &place))
			result = append(map, &place, name);
	}
	free(line);
	fclose(maps);
	return result;
}

int hfk_code_map_copy(struct hfk_code_map *to, const struct hfk_code_map *from)
{
	while (to->count < from->count) {
		if (hfk_grow(&to->mappings, &to->capacity, to->count, sizeof(struct hfk_mapping *)))
			return -1;
		to->mappings[to->count] = hfk_get(from->mappings[to->count]);
		to->count++;
	}
	return 0;
}

struct hfk_mapping *hfk_code_map_find(const struct hfk_code_map *map, u64 address)
{
	size_t i;

	for (i = map->count; i > 0; i--)
		if (address >= map->mappings[i - 1]->start && address < map->mappings[i - 1]->end)
			return map->mappings[i - 1];
	return NULL;
}

void hfk_code_map_clear(struct hfk_code_map *map)
{
	while (map->count)
		hfk_put(map->mappings[--map->count]);
	free(map->mappings);
	*map = (struct hfk_code_map){ 0 };
}
