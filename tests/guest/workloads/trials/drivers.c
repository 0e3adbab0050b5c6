// SPDX-License-Identifier: GPL-2.0
/* The buffers of real drivers: vgem, virtio-gpu, udmabuf, qxl, which uses TTM, and test_hmm. */
#include <fcntl.h>
#include <libdrm/drm.h>
#include <libdrm/qxl_drm.h>
#include <linux/udmabuf.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "trial.h"

/* As tests/rig/boot gives it. */
#define QXL_VRAM (32 * MIB)

/* The kernel installs no header for test_hmm. */
struct mirror_request {
	uint64_t address, copy, pages, pages_done, faults;
};

#define MIRROR_MIGRATE_TO_DEVICE _IOWR('H', 0x02, struct mirror_request)

static int device = -1, memfd;
static off_t offset;

static void reopen(const char *driver, struct sample *sample, size_t size)
{
	close(device);
	device = open_drm(driver, "card");
	sample->buffer = map_anonymous(size);
}

/* Returns where to map it. */
static off_t create_dumb(size_t size)
{
	struct drm_mode_create_dumb create = { .width = 1024, .height = size / 4096, .bpp = 32 };
	struct drm_mode_map_dumb where = { 0 };

	REQUIRE(!ioctl(device, DRM_IOCTL_MODE_CREATE_DUMB, &create));
	where.handle = create.handle;
	REQUIRE(!ioctl(device, DRM_IOCTL_MODE_MAP_DUMB, &where));
	return (off_t)where.offset;
}

static void map_dumb(struct sample *sample)
{
	REQUIRE(mmap(sample->buffer.bytes, sample->buffer.size, PROT_READ | PROT_WRITE,
		     MAP_SHARED | MAP_FIXED, device, offset) != MAP_FAILED);
}

/* vgem takes the pages as the buffer is mapped. */
static void create_on_vgem(struct sample *sample, size_t size)
{
	reopen("vgem", sample, size);
	offset = create_dumb(size);
}

static void open_virtio_gpu(struct sample *sample, size_t size)
{
	reopen("virtio_gpu", sample, size);
}

static void create_buffer(struct sample *sample)
{
	create_dumb(sample->buffer.size);
}

static void swap_memfd_out(struct sample *sample, size_t size)
{
	memfd = swapped_memfd(&sample->buffer, size);
	device = open("/dev/udmabuf", O_RDWR | O_CLOEXEC);
}

static void create_udmabuf(struct sample *sample)
{
	struct udmabuf_create create = { .memfd = memfd, .size = sample->buffer.size };

	REQUIRE(ioctl(device, UDMABUF_CREATE, &create) >= 0);
}

static void allocate_vram(size_t size)
{
	struct drm_qxl_alloc create = { .size = MIB };

	for (; size; size -= MIB)
		REQUIRE(!ioctl(device, DRM_IOCTL_QXL_ALLOC, &create));
}

static void fill_vram(struct sample *sample, size_t size)
{
	reopen("qxl", sample, size);
	limit_ttm(1024 * MIB);
	allocate_vram(QXL_VRAM);
}

static void overfill_vram(struct sample *sample)
{
	allocate_vram(sample->buffer.size);
}

/* TTM takes all of a buffer's pages at its first fault. */
static void touch_first_page(struct sample *sample)
{
	touch(&(struct buffer){ .bytes = sample->buffer.bytes, .size = 1 });
}

static void map_new_on_qxl(struct sample *sample)
{
	offset = create_dumb(sample->buffer.size);
	map_dumb(sample);
}

static void create_on_qxl(struct sample *sample, size_t size)
{
	reopen("qxl", sample, size);
	limit_ttm(1024 * MIB);
	map_new_on_qxl(sample);
}

/* The next buffer pushes this one out. */
static void fill_ttm(struct sample *sample, size_t size)
{
	create_on_qxl(sample, size);
	touch_first_page(sample);
	limit_ttm(size + size / 2);
	map_new_on_qxl(sample);
}

static void push_out_of_ttm(struct sample *sample, size_t size)
{
	off_t first;

	lock_all_but(&(struct buffer){ 0 });
	create_on_qxl(sample, size);
	/* Newer kernels write no page of zeroes to swap. */
	memset(sample->buffer.bytes, 0x5a, size);
	first = offset;
	limit_ttm(size + size / 2);
	map_new_on_qxl(sample);
	touch_first_page(sample);
	limit_ttm(1024 * MIB);
	reclaim_to_disk(size);
	offset = first;
	map_dumb(sample);
}

static void move_to_device(struct sample *sample, size_t size)
{
	struct buffer copy = make_buffer("warm", size);
	struct mirror_request request = { .copy = (uintptr_t)copy.bytes,
					  .pages = size / getpagesize() };

	sample->buffer = make_buffer("warm", size);
	request.address = (uintptr_t)sample->buffer.bytes;
	close(device);
	device = open("/dev/hmm_dmirror0", O_RDWR | O_CLOEXEC);
	REQUIRE(!ioctl(device, MIRROR_MIGRATE_TO_DEVICE, &request));
	REQUIRE(request.pages_done == request.pages);
}

const struct trial driver_trials[] = {
	{ .name = "on-device", .prepare = move_to_device },
	{ .name = "vgem-new", .prepare = create_on_vgem, .suffer = map_dumb },
	{ .name = "virtio-gpu-new", .prepare = open_virtio_gpu, .suffer = create_buffer },
	{ .name = "udmabuf-swapped", .prepare = swap_memfd_out, .suffer = create_udmabuf },
	{ .name = "ttm-new", .prepare = create_on_qxl, .suffer = touch_first_page },
	{ .name = "ttm-evict", .prepare = fill_vram, .suffer = overfill_vram },
	{ .name = "ttm-full", .prepare = fill_ttm, .suffer = touch_first_page },
	{ .name = "ttm-swapped", .prepare = push_out_of_ttm, .suffer = touch_first_page },
	{ 0 },
};
