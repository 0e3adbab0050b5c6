/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of the test driver share. */
#ifndef HFK_TIMERGPU_DRIVER_H
#define HFK_TIMERGPU_DRIVER_H

#include <linux/mmu_notifier.h>
#include <drm/drm_file.h>
#include <drm/gpu_scheduler.h>

#include "compat.h"
#include "timergpu.h"

#define RINGS 2
/* As on amdgpu, so a job may be on the ring and not yet started. */
#define JOBS_ON_A_RING 2

/* One open file. */
struct client {
	struct drm_sched_entity entities[RINGS];
	struct mutex submit_lock; /* jobs must be pushed in the order that they were armed */
	struct xarray jobs; /* whose truth has not been read */
	atomic_t jobs_in_flight;
	struct xarray demand_regions;
	struct mutex resident_lock; /* for the list */
	struct list_head resident_regions;
	struct delayed_work restore;
	/* Under timergpu_lock. */
	struct timergpu_totals totals;
	u64 paused_since; /* 0 while its jobs may run */
	bool invalidated; /* since the restore last began */
};

/* The device's pass over an on-demand region, which stops at each part that is not mapped. */
struct transfer {
	struct work_struct work;
	struct demand_region *region;
	void (*done)(struct transfer *transfer);
	unsigned long part;
	u64 raised_ns, fault_ns, faults;
};

struct job {
	struct drm_sched_job base;
	struct kref references;
	struct client *client;
	struct dma_fence *hardware_fence;
	struct transfer transfer;
#ifdef SCHEDULER_LACKS_ARM
	struct xarray dependencies;
#endif
	/* Under timergpu_lock, once pushed. */
	struct list_head on_ring;
	struct timergpu_job_truth truth;
	u64 remaining_ns;
	u64 paused_since;
	bool faulting;
};

/* main.c */
extern spinlock_t timergpu_lock; /* the state of the hardware; taken in its interrupt */
extern struct workqueue_struct *timergpu_workers;
const char *timergpu_driver_name(struct dma_fence *fence);

/* direct.c */
struct dma_fence *timergpu_start_direct(const struct timergpu_submit *submit);
void timergpu_drain_direct(void);

/* job.c */
extern const struct drm_sched_backend_ops timergpu_job_ops;
int timergpu_open_jobs(struct client *client);
void timergpu_close_jobs(struct client *client);
struct dma_fence *timergpu_queue_job(struct drm_file *file, struct timergpu_submit *submit,
				     const struct timergpu_job_truth *so_far);
int timergpu_job_truth_ioctl(struct drm_device *device, void *data, struct drm_file *file);

/* scheduler.c */
int timergpu_init_scheduler(struct drm_gpu_scheduler *scheduler, const char *name,
			    struct device *device);
int timergpu_init_base(struct job *job, struct drm_sched_entity *entity);
/* Takes over the reference. */
int timergpu_depend_on(struct job *job, struct dma_fence *fence);
int timergpu_depend_on_parts(struct job *job, struct dma_fence *whole);
struct dma_fence *timergpu_next_dependency(struct drm_sched_job *base,
					   struct drm_sched_entity *entity);
int timergpu_arm_base(struct job *job);
void timergpu_push_base(struct job *job);
void timergpu_clean_base(struct job *job);

/* ring.c */
int timergpu_start_rings(struct device *device);
void timergpu_stop_rings(void);
struct drm_gpu_scheduler *timergpu_scheduler(unsigned int index);
struct dma_fence *timergpu_run_job(struct drm_sched_job *base);
/* Under timergpu_lock, after a client was paused or resumed. */
void timergpu_update_rings(void);
int timergpu_finish_ioctl(struct drm_device *device, void *data, struct drm_file *file);

/* memory.c */
bool timergpu_valid_range(u64 address, u64 length);
int timergpu_mirror(struct mmu_interval_notifier *notifier, unsigned long start,
		    unsigned long length, bool write);
int timergpu_reach_buffer(const struct timergpu_submit *submit, struct timergpu_job_truth *truth);

/* demand.c */
/* Returns false, and never calls @done, if all of the region is mapped. */
bool timergpu_start_transfer(struct transfer *transfer, void (*done)(struct transfer *transfer));
void timergpu_close_demand(struct client *client);
int timergpu_map_on_demand_ioctl(struct drm_device *device, void *data, struct drm_file *file);
int timergpu_transfer_ioctl(struct drm_device *device, void *data, struct drm_file *file);
int timergpu_prefetch_ioctl(struct drm_device *device, void *data, struct drm_file *file);

/* pause.c */
void timergpu_open_resident(struct client *client);
void timergpu_close_resident(struct client *client);
int timergpu_map_resident_ioctl(struct drm_device *device, void *data, struct drm_file *file);

#endif
