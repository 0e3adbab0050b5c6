// SPDX-License-Identifier: GPL-2.0
/* amdgpu's render node, through libdrm. Its own buffers cannot be a file's pages, so these are raw. */
#include <soc15d.h>
#include <sys/mman.h>
#include <xf86drm.h>

#include "render.h"

/* Each submit has the next slot for its packets. */
#define SLOTS 16
#define SLOT_BYTES (32 << 10)
#define EMPTY_WORDS 8

static int fd;
static amdgpu_device_handle device;
static amdgpu_context_handle context;
static struct object packets;
static char *packet_bytes;

static struct object map_for_gpu(uint32_t handle, size_t size, uint32_t flags)
{
	static uint64_t next_address = 1UL << 32;
	struct drm_amdgpu_gem_va request = { .handle = handle,
					     .operation = AMDGPU_VA_OP_MAP,
					     .flags = AMDGPU_VM_PAGE_READABLE | flags,
					     .va_address = next_address,
					     .map_size = size };

	REQUIRE(!drmCommandWriteRead(fd, DRM_AMDGPU_GEM_VA, &request, sizeof(request)));
	next_address += 1UL << 30;
	return (struct object){ handle, request.va_address, size };
}

struct object render_allocate(uint32_t domain, size_t size)
{
	union drm_amdgpu_gem_create request = { .in = { .bo_size = size, .domains = domain } };

	REQUIRE(!drmCommandWriteRead(fd, DRM_AMDGPU_GEM_CREATE, &request, sizeof(request)));
	return map_for_gpu(request.out.handle, size, AMDGPU_VM_PAGE_WRITEABLE);
}

struct object render_register(const struct buffer *buffer)
{
	struct drm_amdgpu_gem_userptr request = {
		.addr = (uintptr_t)buffer->bytes,
		.size = buffer->size,
		.flags = AMDGPU_GEM_USERPTR_REGISTER |
			 (buffer->write ? 0 : AMDGPU_GEM_USERPTR_READONLY),
	};

	REQUIRE(!drmCommandWriteRead(fd, DRM_AMDGPU_GEM_USERPTR, &request, sizeof(request)));
	return map_for_gpu(request.handle, buffer->size,
			   buffer->write ? AMDGPU_VM_PAGE_WRITEABLE : 0);
}

struct buffer render_map(const struct object *object)
{
	union drm_amdgpu_gem_mmap request = { .in.handle = object->handle };
	char *bytes;

	REQUIRE(!drmCommandWriteRead(fd, DRM_AMDGPU_GEM_MMAP, &request, sizeof(request)));
	bytes = mmap(NULL, object->size, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
		     (off_t)request.out.addr_ptr);
	REQUIRE(bytes != MAP_FAILED);
	return (struct buffer){ bytes, object->size, .write = true };
}

void render_open(void)
{
	struct buffer mapped;
	uint32_t major, minor;

	fd = open_drm("amdgpu", "renderD");
	REQUIRE(!amdgpu_device_initialize(fd, &major, &minor, &device));
	REQUIRE(!amdgpu_cs_ctx_create(device, &context));
	packets = render_allocate(AMDGPU_GEM_DOMAIN_GTT, SLOTS * SLOT_BYTES);
	mapped = render_map(&packets);
	touch(&mapped);
	packet_bytes = mapped.bytes;
}

static uint32_t *take_slot(struct drm_amdgpu_cs_chunk_ib *job)
{
	static unsigned int taken;
	size_t offset = taken++ % SLOTS * SLOT_BYTES;

	job->va_start = packets.address + offset;
	return (uint32_t *)(packet_bytes + offset);
}

static struct drm_amdgpu_cs_chunk_ib make_empty_job(uint32_t engine)
{
	struct drm_amdgpu_cs_chunk_ib job = { .ip_type = engine, .ib_bytes = 4 * EMPTY_WORDS };

	*take_slot(&job) = PACKET3(PACKET3_NOP, EMPTY_WORDS - 2U);
	return job;
}

/* The last of the jobs leads the gang, and has the fence. */
static struct amdgpu_cs_fence submit(const struct drm_amdgpu_cs_chunk_ib *jobs, unsigned int count,
				     const struct copy *copy)
{
	const struct object *objects[] = { &packets, copy->to, copy->from, copy->also };
	struct drm_amdgpu_bo_list_entry entries[ARRAY_SIZE(objects)] = { 0 };
	struct drm_amdgpu_bo_list_in list = { .bo_info_size = sizeof(*entries),
					      .bo_info_ptr = (uintptr_t)entries };
	struct drm_amdgpu_cs_chunk chunks[3] = {
		{ AMDGPU_CHUNK_ID_BO_HANDLES, sizeof(list) / 4, (uintptr_t)&list },
	};
	struct amdgpu_cs_fence fence = { context, jobs[count - 1].ip_type,
					 .ring = jobs[count - 1].ring };
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(objects); i++)
		if (objects[i])
			entries[list.bo_number++].bo_handle = objects[i]->handle;
	for (i = 0; i < count; i++)
		chunks[1 + i] = (struct drm_amdgpu_cs_chunk){ AMDGPU_CHUNK_ID_IB, sizeof(*jobs) / 4,
							      (uintptr_t)&jobs[i] };
	REQUIRE(!amdgpu_cs_submit_raw2(device, context, 0, 1 + count, chunks, &fence.fence));
	return fence;
}

struct amdgpu_cs_fence render_submit(const struct copy *copy)
{
	struct drm_amdgpu_cs_chunk_ib jobs[2] = { { .ip_type = AMDGPU_HW_IP_DMA,
						    .ring = copy->queue } };
	uint32_t *first = take_slot(jobs), *end = first;
	unsigned int round = 0;

	do
		end = write_copy(end, copy->to->address, copy->from->address, copy->size);
	while (++round < copy->rounds);
	jobs[0].ib_bytes = 4 * (end - first);
	REQUIRE(jobs[0].ib_bytes <= SLOT_BYTES);
	if (!copy->in_gang)
		return submit(jobs, 1, copy);
	jobs[1] = make_empty_job(AMDGPU_HW_IP_COMPUTE);
	return submit(jobs, 2, copy);
}

struct amdgpu_cs_fence render_submit_empty(uint32_t engine)
{
	const struct drm_amdgpu_cs_chunk_ib job = make_empty_job(engine);

	return submit(&job, 1, &(struct copy){ 0 });
}

void render_wait(struct amdgpu_cs_fence fence)
{
	uint32_t is_done;

	REQUIRE(!amdgpu_cs_query_fence_status(&fence, 20000 * MS, 0, &is_done) && is_done);
}

void render_copy(const struct copy *copy)
{
	render_wait(render_submit(copy));
}

void render_print_clock(void)
{
	struct truth truth, best = { .wall_ns = UINT64_MAX };
	struct amdgpu_gpu_info info;
	uint64_t ticks, best_ticks = 0;
	unsigned int i;

	REQUIRE(!amdgpu_query_gpu_info(device, &info));
	for (i = 0; i < 50; i++) {
		begin_truth(&truth);
		REQUIRE(!amdgpu_query_info(device, AMDGPU_INFO_TIMESTAMP, sizeof(ticks), &ticks));
		end_truth(&truth);
		if (truth.wall_ns < best.wall_ns) {
			best = truth;
			best_ticks = ticks;
		}
	}
	print_truth_and(&best, &(struct buffer){ 0 }, "\"role\": \"clock\", \"gpu_ns\": %lu",
			best_ticks * (MS / info.gpu_counter_freq));
}
