// SPDX-License-Identifier: GPL-2.0
/* Jobs that allocate, fill, register and free memory. */
#include <stdlib.h>
#include <sys/mman.h>

#include "../trials/ring.h"
#include "patient.h"

/* glibc's malloc unmaps anything larger than 32 MiB as it is freed. */
#define ARRAY_BYTES (34 * MIB)
#define PINNED_BYTES (8 * MIB)

static struct buffer buffer;

static void malloc_each_step(void)
{
	int step;

	start_clock();
	for (step = 0; step < STEPS; step++) {
		if (!step || !follows("reuse"))
			buffer = (struct buffer){ malloc(ARRAY_BYTES), ARRAY_BYTES, true };
		use(&buffer);
		if (!follows("reuse"))
			free(buffer.bytes);
	}
	stop_clock();
}

static void *fill(void *unused)
{
	REQUIRE(!madvise(buffer.bytes, buffer.size, MADV_POPULATE_WRITE));
	return unused;
}

static void untouched_pool(void)
{
	buffer = (struct buffer){ aligned_alloc(HUGE_PAGE, 32 * MIB), 32 * MIB, true };
	open_ring();
	start_clock();
	if (follows("huge-pages"))
		REQUIRE(!madvise(buffer.bytes, buffer.size, MADV_HUGEPAGE));
	if (follows("touch-ahead"))
		start_small_thread(fill, NULL);
	wait_for_gpu(400);
	pin_buffer(&buffer);
	stop_clock();
}

static void sparse_table(void)
{
	size_t at;

	buffer = make_buffer("huge", 128 * MIB);
	start_clock();
	if (follows("small-pages"))
		REQUIRE(!madvise(buffer.bytes, buffer.size, MADV_NOHUGEPAGE));
	for (at = 0; at < buffer.size; at += HUGE_PAGE)
		buffer.bytes[at] = 1;
	stop_clock();
}

static void *unmap(void *unused)
{
	REQUIRE(!munmap(buffer.bytes, buffer.size));
	return unused;
}

static void large_free(void)
{
	buffer = make_buffer("warm", 64 * MIB);
	start_clock();
	if (follows("free-elsewhere"))
		start_small_thread(unmap, NULL);
	else
		unmap(NULL);
	wait_for_gpu(300);
	stop_clock();
}

static void served(void)
{
	if (follows("serve-more"))
		served_pages *= 8;
	buffer = make_buffer("served", 8 * MIB);
	start_clock();
	use(&buffer);
	stop_clock();
}

static int (*host_malloc)(void **address, size_t size, unsigned int flags);

static void *allocate_pinned(void *unused)
{
	void *address;

	REQUIRE(!host_malloc(&address, PINNED_BYTES, 0));
	return unused;
}

static void pinned_each_step(void)
{
	int step;

	host_malloc = runtime_function("libamdhip64.so.6", "hipHostMalloc");
	start_clock();
	for (step = 0; step < STEPS; step++) {
		if (!step || !follows("reuse-pinned"))
			allocate_pinned(NULL);
		run_job();
	}
	stop_clock();
}

static void pinned_once(void)
{
	bool is_early = follows("allocate-early");
	pthread_t allocator = 0;

	host_malloc = runtime_function("libamdhip64.so.6", "hipHostMalloc");
	start_clock();
	if (is_early)
		allocator = start_small_thread(allocate_pinned, NULL);
	wait_for_gpu(200);
	if (is_early)
		pthread_join(allocator, NULL);
	else
		allocate_pinned(NULL);
	stop_clock();
}

static void register_each_step(void)
{
	int step;

	buffer = make_buffer("warm", 32 * MIB);
	start_clock();
	for (step = 0; step < STEPS; step++) {
		if (!step || !follows("register-once")) {
			open_ring();
			pin_buffer(&buffer);
		}
		run_job();
	}
	stop_clock();
}

/* The guest's two CPUs are on a node each. */
static void pinned_copy(void)
{
	int (*pin)(void *host, size_t size, unsigned int flags) =
		runtime_function("libcuda.so.1", "cuMemHostRegister_v2");
	int (*copy)(void *device, const void *host, size_t size) =
		runtime_function("libcuda.so.1", "cuMemcpyHtoD_v2");

	run_on_cpu(1);
	buffer = make_buffer("warm", MIB);
	REQUIRE(!pin(buffer.bytes, buffer.size, 0));
	run_on_cpu(follows("near"));
	REQUIRE(!copy(map_anonymous(MIB).bytes, buffer.bytes, buffer.size));
}

const struct shape on_new_memory[] = {
	{ "pinned-copy", pinned_copy },
	{ "malloc-each-step", malloc_each_step },
	{ "untouched-pool", untouched_pool },
	{ "sparse-table", sparse_table },
	{ "large-free", large_free },
	{ "served", served },
	{ "pinned-each-step", pinned_each_step },
	{ "pinned-once", pinned_once },
	{ "register-each-step", register_each_step },
	{ 0 },
};
