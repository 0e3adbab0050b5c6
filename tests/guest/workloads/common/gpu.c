// SPDX-License-Identifier: GPL-2.0
#include <libdrm/drm.h>
#include <sys/ioctl.h>

#include "gpu.h"

/* Debian's libdrm leaves out vgem's header. */
struct vgem_attach {
	uint32_t handle, flags, fence, pad;
};

struct vgem_signal {
	uint32_t fence, flags;
};

#define VGEM_ATTACH DRM_IOWR(DRM_COMMAND_BASE + 1, struct vgem_attach)
#define VGEM_SIGNAL DRM_IOW(DRM_COMMAND_BASE + 2, struct vgem_signal)

static int vgem, timergpu;
static uint32_t vgem_object;

void open_vgem(void)
{
	struct drm_mode_create_dumb create = { .width = 16, .height = 16, .bpp = 32 };

	vgem = open_drm("vgem", "card");
	REQUIRE(!ioctl(vgem, DRM_IOCTL_MODE_CREATE_DUMB, &create));
	vgem_object = create.handle;
}

void open_gpus(void)
{
	open_vgem();
	timergpu = open_drm("timergpu", "renderD");
}

uint32_t begin_job(void)
{
	struct vgem_attach attach = { .handle = vgem_object };

	REQUIRE(!ioctl(vgem, VGEM_ATTACH, &attach));
	return attach.fence;
}

void end_job(uint32_t fence)
{
	struct vgem_signal signal = { .fence = fence };

	REQUIRE(!ioctl(vgem, VGEM_SIGNAL, &signal));
}

void run_job(void)
{
	end_job(begin_job());
}

void run_timer_job(const struct buffer *buffer, enum timergpu_access access, unsigned int ms)
{
	struct timergpu_submit submit = {
		.address = buffer ? (uintptr_t)buffer->bytes : 0,
		.length = buffer ? buffer->size : 0,
		.access = access,
		.duration_ns = ms * MS,
	};

	REQUIRE(!ioctl(timergpu, TIMERGPU_IOCTL_SUBMIT, &submit));
}

int timer_ioctl(unsigned long request, void *argument)
{
	return ioctl(timergpu, request, argument);
}

uint32_t create_syncobj(void)
{
	struct drm_syncobj_create create = { 0 };

	REQUIRE(!ioctl(timergpu, DRM_IOCTL_SYNCOBJ_CREATE, &create));
	return create.handle;
}

void destroy_syncobj(uint32_t handle)
{
	struct drm_syncobj_destroy destroy = { .handle = handle };

	REQUIRE(!ioctl(timergpu, DRM_IOCTL_SYNCOBJ_DESTROY, &destroy));
}

uint32_t queue_timer_job(uint64_t point, unsigned int ms)
{
	struct timergpu_submit submit = {
		.duration_ns = ms * MS,
		.signal = { .syncobj = create_syncobj(), .point = point },
	};

	REQUIRE(!ioctl(timergpu, TIMERGPU_IOCTL_SUBMIT, &submit));
	return submit.signal.syncobj;
}

void await_syncobj(uint32_t handle, uint64_t point)
{
	struct drm_syncobj_wait binary = {
		.handles = (uintptr_t)&handle,
		.count_handles = 1,
		.timeout_nsec = INT64_MAX,
	};
	struct drm_syncobj_timeline_wait timeline = {
		.handles = (uintptr_t)&handle,
		.points = (uintptr_t)&point,
		.count_handles = 1,
		.timeout_nsec = INT64_MAX,
	};

	if (point)
		REQUIRE(!ioctl(timergpu, DRM_IOCTL_SYNCOBJ_TIMELINE_WAIT, &timeline));
	else
		REQUIRE(!ioctl(timergpu, DRM_IOCTL_SYNCOBJ_WAIT, &binary));
}
