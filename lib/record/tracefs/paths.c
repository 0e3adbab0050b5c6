// SPDX-License-Identifier: LGPL-2.1
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/recent.h"
#include "elf/code_map.h"
#include "record/tracefs/paths.h"

#define RING_SIZE (256U << 10)
#define MAX_PATHS 16384
#define DELETED " (deleted)"

struct notice {
	struct perf_event_header header;
	u32 pid;
	u32 tid;
	u64 start;
	u64 length;
	u64 offset;
	u32 major;
	u32 minor;
	u64 inode;
	u64 generation;
	u32 protection;
	u32 flags;
	char path[HFK_PATH_SIZE];
};

struct hfk_paths {
	struct hfk_recent known;
	char *line; /* of /proc/PID/maps */
	size_t line_capacity;
	size_t ring_count;
	struct perf_event_mmap_page *rings[];
};

static size_t mapped_size(void)
{
	return sysconf(_SC_PAGESIZE) + RING_SIZE;
}

static struct perf_event_mmap_page *open_ring(int cpu)
{
	struct perf_event_attr wanted = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(wanted),
		.config = PERF_COUNT_SW_DUMMY,
		.mmap = 1,
		.mmap2 = 1,
		.mmap_data = 1,
	};
	int fd = (int)syscall(SYS_perf_event_open, &wanted, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
	void *ring;

	if (fd < 0)
		return NULL;
	ring = mmap(NULL, mapped_size(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	close(fd);
	return ring == MAP_FAILED ? NULL : ring;
}

/* Without perf, /proc still serves. */
struct hfk_paths *hfk_paths_new(void)
{
	int cpus = (int)sysconf(_SC_NPROCESSORS_CONF), cpu;
	struct hfk_paths *paths = hfk_zalloc(sizeof(*paths) + cpus * sizeof(void *));

	if (!paths)
		return NULL;
	paths->known = (struct hfk_recent){ .limit = MAX_PATHS, .release = free };
	for (cpu = 0; cpu < cpus; cpu++) {
		paths->rings[paths->ring_count] = open_ring(cpu);
		paths->ring_count += !!paths->rings[paths->ring_count];
	}
	return paths;
}

/* The key leaves out the device, which overlayfs and btrfs give differently in each place. */
static u64 key_of(u64 inode, const char *path)
{
	char name[HFK_PATH_SIZE], *suffix;

	snprintf(name, sizeof(name), "%s", basename(path));
	suffix = strstr(name, DELETED);
	if (suffix)
		*suffix = '\0';
	return hfk_hash_string(inode, name);
}

static int remember(struct hfk_paths *paths, u64 inode, const char *path)
{
	char *copy = strdup(path);

	return copy ? hfk_recent_put(&paths->known, key_of(inode, path), copy) :
		      hfk_out_of_memory();
}

static void copy_out(const struct perf_event_mmap_page *ring, u64 position, void *to, size_t size)
{
	const char *data = (const char *)ring + ring->data_offset;
	size_t start = position % RING_SIZE, first = min_u64(size, RING_SIZE - start);

	memcpy(to, data + start, first);
	memcpy((char *)to + first, data, size - first);
}

static int drain(struct hfk_paths *paths, struct perf_event_mmap_page *ring)
{
	u64 head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE), tail;
	struct notice notice;

	for (tail = ring->data_tail; tail < head; tail += notice.header.size) {
		copy_out(ring, tail, &notice.header, sizeof(notice.header));
		if (notice.header.type != PERF_RECORD_MMAP2 || notice.header.size > sizeof(notice))
			continue;
		copy_out(ring, tail, &notice, notice.header.size);
		if (notice.inode && remember(paths, notice.inode, notice.path))
			return -1;
	}
	__atomic_store_n(&ring->data_tail, head, __ATOMIC_RELEASE);
	return 0;
}

int hfk_paths_update(struct hfk_paths *paths)
{
	size_t i;

	for (i = 0; i < paths->ring_count; i++)
		if (drain(paths, paths->rings[i]))
			return -1;
	return 0;
}

/* /proc shows a later state than the rings, so another file may be mapped there by now. */
static bool is_still_there(const struct hfk_mapping *place, const struct hfk_mapping *listed)
{
	if (place->inode)
		return listed->inode == place->inode && listed->start < place->end &&
		       place->start < listed->end;
	return listed->inode && listed->start == place->start && listed->end == place->end &&
	       listed->offset == place->offset;
}

static const char *find_in_proc(struct hfk_paths *paths, const struct hfk_mapping *place)
{
	const char *path = NULL;
	char file[32];
	FILE *maps;

	snprintf(file, sizeof(file), "/proc/%u/maps", place->owner_pid);
	maps = fopen(file, "re");
	if (!maps)
		return NULL;
	while (!path && getline(&paths->line, &paths->line_capacity, maps) > 0) {
		struct hfk_mapping listed = { 0 };

		path = hfk_parse_maps_line(paths->line, &listed);
		if (!is_still_there(place, &listed))
			path = NULL;
	}
	fclose(maps);
	/* A failure does not matter, since this only saves the next search. */
	if (path && place->inode)
		remember(paths, place->inode, path);
	return path;
}

const char *hfk_paths_find(void *own_paths, const struct hfk_mapping *place, const char *name)
{
	struct hfk_paths *paths = own_paths;

	return hfk_recent_get(&paths->known, key_of(place->inode, name)) ?:
									   find_in_proc(paths, place);
}

void hfk_paths_free(struct hfk_paths *paths)
{
	if (!paths)
		return;
	while (paths->ring_count)
		munmap(paths->rings[--paths->ring_count], mapped_size());
	hfk_recent_clear(&paths->known);
	free(paths->line);
	free(paths);
}
