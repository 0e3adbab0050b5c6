/* SPDX-License-Identifier: LGPL-2.1 */
/* How each driver's fences become jobs. An unknown driver gets the defaults, which are all zero. */
#ifndef HFK_MODEL_DRIVERS_DRIVERS_H
#define HFK_MODEL_DRIVERS_DRIVERS_H

#include "base/base.h"

struct hfk_job;
struct hfk_model;

struct hfk_fence_rules {
	const char *name;
	const char *timeline; /* if the rules are for only one */
	bool (*has_timeline)(const char *name); /* or for some */
	bool not_work; /* containers, stubs and eviction fences */
	bool is_chain; /* each stands for one other fence */
	bool is_scheduler;
	bool behind_scheduler; /* its fences are only ever parts of the scheduler's jobs */
	bool submits_at_emit; /* and not at init */
	bool copy; /* its engines are copy engines */
	bool no_device; /* so its jobs wait for no device's faults */
	bool software; /* a program signals its fences, and no device's work shows */
	/* Whether a fence that this ioctl creates is the driver's own job. */
	bool (*is_own_job)(u32 ioctl);
	/* The same, where the ioctl alone does not tell. */
	bool (*is_own)(const struct hfk_model *model, const struct hfk_job *job);
};

extern const struct hfk_fence_rules hfk_driver_virtio_gpu;
extern const struct hfk_fence_rules hfk_driver_amdgpu, hfk_driver_amdgpu_copy;
extern const struct hfk_fence_rules hfk_driver_nouveau, hfk_driver_nouveau_scheduler;
extern const struct hfk_fence_rules hfk_driver_nouveau_copy, hfk_driver_nouveau_kernel;

const struct hfk_fence_rules *hfk_fence_rules_find(const char *name, const char *timeline);

#endif
