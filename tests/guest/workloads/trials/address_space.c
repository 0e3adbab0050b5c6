// SPDX-License-Identifier: GPL-2.0
/* Work on a whole buffer's page tables: freeing its pages, and forking. */
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ring.h"
#include "trial.h"

#define SMALL (64UL << 10)

static pid_t child;

static void fill(struct sample *sample, size_t size)
{
	sample->buffer = make_buffer("untouched", size);
	populate(&sample->buffer);
	REQUIRE(!munlock(sample->buffer.bytes, size));
}

static void fill_shared(struct sample *sample, size_t size)
{
	char *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE,
			   MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	REQUIRE(bytes != MAP_FAILED);
	sample->buffer = (struct buffer){ bytes, size, true };
}

static void fill_and_pin(struct sample *sample, size_t size)
{
	open_ring();
	fill(sample, size);
	pin_buffer(&sample->buffer);
}

static void unmap(struct sample *sample)
{
	REQUIRE(!munmap(sample->buffer.bytes, sample->buffer.size));
}

static void unmap_in_small_pieces(struct sample *sample)
{
	size_t at;

	for (at = 0; at < sample->buffer.size; at += SMALL)
		REQUIRE(!munmap(sample->buffer.bytes + at, SMALL));
}

static void discard(struct sample *sample)
{
	REQUIRE(!madvise(sample->buffer.bytes, sample->buffer.size, MADV_DONTNEED));
}

static void shrink(struct sample *sample)
{
	REQUIRE(mremap(sample->buffer.bytes, sample->buffer.size, 1, 0) == sample->buffer.bytes);
}

/* Locking first keeps the buffer a mapping of its own. */
static void grow_heap(struct sample *sample, size_t size)
{
	struct buffer top = { .size = size, .write = true };

	lock_all_but(&(struct buffer){ 0 });
	top.bytes = sbrk(0);
	top.bytes += -(uintptr_t)top.bytes % getpagesize();
	REQUIRE(!brk(top.bytes + size));
	touch(&top);
	sample->buffer = top;
}

static void shrink_heap(struct sample *sample)
{
	REQUIRE(!brk(sample->buffer.bytes));
}

/* The child waits, so that it takes no CPU from the measurement. */
static void fork_child(struct sample *sample)
{
	(void)sample;
	child = fork();
	REQUIRE(child >= 0);
	if (!child)
		pause();
}

static void end_child(void)
{
	REQUIRE(!kill(child, SIGKILL) && waitpid(child, NULL, 0) == child);
}

const struct trial address_space_trials[] = {
	{ .name = "munmap", .prepare = fill, .suffer = unmap },
	{ .name = "munmap-shared", .prepare = fill_shared, .suffer = unmap },
	{ .name = "munmap-small", .prepare = fill, .suffer = unmap_in_small_pieces },
	{ .name = "dontneed", .prepare = fill, .suffer = discard },
	{ .name = "mremap", .prepare = fill, .suffer = shrink },
	{ .name = "brk", .prepare = grow_heap, .suffer = shrink_heap },
	{ "fork", fill, fork_child, NULL, end_child },
	{ "fork-pinned", fill_and_pin, fork_child, NULL, end_child },
	{ 0 },
};
