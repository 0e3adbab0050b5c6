// SPDX-License-Identifier: GPL-2.0
/* Jobs on vgem's and qxl's own buffers, and on the test driver's ways to reach user memory. */
#include <libdrm/drm.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "patient.h"

#define RESTORE_MS 70

struct gpu_buffer {
	struct buffer memory;
	uint32_t handle;
};

static struct gpu_buffer create(int device, size_t size)
{
	struct drm_mode_create_dumb request = { .width = 1024, .height = size / 4096, .bpp = 32 };
	struct drm_mode_map_dumb where = { 0 };
	char *bytes;

	REQUIRE(!ioctl(device, DRM_IOCTL_MODE_CREATE_DUMB, &request));
	where.handle = request.handle;
	REQUIRE(!ioctl(device, DRM_IOCTL_MODE_MAP_DUMB, &where));
	bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, device, (off_t)where.offset);
	REQUIRE(bytes != MAP_FAILED);
	return (struct gpu_buffer){ { bytes, size, true }, request.handle };
}

static void destroy(int device, const struct gpu_buffer *buffer)
{
	struct drm_mode_destroy_dumb request = { buffer->handle };

	REQUIRE(!munmap(buffer->memory.bytes, buffer->memory.size));
	REQUIRE(!ioctl(device, DRM_IOCTL_MODE_DESTROY_DUMB, &request));
}

static void new_gpu_buffers(void)
{
	int device = open_drm("vgem", "card"), step;
	struct gpu_buffer buffer = { 0 };

	start_clock();
	for (step = 0; step < STEPS; step++) {
		if (!step || !follows("reuse-gpu-buffers"))
			buffer = create(device, 8 * MIB);
		use(&buffer.memory);
		if (!follows("reuse-gpu-buffers"))
			destroy(device, &buffer);
	}
	stop_clock();
}

/* Three buffers are alive at a time, or else one. */
static void many_ttm_buffers(void)
{
	int device = open_drm("qxl", "card"), step, kept = follows("fewer-buffers") ? 1 : 3;
	struct gpu_buffer buffers[3];

	start_clock();
	for (step = 0; step < 2 * STEPS; step++) {
		if (step >= kept)
			destroy(device, &buffers[step % kept]);
		buffers[step % kept] = create(device, 4 * MIB);
		use(&buffers[step % kept].memory);
	}
	stop_clock();
}

static void *prefetch(void *region)
{
	REQUIRE(!timer_ioctl(TIMERGPU_IOCTL_PREFETCH, region));
	return NULL;
}

static void device_faults(void)
{
	struct buffer buffer = make_buffer("cold-file", 3 * MIB);
	uint32_t region = map_on_demand(&buffer);
	pthread_t prefetcher = 0;

	start_clock();
	if (follows("prefetch-to-device"))
		prefetcher = start_small_thread(prefetch, &region);
	wait_for_gpu(600);
	if (prefetcher)
		pthread_join(prefetcher, NULL);
	REQUIRE(!timer_ioctl(TIMERGPU_IOCTL_TRANSFER, &region));
	stop_clock();
}

static void upload(void)
{
	struct job job = new_job("upload", TIMERGPU_DMA, 0);

	submit_and_await(&job);
}

static void register_and_unmap(void)
{
	struct buffer staging = make_buffer("warm", 64 << 10), tensor;
	int step;

	start_clock();
	if (follows("keep-registered"))
		map_resident(&staging, RESTORE_MS);
	for (step = 0; step < STEPS; step++) {
		tensor = make_buffer("warm", staging.size);
		if (follows("keep-registered"))
			memcpy(staging.bytes, tensor.bytes, staging.size);
		else
			map_resident(&tensor, RESTORE_MS);
		upload();
		REQUIRE(!munmap(tensor.bytes, tensor.size));
	}
	upload();
	stop_clock();
}

const struct shape on_drivers[] = {
	{ "new-gpu-buffers", new_gpu_buffers },
	{ "many-ttm-buffers", many_ttm_buffers },
	{ "device-faults", device_faults },
	{ "register-and-unmap", register_and_unmap },
	{ 0 },
};
