/* SPDX-License-Identifier: GPL-2.0 */
/* amdgpu's render node, through libdrm. */
#ifndef HFK_AMDGPU_RENDER_H
#define HFK_AMDGPU_RENDER_H

#include <amdgpu.h>
#include <amdgpu_drm.h>

#include "case.h"

struct object {
	uint32_t handle;
	uint64_t address; /* for the GPU */
	size_t size;
};

/* Copies @size bytes @rounds times, and once if that is 0. */
struct copy {
	const struct object *to, *from;
	size_t size;
	unsigned int rounds;
	/* The context has a queue for each of the two engines. */
	unsigned int queue;
	/* A buffer that the job has, and does not use. */
	const struct object *also;
	/* With an empty job on the compute ring, as a gang. */
	bool in_gang;
};

void render_open(void);
struct object render_allocate(uint32_t domain, size_t size);
/* The GPU only reads it, unless the buffer is for writing. */
struct object render_register(const struct buffer *buffer);
struct buffer render_map(const struct object *object);
struct amdgpu_cs_fence render_submit(const struct copy *copy);
/* A job that does nothing, for a ring that has no copy engine. */
struct amdgpu_cs_fence render_submit_empty(uint32_t engine);
void render_wait(struct amdgpu_cs_fence fence);
void render_copy(const struct copy *copy);
/* Prints a line of truth that has the GPU's clock at some moment within it. */
void render_print_clock(void);

#endif
