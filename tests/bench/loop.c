// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: loop NAME COUNT [CPU SECONDS]
 * Makes COUNT events of one kind, and as little else as it can. With the last two, it repeats that
 * on one CPU for so long, and prints how many it made.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../guest/workloads/common/gpu.h"

#define BUFFER_SIZE (8 * MIB)
#define SMALL_SIZE (64 << 10)
#define EVENTS_PER_FENCE 3 /* init, signal and destroy */

struct pipes {
	int there[2];
	int back[2];
	long rounds;
};

static void fences(long count)
{
	for (; count > 0; count -= EVENTS_PER_FENCE)
		run_job();
}

/* Each read maps the zero page: the cheapest fault that there is. */
static void read_in_turn(const struct buffer *buffers, size_t buffer_count, long count)
{
	size_t page = getpagesize(), at, i;

	while (count > 0) {
		for (at = 0; at < BUFFER_SIZE && count > 0; at += page)
			for (i = 0; i < buffer_count; i++, count--)
				(void)__atomic_load_n(&buffers[i].bytes[at], __ATOMIC_RELAXED);
		for (i = 0; i < buffer_count; i++)
			REQUIRE(!madvise(buffers[i].bytes, BUFFER_SIZE, MADV_DONTNEED));
	}
}

static void faults(long count)
{
	static struct buffer buffer;

	if (!buffer.bytes)
		buffer = map_anonymous(BUFFER_SIZE);
	read_in_turn(&buffer, 1, count);
}

/* No two of these merge, as in a copy from one cold buffer to another. */
static void alternating_faults(long count)
{
	static struct buffer buffers[2];

	if (!buffers[0].bytes) {
		buffers[0] = map_anonymous(BUFFER_SIZE);
		buffers[1] = map_anonymous(BUFFER_SIZE);
	}
	read_in_turn(buffers, ARRAY_SIZE(buffers), count);
}

static void *answer(void *argument)
{
	const struct pipes *pipes = argument;
	long round;
	char byte;

	for (round = 0; round < pipes->rounds; round++)
		REQUIRE(read(pipes->there[0], &byte, 1) == 1 &&
			write(pipes->back[1], &byte, 1) == 1);
	return NULL;
}

static void switches(long count)
{
	/* So that no wake-up preempts the waker, and each switch is one sleep and one wake-up. */
	const struct sched_param no_priority = { 0 };
	struct pipes pipes = { .rounds = count / 2 };
	pthread_t other;
	char byte = 0;
	long round;

	REQUIRE(!sched_setscheduler(0, SCHED_BATCH, &no_priority));
	REQUIRE(!pipe(pipes.there) && !pipe(pipes.back));
	other = start_small_thread(answer, &pipes);
	for (round = 0; round < pipes.rounds; round++)
		REQUIRE(write(pipes.there[1], &byte, 1) == 1 && read(pipes.back[0], &byte, 1) == 1);
	pthread_join(other, NULL);
}

static void cached_reads(long count)
{
	int fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
	char bytes[64];

	while (count--)
		REQUIRE(pread(fd, bytes, sizeof(bytes), 0) == sizeof(bytes));
	close(fd);
}

/* With no fault between, whose cost would hide that of the munmap(). */
static void small_unmaps(long count)
{
	while (count--)
		REQUIRE(!munmap(
			mmap(NULL, SMALL_SIZE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
			SMALL_SIZE));
}

void called(long argument);

/* It begins as most functions do, with a push. */
__attribute__((noinline)) void called(long argument)
{
	__asm__ volatile("" : : "r"(argument), "r"(__builtin_frame_address(0)));
}

static void calls(long count)
{
	while (count--)
		called(count);
}

static int (*runtime_function(const char *name))(void *first, size_t second, size_t third)
{
	void *function = dlsym(dlopen(getenv("RUNTIME"), RTLD_NOW), name);

	REQUIRE(function);
	return function;
}

/* The stand-in refuses these at once. */
static void runtime_calls(long count)
{
	int (*copy)(void *device, size_t host, size_t size) = runtime_function("cuMemcpyHtoD_v2");

	while (count--)
		copy(NULL, (size_t)&count, sizeof(count));
}

static void launches(long count)
{
	int (*launch)(void *kernel, size_t width, size_t height) =
		runtime_function("cuLaunchKernel");

	while (count--)
		launch(&count, 0, 0);
}

/* By default hfk watches those that hold a GPU. */
static const struct loop {
	const char *name;
	void (*run)(long count);
	bool holds_gpu;
} loops[] = {
	{ "fences", fences, true },
	{ "faults", faults, true },
	{ "alternating-faults", alternating_faults, true },
	{ "unwatched-faults", faults, false },
	{ "switches", switches, true },
	{ "unwatched-switches", switches, false },
	{ "reads", cached_reads, true },
	{ "unwatched-reads", cached_reads, false },
	{ "unmaps", small_unmaps, true },
	{ "unwatched-unmaps", small_unmaps, false },
	{ "calls", calls, true },
	{ "preloaded-calls", runtime_calls, true },
	{ "preloaded-launches", launches, true },
};

static void repeat(const struct loop *loop, long count, int cpu, long seconds)
{
	uint64_t end = now_ns() + seconds * 1000 * MS;
	long made;

	run_on_cpu(cpu);
	for (made = 0; now_ns() < end; made += count)
		loop->run(count);
	printf("%ld\n", made);
}

int main(int argc, char **argv)
{
	const struct loop *loop = loops;
	long count;

	REQUIRE(argc == 3 || argc == 5);
	while (strcmp(loop->name, argv[1]) != 0)
		REQUIRE(++loop < loops + ARRAY_SIZE(loops));
	count = strtol(argv[2], NULL, 10);
	if (loop->holds_gpu)
		open_vgem();
	if (argc == 3)
		loop->run(count);
	else
		repeat(loop, count, (int)strtol(argv[3], NULL, 10), strtol(argv[4], NULL, 10));
	return 0;
}
