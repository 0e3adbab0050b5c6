// SPDX-License-Identifier: GPL-2.0
/* Goes through each way to stall on the stand-ins for amdgpu and nouveau, a process for each. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../modules/stand_ins/ioctls.h"
#include "common/common.h"

#define MOVED_BYTES (6144 * MIB)
/* So that what came before is on no job's path. */
#define REST_MS 15

static void print_role(const char *role, const struct stand_in_truth *truth)
{
	printf("{\"role\": \"%s\", \"pid\": %d, \"context\": %llu, \"seqno\": %llu, ", role,
	       getpid(), truth->context, truth->seqno);
	printf("\"fault_ns\": %llu, \"move_call_ns\": %llu, \"lock_ns\": %llu, ", truth->fault_ns,
	       truth->move_call_ns, truth->lock_ns);
	printf("\"move_wait_ns\": %llu, \"notifier_ns\": %llu, \"stopped_ns\": %llu, ",
	       truth->move_wait_ns, truth->notifier_ns, truth->stopped_ns);
	printf("\"bytes\": %lu}\n", MOVED_BYTES);
	fflush(stdout);
}

static int open_device(const char *path)
{
	int fd = open(path, O_RDWR);

	REQUIRE(fd >= 0);
	return fd;
}

static void finish(int gpu, const char *role)
{
	struct stand_in_truth truth;

	REQUIRE(!ioctl(gpu, STAND_IN_FINISH, &truth));
	print_role(role, &truth);
}

static void submit(int gpu, struct stand_in_submit request)
{
	REQUIRE(!ioctl(gpu, STAND_IN_CS, &request));
}

static struct buffer registered(int gpu, size_t size, bool for_compute)
{
	struct buffer buffer = map_anonymous(size);
	struct stand_in_memory memory = { (uintptr_t)buffer.bytes, size, for_compute };

	REQUIRE(!ioctl(gpu, STAND_IN_REGISTER, &memory));
	return buffer;
}

static void discard(const struct buffer *buffer)
{
	REQUIRE(!madvise(buffer->bytes, buffer->size, MADV_DONTNEED));
}

static pid_t start(void (*scene)(int gpu))
{
	pid_t child = fork();

	REQUIRE(child >= 0);
	if (!child) {
		scene(open_device("/dev/" STAND_IN_AMDGPU));
		_exit(0);
	}
	return child;
}

static void join(pid_t child)
{
	int status;

	REQUIRE(waitpid(child, &status, 0) == child && !status);
}

static void userptr(int gpu)
{
	registered(gpu, 4 * MIB, false);
	sleep_ms(REST_MS);
	submit(gpu, (struct stand_in_submit){ .run_ms = 1 });
	finish(gpu, "userptr");
}

static void move(int gpu)
{
	sleep_ms(REST_MS);
	submit(gpu, (struct stand_in_submit){ MOVED_BYTES, .move_ms = 100, .run_ms = 1 });
	finish(gpu, "move");
}

static int discarding[2];

static void submit_behind_notifier(int gpu)
{
	char byte;

	REQUIRE(read(discarding[0], &byte, 1) == 1);
	sleep_ms(60);
	submit(gpu, (struct stand_in_submit){ .run_ms = 1 });
	finish(gpu, "behind");
}

static void discard_busy_buffer(int gpu)
{
	struct buffer buffer;
	pid_t other;

	REQUIRE(!pipe(discarding));
	other = start(submit_behind_notifier);
	buffer = registered(gpu, 64 << 10, false);
	submit(gpu, (struct stand_in_submit){ .run_ms = 250 });
	REQUIRE(write(discarding[1], "", 1) == 1);
	discard(&buffer);
	submit(gpu, (struct stand_in_submit){ .run_ms = 1 });
	finish(gpu, "invalidator");
	join(other);
}

/* The job with a fence runs throughout, and is not stopped. */
static void stop_for_userptr(int gpu)
{
	struct buffer buffer = registered(gpu, MIB, true);

	submit(gpu, (struct stand_in_submit){ .run_ms = 150 });
	discard(&buffer);
	finish(gpu, "kfd-userptr");
}

static void stop_for_ttm(int gpu)
{
	REQUIRE(!ioctl(gpu, STAND_IN_EVICT, MOVED_BYTES));
	finish(gpu, "kfd-ttm");
}

static void suspend(int gpu)
{
	REQUIRE(!ioctl(gpu, STAND_IN_SUSPEND));
	finish(gpu, "suspend");
}

int main(void)
{
	void (*const scenes[])(int gpu) = { userptr,	      move,	    discard_busy_buffer,
					    stop_for_userptr, stop_for_ttm, suspend };
	struct stand_in_truth truth;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(scenes); i++)
		join(start(scenes[i]));
	REQUIRE(!ioctl(open_device("/dev/" STAND_IN_NOUVEAU), STAND_IN_PUSHBUF, &truth));
	print_role("nouveau", &truth);
	return 0;
}
