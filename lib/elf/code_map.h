/* SPDX-License-Identifier: LGPL-2.1 */
/* Where one process has executable code. It outlives the process, unlike /proc/PID/maps. */
#ifndef HFK_ELF_CODE_MAP_H
#define HFK_ELF_CODE_MAP_H

#include "event/event.h"

/* The latest mapping comes last, and hides those that it overlaps. A zeroed map is empty. */
struct hfk_code_map {
	struct hfk_mapping **mappings;
	size_t count;
	size_t capacity;
};

/* Copies @mapping. */
int hfk_code_map_add(struct hfk_code_map *map, const struct hfk_mapping *mapping);
/* Adds what /proc lists for @pid, if it still runs, where the map has nothing. */
int hfk_code_map_read(struct hfk_code_map *map, u32 pid);
/* @to must be empty. */
int hfk_code_map_copy(struct hfk_code_map *to, const struct hfk_code_map *from);
struct hfk_mapping *hfk_code_map_find(const struct hfk_code_map *map, u64 address);
void hfk_code_map_clear(struct hfk_code_map *map);

/* Returns the name on a line of /proc/PID/maps, or NULL. */
const char *hfk_parse_maps_line(char *line, struct hfk_mapping *place);

#endif
