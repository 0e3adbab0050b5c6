// SPDX-License-Identifier: GPL-2.0
/*
 * Stands in for libcuda and libamdhip64, with their names and signatures. A copy of pageable
 * memory goes through a staging buffer in the calling thread, as CUDA's manual describes, and
 * one of pinned memory only waits. The nvidia_uvm stand-in runs the kernels.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/io_uring.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "../../modules/uvm/stand_in.h"
#include "stand_in.h"

#define STAGING_SIZE (256 << 10)
#define MAX_PINNED 8
/* Enough for a copy of either kind to be slow. */
#define DMA_US 3000

static char staging[STAGING_SIZE];
static struct iovec pinned[MAX_PINNED];
static struct uvm_stand_in_result last_kernel;
static struct timespec busy_until;
static int uvm = -1, launched;

static struct iovec *find_pinned(const void *address)
{
	struct iovec *range;

	for (range = pinned; range < pinned + MAX_PINNED; range++)
		if (range->iov_base == address)
			return range;
	return NULL;
}

static int note_pinned(void *address, size_t size)
{
	struct iovec *range = find_pinned(NULL);

	if (range)
		*range = (struct iovec){ address, size };
	return !range;
}

static int copy_to_device(const void *host, size_t size)
{
	size_t at;

	for (at = 0; at < size && !find_pinned(host); at += STAGING_SIZE) {
		memcpy(staging, (const char *)host + at,
		       size - at < STAGING_SIZE ? size - at : STAGING_SIZE);
		__asm__ volatile("" : : "r"(staging) : "memory");
	}
	return usleep(DMA_US);
}

/* The CPU cannot reach it. */
static int allocate_on_device(void **address, size_t size)
{
	*address = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	return *address == MAP_FAILED;
}

int cuInit(unsigned int flags)
{
	memset(staging, 1, sizeof(staging));
	return flags != 0;
}

int cuDeviceGet(int *device, int ordinal)
{
	*device = ordinal;
	return ordinal != 0;
}

int cuDevicePrimaryCtxRetain(void **context, int device)
{
	*context = staging;
	return device != 0;
}

int cuCtxSetCurrent(void *context)
{
	return context != staging;
}

/* As the real one does, it chooses the variant. */
int cuGetProcAddress_v2(const char *name, void **function, int version, uint64_t flags, int *status)
{
	static const char *const plain[] = { "_v2", "", NULL };
	static const char *const per_thread[] = {
		"_v2_ptds", "_v2_ptsz", "_ptsz", "_v2", "", NULL
	};
	const char *const *suffix = flags & STAND_IN_PER_THREAD_STREAM ? per_thread : plain;
	void *self = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
	char symbol[64];

	for (*function = NULL; self && *suffix && !*function; suffix++) {
		snprintf(symbol, sizeof(symbol), "%s%s", name, *suffix);
		*function = dlsym(self, symbol);
	}
	*status = version < 12000;
	return !*function;
}

int cuMemAlloc_v2(void **address, size_t size)
{
	return allocate_on_device(address, size);
}

int cuMemcpyHtoD_v2(void *device, const void *host, size_t size)
{
	return device ? copy_to_device(host, size) : 1;
}

/* A tail call. */
int cuMemcpyHtoD_v2_ptds(void *device, const void *host, size_t size)
{
	return cuMemcpyHtoD_v2(device, host, size);
}

/* A nested call. */
int cuMemcpyHtoDAsync_v2_ptsz(void *device, const void *host, size_t size, void *stream)
{
	return cuMemcpyHtoD_v2(device, host, size) || stream;
}

/* io_uring pins its buffers as NVIDIA's driver does, for as long as the ring is open. */
int standInPin(void *host, size_t size)
{
	struct io_uring_params parameters = { 0 };
	long ring = syscall(SYS_io_uring_setup, 1, &parameters);

	return syscall(SYS_io_uring_register, ring, IORING_REGISTER_BUFFERS,
		       &(struct iovec){ host, size }, 1) ||
	       note_pinned(host, size);
}

int cuMemHostRegister_v2(void *host, size_t size, unsigned int flags)
{
	return standInPin(host, size) || flags;
}

int cuMemAllocManaged(void **address, size_t size, unsigned int flags)
{
	uvm = open(UVM_STAND_IN_DEVICE, O_RDWR | O_CLOEXEC);
	*address = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, uvm, 0);
	return *address == MAP_FAILED || flags != 1;
}

int standInLaunch(const void *address, size_t size)
{
	launched = 1;
	return ioctl(
		uvm, UVM_STAND_IN_LAUNCH,
		&(struct uvm_stand_in_launch){ .address = (uintptr_t)address, .length = size });
}

int standInCompute(unsigned int microseconds)
{
	clock_gettime(CLOCK_MONOTONIC, &busy_until);
	busy_until.tv_sec += (busy_until.tv_nsec / 1000 + microseconds) / 1000000;
	busy_until.tv_nsec = (busy_until.tv_nsec / 1000 + microseconds) % 1000000 * 1000;
	return 0;
}

/* The kernel runs for as many microseconds as its grid is wide. */
int cuLaunchKernel(void *function, unsigned int width)
{
	return function || (width && standInCompute(width));
}

int cuCtxSynchronize(void)
{
	int result = launched ? ioctl(uvm, UVM_STAND_IN_WAIT, &last_kernel) : 0;

	if (busy_until.tv_sec)
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &busy_until, NULL);
	launched = 0;
	return result;
}

const struct uvm_stand_in_result *standInLastKernel(void)
{
	return &last_kernel;
}

int hipMalloc(void **address, size_t size)
{
	return cuInit(0) || allocate_on_device(address, size);
}

int hipMemcpy(void *to, const void *from, size_t size, int kind)
{
	if (kind == 2)
		return !memset(to, 0, size);
	return to && kind == 1 ? copy_to_device(from, size) : 1;
}

int hipMemcpyAsync_spt(void *to, const void *from, size_t size, int kind, void *stream)
{
	return hipMemcpy(to, from, size, kind) || stream;
}

/* ROCm's driver mirrors such memory, and pins none of it. */
int hipHostMalloc(void **address, size_t size, unsigned int flags)
{
	*address = mmap(NULL, size, PROT_READ | PROT_WRITE,
			MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	return *address == MAP_FAILED || flags || note_pinned(*address, size);
}

int hipHostRegister(void *host, size_t size, unsigned int flags)
{
	return flags || note_pinned(host, size);
}

int hipHostUnregister(void *host)
{
	struct iovec *range = find_pinned(host);

	if (range)
		range->iov_base = NULL;
	return !range;
}

/* For --call. */
int standInVisit(int (*visit)(void *argument), void *argument)
{
	return visit(argument) + 1;
}
