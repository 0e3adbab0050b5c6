/* SPDX-License-Identifier: LGPL-2.1 */
/*
 * The paging that kernel workers have done for a process's devices, kept until a job is charged
 * with it.
 */
#ifndef HFK_MODEL_DEVICE_PAGING_H
#define HFK_MODEL_DEVICE_PAGING_H

#include "model/device/invalidations.h"

#define HFK_LATEST_BURSTS 16
/* How long a job waits to be completed, to see whether the device's paging goes on without it. */
#define HFK_GRACE_NS (2 * NS_PER_MS)

/* A driver's function that serves a device's faults. Handlers are compared by address. */
struct hfk_fault_handler {
	const char *driver;
	bool own_jobs; /* the device is a NIC, whose faults hold up no GPU job and no call */
	/* The handler serves queues that make no fences, so only a call can wait for it. */
	bool without_fences;
	bool prefetches; /* nobody waits for this work */
};

/*
 * A run of a device's faults in one buffer. A job that waits for one of the faults waits for all.
 */
struct hfk_fault_burst {
	unsigned int references;
	const struct hfk_fault_handler *handler; /* NULL outside a handler call */
	struct hfk_mapping *mapping;
	u64 begin;
	u64 end; /* when the latest pin or handler call returned */
	u64 last_begin;
	unsigned int serving; /* the pins and handler calls that are under way */
	bool jobless; /* some of it ran with no job in flight, so it goes to a synthetic job */
	bool without_fences; /* as in struct hfk_fault_handler */
	bool over; /* later faults are another burst */
	/* The burst is a pause or the restore that ended one, and takes no more faults. */
	bool pause;
};

/* A burst's paging of one cause and buffer. Holds references to all that it points to. */
struct hfk_device_sum {
	struct hfk_paging paging;
	struct hfk_task *worker;
	struct hfk_fault_burst *burst;
	u64 epoch;
};

/* All device paging of one process. Ready for use when zeroed. */
struct hfk_device_paging {
	struct hfk_device_sum *items;
	size_t count;
	size_t capacity;
	struct hfk_fault_burst *bursts[HFK_LATEST_BURSTS]; /* the latest bursts */
	u64 epoch; /* rises at each submit, run and end of a job; no sum spans two epochs */
	unsigned int serving;
	/* Nonzero while a driver has stopped the queues that make no fences. */
	unsigned int stopped;
	u64 served_ns; /* this and @paused_ns are totals over the process's life */
	u64 paused_ns;
	/* A pause has begun, whose time is known only once its work has ended. */
	bool pause_is_open;
	u64 paused_until;
	u64 forgotten_until;
	struct hfk_invalidations invalidations;
};

/* Both return a reference for the caller, or NULL for lack of memory. */
struct hfk_fault_burst *hfk_fault_burst_new(struct hfk_mapping *mapping, u64 begin);
struct hfk_fault_burst *hfk_device_paging_find_burst(struct hfk_device_paging *device,
						     const struct hfk_fault_handler *handler,
						     struct hfk_mapping *mapping, u64 time);
void hfk_fault_burst_drop(struct hfk_fault_burst *burst);
/* Ends the GPU's jobless bursts, and not a NIC's. */
void hfk_device_paging_end_jobless_bursts(struct hfk_device_paging *device);

int hfk_device_paging_add(struct hfk_device_paging *device, const struct hfk_paging *paging,
			  struct hfk_task *worker, struct hfk_fault_burst *burst);
/* Drops the sums that no job submitted at @oldest_submit or later can be charged. */
void hfk_device_paging_prune(struct hfk_device_paging *device, u64 oldest_submit, u64 now);
void hfk_device_paging_release(struct hfk_device_paging *device);

static inline u64 hfk_device_paging_total_ns(const struct hfk_device_paging *device)
{
	return device->served_ns + device->paused_ns;
}

#endif
