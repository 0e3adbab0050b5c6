// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: neighbours SHAPE [NUMBER]
 * Programs that breakpoints could harm, or that could harm others through them. Each prints what it
 * has measured.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "common/scheduled.h"

#define BREAKPOINT 0xcc

static int (*synchronise)(void);
static long number;
static bool is_pinning;

static void *load_cuda(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);

	REQUIRE(library);
	synchronise = dlsym(library, "cuCtxSynchronize");
	return library;
}

static uint64_t larger(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

/* The driver holds the mmap lock while it reads all of the buffer back. */
static void submit_swapped(const struct buffer *buffer)
{
	struct job job = new_job("pin", TIMERGPU_DMA, 0);

	use_buffer(&job, buffer, TIMERGPU_HMM);
	REQUIRE(!close(creat("pinning", 0600)));
	__atomic_store_n(&is_pinning, true, __ATOMIC_RELEASE);
	submit_and_await(&job);
	__atomic_store_n(&is_pinning, false, __ATOMIC_RELEASE);
	REQUIRE(!unlink("pinning"));
	print_job(&job);
}

/* For NUMBER MiB, once a line has come in. */
static void pin(void)
{
	struct buffer buffer;

	load_cuda("libcuda.so.1");
	start_process();
	buffer = make_buffer("swap", number * MIB);
	REQUIRE(!close(creat("ready", 0600)) && getchar() != EOF);
	submit_swapped(&buffer);
}

static void await_pin(void)
{
	while (!__atomic_load_n(&is_pinning, __ATOMIC_ACQUIRE))
		sleep_ms(5);
	sleep_ms(100);
}

/* A writer that waits for the lock keeps out all further readers. */
static void *map_during_pin(void *unused)
{
	await_pin();
	REQUIRE(!munmap(mmap(NULL, MIB, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), MIB));
	return unused;
}

static void *call_during_pin(void *slowest_ns)
{
	uint64_t begin;

	synchronise();
	await_pin();
	while (__atomic_load_n(&is_pinning, __ATOMIC_ACQUIRE)) {
		begin = now_ns();
		synchronise();
		*(uint64_t *)slowest_ns = larger(*(uint64_t *)slowest_ns, now_ns() - begin);
		sleep_ms(20);
	}
	return NULL;
}

static void call_beside_pin(void)
{
	uint64_t slowest_ns = 0;
	pthread_t mapper, caller;
	struct buffer buffer;

	load_cuda("libcuda.so.1");
	start_process();
	buffer = make_buffer("swap", number * MIB);
	mapper = start_small_thread(map_during_pin, NULL);
	caller = start_small_thread(call_during_pin, &slowest_ns);
	sleep_ms(100);
	submit_swapped(&buffer);
	pthread_join(mapper, NULL);
	pthread_join(caller, NULL);
	printf("{\"slowest_call_ns\": %" PRIu64 "}\n", slowest_ns);
}

/* For as long as the file "pinning" is there. */
static void keep_forking(void)
{
	uint64_t slowest_ns = 0, begin;
	long count;
	pid_t child;

	for (count = 0; !access("pinning", F_OK); count++) {
		begin = now_ns();
		child = fork();
		if (!child)
			_exit(0);
		slowest_ns = larger(slowest_ns, now_ns() - begin);
		await_child(child);
		sleep_ms(50);
	}
	printf("{\"forks\": %ld, \"slowest_ns\": %" PRIu64 "}\n", count, slowest_ns);
}

/* As a CUDA program starts. It then makes NUMBER calls. */
static void start(void)
{
	uint64_t begin = now_ns(), loaded, opened;
	bool was_probed;
	long call;

	load_cuda("libcuda.so.1");
	loaded = now_ns();
	open_drm("vgem", "card");
	opened = now_ns();
	was_probed = *(unsigned char *)synchronise == BREAKPOINT;
	for (call = 0; call < number; call++)
		REQUIRE(!synchronise());
	printf("{\"load_ns\": %" PRIu64 ", \"open_ns\": %" PRIu64 ", \"calls_ns\": %" PRIu64,
	       loaded - begin, opened - loaded, now_ns() - opened);
	printf(", \"was_probed\": %d, \"is_probed\": %d}\n", was_probed,
	       *(unsigned char *)synchronise == BREAKPOINT);
}

/* Makes one call in each of NUMBER copies of the library on stdin, as if each came with an image. */
static void images(void)
{
	const char *path = "/tmp/libcuda.so.1";
	void *library;
	int copy;

	while (number--) {
		copy = creat(path, 0700);
		REQUIRE(copy >= 0 && sendfile(copy, STDIN_FILENO, &(off_t){ 0 }, 16 * MIB) > 0);
		REQUIRE(!close(copy));
		library = load_cuda(path);
		REQUIRE(!synchronise() && !dlclose(library) && !unlink(path));
	}
}

int main(int argc, char **argv)
{
	static const struct shape shapes[] = {
		{ "pin", pin },
		{ "call-beside-pin", call_beside_pin },
		{ "forks", keep_forking },
		{ "start", start },
		{ "images", images },
	};
	size_t i;

	REQUIRE(argc > 1);
	number = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	for (i = 0; strcmp(argv[1], shapes[i].name) != 0; i++)
		REQUIRE(i + 1 < ARRAY_SIZE(shapes));
	shapes[i].run();
	return 0;
}
