// SPDX-License-Identifier: GPL-2.0
/*
 * Stands in for libcuda and, through that, for libcudart. Its device has only a clock: work makes
 * it busy for longer, and a wait spins until it is free. At exit, it appends the number of each
 * kind of call to the file in STAND_IN_COUNTS.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#include "cuda.h"

#define STAGING_SIZE (256 << 10)
#define MAX_PINNED 1024
#define BYTES_A_NS 20

static struct {
	const char *start;
	size_t size;
} pinned[MAX_PINNED];
static struct {
	unsigned long uploads, downloads, stream_waits, launches;
} counts;
static char staging[STAGING_SIZE];
static uint64_t free_at, kernel_ns;
static int pinned_count;

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static int queue_work(uint64_t ns)
{
	uint64_t now = now_ns();

	free_at = (free_at > now ? free_at : now) + ns;
	return 0;
}

static int await_device(void)
{
	while (now_ns() < __atomic_load_n(&free_at, __ATOMIC_RELAXED))
		continue;
	return 0;
}

void standInSetKernelTime(long microseconds)
{
	kernel_ns = microseconds * 1000;
}

int standInIsPinned(const void *address)
{
	int i;

	for (i = 0; i < pinned_count; i++)
		if ((size_t)((const char *)address - pinned[i].start) < pinned[i].size)
			return 1;
	return 0;
}

int cuMemAlloc_v2(void **address, size_t size)
{
	*address = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	return *address == MAP_FAILED;
}

int cuMemHostAlloc(void **address, size_t size)
{
	*address = mmap(NULL, size, PROT_READ | PROT_WRITE,
			MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	if (*address == MAP_FAILED || pinned_count == MAX_PINNED)
		return 2;
	pinned[pinned_count].start = *address;
	pinned[pinned_count++].size = size;
	return 0;
}

int cuMemcpyHtoDAsync_v2(void *device, const void *host, size_t size)
{
	size_t at;

	counts.uploads++;
	for (at = standInIsPinned(host) ? size : 0; at < size; at += STAGING_SIZE) {
		memcpy(staging, (const char *)host + at,
		       size - at < STAGING_SIZE ? size - at : STAGING_SIZE);
		__asm__ volatile("" : : "r"(staging) : "memory");
	}
	return !device || queue_work(size / BYTES_A_NS);
}

/* Into pageable memory, the real one blocks too. */
int cuMemcpyDtoHAsync_v2(void *host, const void *device, size_t size)
{
	counts.downloads++;
	queue_work(size / BYTES_A_NS);
	if (!standInIsPinned(host))
		await_device();
	memset(host, 0, size);
	return !device;
}

int cuLaunchKernel(void)
{
	counts.launches++;
	return queue_work(kernel_ns);
}

int cuStreamSynchronize(void)
{
	counts.stream_waits++;
	return await_device();
}

int cuCtxSynchronize(void)
{
	return await_device();
}

int cuDeviceGetAttribute(int *value)
{
	*value = 0;
	return 0;
}

int cuDevicePrimaryCtxGetState(int device, unsigned int *flags, int *is_active)
{
	*flags = 0;
	*is_active = 1;
	return device;
}

int cuCtxGetCurrent(void **context)
{
	*context = staging;
	return 0;
}

__attribute__((destructor)) static void write_counts(void)
{
	FILE *file = fopen(getenv("STAND_IN_COUNTS") ?: "/dev/null", "a");

	if (!file)
		return;
	fprintf(file,
		"{\"cuMemcpyHtoDAsync_v2\": %lu, \"cuMemcpyDtoHAsync_v2\": %lu, \"cuStreamSynchronize\": %lu, \"launches\": %lu}\n",
		counts.uploads, counts.downloads, counts.stream_waits, counts.launches);
	fclose(file);
}
