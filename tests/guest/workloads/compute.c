// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: compute [--seccomp] SHAPE [BUFFER]
 * Reaches the stand-in runtime as CUDA's own does: through dlopen and cuGetProcAddress.
 * Prints its own measurement of each piece of work, with a role.
 */
#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "../modules/uvm/stand_in.h"
#include "common/common.h"
#include "runtime/stand_in.h"

#define SIZE (2 * MIB)
#define HOST_TO_DEVICE 1
#define DEVICE_TO_HOST 2
#define BREAKPOINT 0xcc

#define EXPORTED(name) ((__typeof__(name) *)exported(#name))
#define DRIVER(name) ((__typeof__(name) *)from_driver(#name, 0))
#define DRIVER_V2(name) ((__typeof__(name##_v2) *)from_driver(#name, 0))
#define PER_THREAD(name) from_driver(#name, STAND_IN_PER_THREAD_STREAM)

#define MEASURE(role, buffer, statement)                                   \
	do {                                                               \
		struct truth truth;                                        \
		begin_truth(&truth);                                       \
		statement;                                                 \
		end_truth(&truth);                                         \
		print_truth_and(&truth, buffer, "\"role\": \"%s\"", role); \
	} while (0)

static const char *buffer_kind = "swap";
static void *library, *device;
static __typeof__(cuMemcpyHtoD_v2) *copy;

static void *exported(const char *name)
{
	void *function = dlsym(library, name);

	REQUIRE(function);
	return function;
}

static void *from_driver(const char *name, uint64_t flags)
{
	void *function;
	int status;

	REQUIRE(!EXPORTED(cuGetProcAddress_v2)(name, &function, 12000, flags, &status));
	return function;
}

static void load(const char *name)
{
	library = dlopen(name, RTLD_NOW);
	REQUIRE(library);
}

static void start_cuda(void)
{
	load("libcuda.so.1");
	REQUIRE(!DRIVER(cuInit)(0) && !DRIVER_V2(cuMemAlloc)(&device, SIZE));
	copy = DRIVER_V2(cuMemcpyHtoD);
}

/* Ends the start-up, faults the code in, and leaves time to spare. */
static void warm_up(void)
{
	struct buffer none = { 0 };

	MEASURE("first", &none, REQUIRE(!copy(device, &none, sizeof(none))));
	sleep_ms(20);
}

/* The very first call, straight after the dlopen. */
static void at_once(void)
{
	struct buffer buffer = make_buffer(buffer_kind, SIZE);

	start_cuda();
	MEASURE("copy", &buffer, REQUIRE(!copy(device, buffer.bytes, SIZE)));
}

static void after_other_paging(void)
{
	struct buffer buffer = make_buffer(buffer_kind, SIZE),
		      other = make_buffer("swap", SIZE / 2);

	start_cuda();
	copy = PER_THREAD(cuMemcpyHtoD);
	warm_up();
	MEASURE("before", &other, touch(&other));
	MEASURE("copy", &buffer, REQUIRE(!copy(device, buffer.bytes, SIZE)));
}

static void just_written(void)
{
	struct buffer buffer = make_buffer("untouched", SIZE), other = make_buffer("warm", SIZE);
	__typeof__(cuMemcpyHtoDAsync_v2_ptsz) *copy_later;

	start_cuda();
	copy_later = PER_THREAD(cuMemcpyHtoDAsync);
	REQUIRE(!EXPORTED(standInPin)(other.bytes, SIZE));
	warm_up();
	MEASURE("before", &buffer, touch(&buffer));
	MEASURE("copy", &buffer, REQUIRE(!copy(device, buffer.bytes, SIZE)));
	MEASURE("async", &buffer, REQUIRE(!copy_later(device, buffer.bytes, SIZE, NULL)));
	REQUIRE(!DRIVER_V2(cuMemHostRegister)(buffer.bytes, SIZE, 0));
	REQUIRE(!copy(device, buffer.bytes, SIZE) && !copy(device, other.bytes, SIZE));
}

static void managed(void)
{
	struct buffer buffer = { .size = 4 * SIZE };
	const struct uvm_stand_in_result *kernel;
	__typeof__(cuCtxSynchronize) *synchronise;
	struct truth truth;

	start_cuda();
	synchronise = DRIVER(cuCtxSynchronize);
	kernel = EXPORTED(standInLastKernel)();
	REQUIRE(!DRIVER(cuMemAllocManaged)((void **)&buffer.bytes, buffer.size, 1));
	REQUIRE(!synchronise() && !EXPORTED(standInLaunch)(buffer.bytes, buffer.size));
	sleep_ms(20);
	begin_truth(&truth);
	REQUIRE(!synchronise());
	end_truth(&truth);
	print_truth_and(&truth, &buffer, "\"kernel_end_ns\": %llu, \"service_ns\": %llu",
			kernel->end_ns, kernel->service_ns);
}

static void hip(void)
{
	struct buffer buffer = make_buffer(buffer_kind, SIZE);
	void *allocated;

	load("libamdhip64.so.6");
	REQUIRE(!EXPORTED(hipMalloc)(&device, SIZE));
	__typeof__(hipMemcpy) *hip_copy = EXPORTED(hipMemcpy);

	MEASURE("copy", &buffer, REQUIRE(!hip_copy(device, buffer.bytes, SIZE, HOST_TO_DEVICE)));
	REQUIRE(!EXPORTED(hipHostMalloc)(&allocated, SIZE, 0));
	REQUIRE(!hip_copy(device, allocated, SIZE, HOST_TO_DEVICE));
	REQUIRE(!EXPORTED(hipHostRegister)(buffer.bytes, SIZE, 0));
	REQUIRE(!hip_copy(device, buffer.bytes, SIZE, HOST_TO_DEVICE));
	REQUIRE(!EXPORTED(hipHostUnregister)(buffer.bytes));
	REQUIRE(!EXPORTED(hipMemcpyAsync_spt)(device, buffer.bytes, SIZE, HOST_TO_DEVICE, NULL));
	REQUIRE(!hip_copy(allocated, device, 1, DEVICE_TO_HOST));
}

static int visit_buffer(void *buffer)
{
	touch(buffer);
	return copy(device, ((struct buffer *)buffer)->bytes, SIZE);
}

static void chosen(void)
{
	struct buffer buffer = make_buffer(buffer_kind, SIZE);
	__typeof__(standInVisit) *visit;

	start_cuda();
	visit = EXPORTED(standInVisit);
	MEASURE("copy", &buffer, REQUIRE(visit(visit_buffer, &buffer) == 1));
}

static void await_cue(void)
{
	char cue;

	fprintf(stderr, "%s\n", *(unsigned char *)copy == BREAKPOINT ? "probed" : "unprobed");
	REQUIRE(read(STDIN_FILENO, &cue, 1) == 1);
}

static int wait_inside(void *unused)
{
	await_cue();
	return !!unused;
}

/* It says at each of three cues whether its code has a breakpoint. The second is inside a call. */
static void on_cue(void)
{
	struct buffer buffer = make_buffer(buffer_kind, SIZE);

	start_cuda();
	await_cue();
	MEASURE("copy", &buffer, REQUIRE(!copy(device, buffer.bytes, SIZE)));
	REQUIRE(EXPORTED(standInVisit)(wait_inside, NULL) == 1);
	await_cue();
}

/* As a real runtime does, it opens its device only once it is loaded. */
static void opens_gpu(void)
{
	struct buffer buffer = make_buffer(buffer_kind, SIZE);

	start_cuda();
	open_drm("vgem", "card");
	MEASURE("copy", &buffer, REQUIRE(!copy(device, buffer.bytes, SIZE)));
}

static void silent(void)
{
	load("libnccl.so.2");
	start_cuda();
}

static void many(void)
{
	struct buffer none = { 0 };
	__typeof__(cuCtxSynchronize) *synchronise;
	struct truth truth;
	int i;

	start_cuda();
	synchronise = DRIVER(cuCtxSynchronize);
	begin_truth(&truth);
	for (i = 0; i < 2000; i++)
		synchronise();
	end_truth(&truth);
	print_truth(&truth, &none);
}

/* Kills at the numbers that x86-64 left unused until uretprobe took one, as old filters do. */
static void forbid_unknown_system_calls(void)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, 335, 0, 3),
		BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, 424, 0, 1),
		BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, 450, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { ARRAY_SIZE(filter), filter };

	REQUIRE(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
		!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program));
}

static void unknown_system_call(void)
{
	syscall(400);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} shapes[] = {
		{ "at-once", at_once },
		{ "after-paging", after_other_paging },
		{ "written", just_written },
		{ "managed", managed },
		{ "hip", hip },
		{ "chosen", chosen },
		{ "on-cue", on_cue },
		{ "opens-gpu", opens_gpu },
		{ "silent", silent },
		{ "many", many },
		{ "unknown-system-call", unknown_system_call },
	};
	size_t i;

	if (argc > 1 && !strcmp(argv[1], "--seccomp")) {
		forbid_unknown_system_calls();
		argv++;
	}
	REQUIRE(argv[1]);
	buffer_kind = argv[2] ?: buffer_kind;
	for (i = 0; argv[1] && strcmp(argv[1], shapes[i].name) != 0; i++)
		REQUIRE(i + 1 < ARRAY_SIZE(shapes));
	shapes[i].run();
	return 0;
}
