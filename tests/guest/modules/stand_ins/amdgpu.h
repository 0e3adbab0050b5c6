/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of the stand-in for amdgpu share. A process opens it once, from one thread. */
#ifndef HFK_STAND_INS_AMDGPU_H
#define HFK_STAND_INS_AMDGPU_H

#include <drm/gpu_scheduler.h>
#include <linux/mmu_notifier.h>

#include "ioctls.h"

enum engine_id {
	GFX,
	SDMA,
	ENGINES
};

struct job {
	struct drm_sched_job base;
	struct work_struct work;
	struct dma_fence *hardware;
	unsigned int ms;
	u64 *done_ns; /* may be NULL */
};

/* It is the kfd_process too. */
struct client {
	struct list_head link;
	struct mm_struct *mm;
	struct drm_sched_entity entities[ENGINES];
	struct dma_fence *last; /* under the notifier lock */
	struct stand_in_memory memory;
	struct mmu_interval_notifier notifier;
	struct stand_in_truth truth;
	u64 submit_ns;
	u64 moved_ns;

	struct work_struct evict_work;
	struct delayed_work restore_work, userptr_work;
	u64 evicted_bytes;
	u64 stopped_since;
};

/* As the arguments of amdgpu_bo_move() stand for it. */
struct buffer {
	struct client *client;
	u64 bytes;
	unsigned int ms;
	struct dma_fence *moved;
};

int start_engines(struct device *device);
void stop_engines(void);
int join_engines(struct client *client);
void leave_engines(struct client *client);
/* Armed. Small allocations do not fail, so neither does this. */
struct job *new_job(struct client *client, enum engine_id engine, unsigned int ms);
/* Gives a reference to its finished fence. */
struct dma_fence *push_job(struct job *job);

int amdgpu_bo_move(struct buffer *buffer, bool evict, void *context, void *to, void *hop);
void fault_in(struct client *client);

extern const struct mmu_interval_notifier_ops compute_notifier;
void open_compute(struct client *client);
void finish_compute(struct client *client);
void close_compute(struct client *client);
long compute_ioctl(struct client *client, unsigned int command, unsigned long argument);

#endif
