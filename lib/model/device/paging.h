/* SPDX-License-Identifier: LGPL-2.1 */
/* The paging that kernel workers have done for a process's devices, until a job is charged. */
#ifndef HFK_MODEL_DEVICE_PAGING_H
#define HFK_MODEL_DEVICE_PAGING_H

#include "model/device/invalidations.h"

#define HFK_LATEST_BURSTS 16
/* How long a job waits to be completed, to see whether the device's paging goes on without it. */
#define HFK_GRACE_NS (2 * NS_PER_MS)

/* A driver's way of serving a device's faults. Its address is its identity. */
struct hfk_fault_handler {
	const char *driver;
	bool own_jobs; /* the device is a NIC, whose faults hold up no GPU job and no call */
	bool without_fences; /* it serves queues that make none, so only a call can wait for it */
	bool prefetches; /* nobody waits for this work */
};

/* A run of a device's faults in one buffer. Whoever waits for one of them waits for all. */
struct hfk_fault_burst {
	unsigned int references;
	const struct hfk_fault_handler *handler; /* NULL outside a handler call */
	struct hfk_mapping *mapping;
	u64 begin;
	u64 end; /* of the last call that has returned */
	u64 last_begin;
	unsigned int serving; /* calls under way */
	bool jobless; /* some of it ran with no job in flight */
	bool without_fences; /* as for a fault handler */
	bool over; /* later faults are another burst */
	bool pause; /* it is a pause, or the restore that ended one, and so it is over */
};

/* It holds its names and its burst. */
struct hfk_device_sum {
	struct hfk_paging paging;
	struct hfk_task *worker;
	struct hfk_fault_burst *burst;
	u64 epoch;
};

/* Ready for use when zeroed. */
struct hfk_device_paging {
	struct hfk_device_sum *items;
	size_t count;
	size_t capacity;
	struct hfk_fault_burst *bursts[HFK_LATEST_BURSTS]; /* the latest */
	u64 epoch; /* changes with each step of a job, and no sum reaches across that */
	unsigned int serving;
	unsigned int stopped; /* a driver has stopped the queues that make no fences */
	u64 served_ns; /* since ever, as is the next */
	u64 paused_ns;
	bool pause_is_open; /* its time is known only once its work has ended */
	u64 paused_until;
	u64 forgotten_until;
	struct hfk_invalidations invalidations;
};

/* Each has a reference for the caller. */
struct hfk_fault_burst *hfk_fault_burst_new(struct hfk_mapping *mapping, u64 begin);
struct hfk_fault_burst *hfk_device_paging_find_burst(struct hfk_device_paging *device,
						     const struct hfk_fault_handler *handler,
						     struct hfk_mapping *mapping, u64 time);
void hfk_fault_burst_drop(struct hfk_fault_burst *burst);
/* Of the GPU's, and not a NIC's. */
void hfk_device_paging_end_jobless_bursts(struct hfk_device_paging *device);

int hfk_device_paging_add(struct hfk_device_paging *device, const struct hfk_paging *paging,
			  struct hfk_task *worker, struct hfk_fault_burst *burst);
/* Drops what no job that was submitted at @oldest_submit or later can be charged. */
void hfk_device_paging_prune(struct hfk_device_paging *device, u64 oldest_submit, u64 now);
void hfk_device_paging_release(struct hfk_device_paging *device);

static inline u64 hfk_device_paging_total_ns(const struct hfk_device_paging *device)
{
	return device->served_ns + device->paused_ns;
}

#endif
