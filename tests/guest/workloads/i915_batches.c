// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: i915_batches userptr|new|engines
 * Submits batches through i915's own ioctls, to the mock engines of tests/guest/modules/i915.
 *   userptr  a batch whose user memory is in swap, and then one whose is not
 *   new      a batch with a new buffer, whose pages the driver takes in the submit
 *   engines  from each of three processes: waited-for batches on the render and the copy
 *            engine, and one that nobody waits for
 */
#include <libdrm/i915_drm.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/common.h"

#define RENDER_MS 40
#define COPY_MS 100
#define CLIENTS 3

static int gpu;

static uint32_t create_batch(void)
{
	struct drm_i915_gem_create create = { .size = 4096 };

	REQUIRE(!ioctl(gpu, DRM_IOCTL_I915_GEM_CREATE, &create));
	return create.handle;
}

/* @data is a buffer's handle, or 0. */
static void execute(uint32_t batch, uint32_t data, unsigned int engine, unsigned int ms)
{
	struct drm_i915_gem_exec_object2 objects[] = { { .handle = batch }, { .handle = data } };
	struct drm_i915_gem_execbuffer2 request = {
		.buffers_ptr = (uintptr_t)objects,
		.buffer_count = data ? 2 : 1,
		.batch_len = 8 * ms,
		.flags = engine | I915_EXEC_BATCH_FIRST,
	};

	REQUIRE(!ioctl(gpu, DRM_IOCTL_I915_GEM_EXECBUFFER2, &request));
}

static void wait_for(uint32_t batch)
{
	struct drm_i915_gem_wait wait = { .bo_handle = batch, .timeout_ns = -1 };

	REQUIRE(!ioctl(gpu, DRM_IOCTL_I915_GEM_WAIT, &wait));
}

static void use_swapped_memory(void)
{
	struct buffer buffer = make_buffer("warm", 4 * MIB);
	struct drm_i915_gem_userptr user = { .user_ptr = (uintptr_t)buffer.bytes,
					     .user_size = buffer.size };
	struct truth truth;
	uint32_t batch;

	gpu = open_drm("i915", "card");
	batch = create_batch();
	REQUIRE(!ioctl(gpu, DRM_IOCTL_I915_GEM_USERPTR, &user));
	execute(batch, 0, I915_EXEC_RENDER, RENDER_MS);
	wait_for(batch);
	lock_all_but(&buffer);
	swap_out(&buffer);
	begin_truth(&truth);
	execute(batch, user.handle, I915_EXEC_RENDER, RENDER_MS);
	end_truth(&truth);
	wait_for(batch);
	execute(batch, user.handle, I915_EXEC_RENDER, RENDER_MS);
	wait_for(batch);
	print_truth(&truth, &buffer);
}

static void use_new_buffer(void)
{
	struct drm_i915_gem_create create = { .size = 6 * MIB };
	struct truth truth;
	uint32_t batch;

	gpu = open_drm("i915", "card");
	batch = create_batch();
	REQUIRE(!ioctl(gpu, DRM_IOCTL_I915_GEM_CREATE, &create));
	execute(batch, 0, I915_EXEC_RENDER, RENDER_MS);
	wait_for(batch);
	sleep_ms(20);
	begin_truth(&truth);
	execute(batch, create.handle, I915_EXEC_RENDER, RENDER_MS);
	end_truth(&truth);
	wait_for(batch);
	print_truth(&truth, &(struct buffer){ .size = create.size });
}

static void time_batch(uint32_t batch, unsigned int engine, const char *name, unsigned int ms)
{
	struct truth truth;

	begin_truth(&truth);
	execute(batch, 0, engine, ms);
	wait_for(batch);
	end_truth(&truth);
	print_truth_and(&truth, &(struct buffer){ 0 }, "\"ring\": \"%s\", \"batch_ns\": %lu", name,
			ms * MS);
}

static void use_engines(void)
{
	uint32_t batch;

	gpu = open_drm("i915", "card");
	batch = create_batch();
	time_batch(batch, I915_EXEC_RENDER, "rcs0", RENDER_MS);
	time_batch(batch, I915_EXEC_BLT, "bcs0", COPY_MS);
	execute(batch, 0, I915_EXEC_RENDER, 4);
	sleep_ms(200);
	close(gpu);
}

int main(int argc, char **argv)
{
	int client, status;

	REQUIRE(argc == 2);
	if (!strcmp(argv[1], "userptr")) {
		use_swapped_memory();
		return 0;
	}
	if (!strcmp(argv[1], "new")) {
		use_new_buffer();
		return 0;
	}
	for (client = 0; client < CLIENTS; client++) {
		if (!fork()) {
			use_engines();
			return 0;
		}
		REQUIRE(wait(&status) > 0 && !status);
	}
	return 0;
}
