// SPDX-License-Identifier: LGPL-2.1
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "elf/code_map.h"
#include "record/user/address_space.h"

#define MAX_MAPPINGS 65536
#define LEAST_DATA_FILE (1 << 20)
/* So a look holds the process's mmap lock only briefly. */
#define PIECE_PAGES 512
#define MAX_PIECES 32

#define PAGE_IS_PRESENT (UINT64_C(1) << 63)
#define PAGE_IS_SWAPPED (UINT64_C(1) << 62)

static void forget_mappings(struct hfk_address_space *space)
{
	while (space->count)
		hfk_put(space->mappings[--space->count]);
}

static void note_runtime(struct hfk_address_space *space, const struct hfk_mapping *mapping)
{
	space->has_torch |= !!strstr(mapping->name, "/libtorch");
	if (!mapping->offset && !space->python.layout && hfk_is_python(mapping->name))
		space->has_unknown_python = !hfk_python_open(&space->python, space->pid, mapping);
}

static int add_mapping(struct hfk_address_space *space, const struct hfk_mapping *place,
		       const char *name)
{
	struct hfk_mapping *mapping;

	if (hfk_grow(&space->mappings, &space->capacity, space->count, sizeof(void *)))
		return -1;
	mapping = hfk_mapping_new(name, HFK_PATH_SIZE);
	if (!mapping)
		return -1;
	memcpy(&mapping->start, &place->start,
	       offsetof(struct hfk_mapping, name) - offsetof(struct hfk_mapping, start));
	mapping->owner_pid = space->pid;
	space->mappings[space->count++] = mapping;
	note_runtime(space, mapping);
	return 0;
}

int hfk_address_space_update(struct hfk_address_space *space, u64 since, u64 now)
{
	char path[32], *line = NULL;
	size_t capacity = 0;
	int result = 0;
	FILE *maps;

	if (space->read_at > since)
		return 0;
	space->read_at = now;
	snprintf(path, sizeof(path), "/proc/%u/maps", space->pid);
	maps = fopen(path, "re");
	if (!maps)
		return 0;
	forget_mappings(space);
	while (!result && space->count < MAX_MAPPINGS && getline(&line, &capacity, maps) > 0) {
		struct hfk_mapping place = { 0 };
		const char *name = hfk_parse_maps_line(line, &place);

		result = name ? add_mapping(space, &place, name) : 0;
	}
	free(line);
	fclose(maps);
	return result;
}

struct hfk_mapping *hfk_mapping_at(const struct hfk_address_space *space, u64 address)
{
	size_t low = 0, high = space->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (address >= space->mappings[middle]->end)
			low = middle + 1;
		else
			high = middle;
	}
	return low < space->count && address >= space->mappings[low]->start ? space->mappings[low] :
									      NULL;
}

struct hfk_residency hfk_residency_of(u32 pid, u64 address, u64 bytes)
{
	u64 page_size = sysconf(_SC_PAGESIZE), page = address / page_size, entries[PIECE_PAGES];
	u64 pages =
		(address % page_size + min_u64(bytes, UINT64_MAX / 2) + page_size - 1) / page_size;
	u64 stride = max_u64(PIECE_PAGES, pages / MAX_PIECES);
	struct hfk_residency counts = { 0 };
	char path[32];
	ssize_t size, i;
	int fd;

	snprintf(path, sizeof(path), "/proc/%u/pagemap", pid);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	/* From the end, which a copy reaches last. */
	for (; fd >= 0 && pages; pages = sub_sat(pages, stride)) {
		u64 first = sub_sat(pages, PIECE_PAGES);

		size = pread(fd, entries, (pages - first) * sizeof(*entries),
			     (off_t)((page + first) * sizeof(*entries)));
		for (i = 0; i < size / (ssize_t)sizeof(*entries); i++) {
			counts.present += !!(entries[i] & PAGE_IS_PRESENT);
			counts.swapped += !!(entries[i] & PAGE_IS_SWAPPED);
			counts.absent += !(entries[i] & (PAGE_IS_PRESENT | PAGE_IS_SWAPPED));
		}
	}
	if (fd >= 0)
		close(fd);
	return counts;
}

static bool is_data_file(const struct hfk_address_space *space, size_t index)
{
	const struct hfk_mapping *mapping = space->mappings[index];

	return mapping->mode & HFK_MAPPING_FILE && mapping->mode & HFK_MAPPING_READ &&
	       mapping->end - mapping->start >= LEAST_DATA_FILE &&
	       strncmp(mapping->name, "/dev/", 5) != 0 &&
	       strncmp(mapping->name, "/memfd:", 7) != 0 && !hfk_is_executable_file(mapping) &&
	       !hfk_is_python(mapping->name);
}

struct hfk_mapping *hfk_growing_file(struct hfk_address_space *space)
{
	struct hfk_address_space before = *space;
	struct hfk_mapping *found = NULL;
	size_t seen = 0, i, j;
	u64 most = 0;

	/* The latest mappings have the lowest addresses. */
	for (i = 0; i < space->count && seen < HFK_WATCHED_FILES; i++) {
		struct hfk_mapping *mapping = space->mappings[i];
		struct hfk_residency pages;
		u64 gained;

		if (!is_data_file(space, i))
			continue;
		pages = hfk_residency_of(space->pid, mapping->start, mapping->end - mapping->start);
		for (j = 0; j < HFK_WATCHED_FILES && before.files[j].start != mapping->start; j++)
			continue;
		/* A file that is whole at the first look may have been so for long. */
		if (j < HFK_WATCHED_FILES)
			gained = sub_sat(pages.present, before.files[j].pages);
		else
			gained = pages.absent ? pages.present : 0;
		space->files[seen].start = mapping->start;
		space->files[seen++].pages = pages.present;
		if (gained > most) {
			most = gained;
			found = mapping;
		}
	}
	return found;
}

void hfk_address_space_release(struct hfk_address_space *space)
{
	forget_mappings(space);
	free(space->mappings);
	*space = (struct hfk_address_space){ .pid = space->pid };
}
