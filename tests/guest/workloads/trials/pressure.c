// SPDX-License-Identifier: GPL-2.0
/*
 * Memory that is short: on a node, in huge pages, or in a cgroup. The trials keep to one CPU, where
 * the cgroup's pressure is exactly the stall of its one busy thread.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/mempolicy.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "counters.h"
#include "trial.h"

/* The guest's small node, which nothing else uses. */
#define NODE 2
#define NODE_MEMINFO "/sys/devices/system/node/node2/meminfo"
#define TTM_LIMIT "/sys/module/ttm/parameters/pages_limit"
#define NODE_RESERVE (8 * MIB)
#define FRAGMENT (256UL << 10)
/* The kernel looks at the limit once in 64 pages. */
#define PAST_THE_LIMIT (3UL * 64 * getpagesize())

static void keep_to_small_node(void)
{
	unsigned long nodes = 1 << NODE;

	run_on_cpu(0);
	REQUIRE(!syscall(SYS_set_mempolicy, MPOL_BIND, &nodes, 8 * sizeof(nodes)));
}

/* Holes read as zeroes, which fill the page cache without waiting for the disk. */
static int open_sparse_file(size_t size)
{
	int fd = open(DISK, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);

	REQUIRE(fd >= 0 && !ftruncate(fd, (off_t)size));
	return fd;
}

/* At a real-time priority, which keeps kswapd from helping: the scenario binds it to this CPU. */
static void fill_node(struct sample *sample, size_t size)
{
	int cache = open_sparse_file(1024 * MIB), sink = open("/dev/null", O_WRONLY | O_CLOEXEC);
	struct sched_param priority = { .sched_priority = 1 };
	long scanned;

	keep_to_small_node();
	REQUIRE(!sched_setscheduler(0, SCHED_FIFO, &priority));
	scanned = vmstat("pgscan_direct");
	while (vmstat("pgscan_direct") == scanned)
		REQUIRE(sendfile(sink, cache, NULL, 2 * MIB) > 0);
	close(sink);
	sample->buffer = make_buffer("untouched", size);
}

/* Leaves a quarter of each fragment in use, and movable. */
static void make_fragments(void)
{
	int fd = memfd_create("fragments", MFD_CLOEXEC);
	size_t size = 0, at;

	/* It fails if kswapd starts on the file, and then the node is full too. */
	while (read_number(NODE_MEMINFO, "MemFree:") * 1024UL > NODE_RESERVE &&
	       !fallocate(fd, 0, (off_t)size, HUGE_PAGE))
		size += HUGE_PAGE;
	REQUIRE(size);
	for (at = 0; at < size; at += FRAGMENT)
		REQUIRE(!fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)at,
				   FRAGMENT / 4 * 3));
}

/* As huge pages, whose faults leave kcompactd asleep, until one is not to be had for free. */
static void take_free_blocks(void)
{
	long stalls = vmstat("compact_stall"), taken;
	struct buffer block;

	do {
		taken = vmstat("thp_fault_alloc");
		block = make_buffer("huge", HUGE_PAGE);
		touch(&block);
	} while (vmstat("thp_fault_alloc") > taken && vmstat("compact_stall") == stalls);
}

static void fragment_node(struct sample *sample, size_t size)
{
	static bool fragmented;

	keep_to_small_node();
	if (!fragmented)
		make_fragments();
	fragmented = true;
	take_free_blocks();
	sample->buffer = make_buffer("huge", size);
}

static void map_sparse_file(struct sample *sample, size_t size)
{
	int fd = open_sparse_file(size);

	run_on_cpu(0);
	sample->buffer.bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
	sample->buffer.size = size;
	REQUIRE(sample->buffer.bytes != MAP_FAILED);
	close(fd);
}

/* @size is the limit. The throttle grows with the square of the excess, so the buffer is small. */
static void fill_to_high_limit(struct sample *sample, size_t size)
{
	long room = (long)size;

	run_on_cpu(0);
	sample->buffer = make_buffer("untouched", PAST_THE_LIMIT);
	lock_all_but(&sample->buffer);
	room -= read_number(cgroup_file("memory.current"), "") + (long)PAST_THE_LIMIT / 3;
	if (room > 0)
		make_buffer("warm", room);
}

/* Or the submit would be throttled too. */
static void free_buffer(struct sample *sample)
{
	REQUIRE(!madvise(sample->buffer.bytes, sample->buffer.size, MADV_DONTNEED));
}

static bool is_mostly_resident(const struct buffer *buffer)
{
	size_t pages = buffer->size / getpagesize(), resident = 0, i;
	unsigned char *flags = calloc(pages, 1);

	REQUIRE(flags && !mincore(buffer->bytes, buffer->size, flags));
	for (i = 0; flags && i < pages; i++)
		resident += flags[i] & 1;
	free(flags);
	return resident > pages / 20;
}

void reclaim_once(size_t size)
{
	int fd = open(cgroup_file("memory.reclaim"), O_WRONLY | O_CLOEXEC);

	REQUIRE(dprintf(fd, "%zu", size) > 0 || errno == EAGAIN);
	close(fd);
	sleep_ms(20);
}

/* Nothing maps TTM's copy, so only the cgroup's count shows where that is. */
void reclaim_to_disk(size_t size)
{
	int attempts = 30;

	while (read_number(cgroup_file("memory.swap.current"), "") < (long)size / 10 * 9 ||
	       read_number(cgroup_file("memory.stat"), "\nswapcached ") > (long)size / 20) {
		REQUIRE(attempts--);
		reclaim_once(size);
	}
}

void limit_ttm(size_t size)
{
	int fd = open(TTM_LIMIT, O_WRONLY | O_CLOEXEC);

	REQUIRE(dprintf(fd, "%zu", size / getpagesize()) > 0);
	close(fd);
}

void reclaim(const struct buffer *buffer)
{
	int attempts = 30;

	while (is_mostly_resident(buffer)) {
		REQUIRE(attempts--);
		reclaim_once(buffer->size);
	}
}

/* Once shared memory is unmapped and written out, only reclaim drops it from the swap cache. */
static void evict_shared_memory(struct sample *sample, size_t size)
{
	lock_all_but(&(struct buffer){ 0 });
	sample->buffer = make_buffer("shared-swap", size);
	reclaim(&sample->buffer);
}

int swapped_memfd(struct buffer *buffer, size_t size)
{
	int fd = memfd_create("frames", MFD_CLOEXEC | MFD_ALLOW_SEALING);

	lock_all_but(&(struct buffer){ 0 });
	REQUIRE(!ftruncate(fd, (off_t)size) && !fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK));
	buffer->bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	buffer->size = size;
	REQUIRE(buffer->bytes != MAP_FAILED);
	memset(buffer->bytes, 0x5a, size);
	REQUIRE(!madvise(buffer->bytes, size, MADV_PAGEOUT));
	reclaim(buffer);
	return fd;
}

const struct trial pressure_trials[] = {
	{ .name = "full-node", .prepare = fill_node },
	{ .name = "fragmented", .prepare = fragment_node },
	{ .name = "sparse-file", .prepare = map_sparse_file },
	{ .name = "past-high", .prepare = fill_to_high_limit, .relieve = free_buffer },
	{ .name = "shared-on-disk", .prepare = evict_shared_memory },
	{ 0 },
};
