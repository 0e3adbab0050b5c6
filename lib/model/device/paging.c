// SPDX-License-Identifier: LGPL-2.1
/* Groups a device's faults into bursts, and sums their paging until blame takes it. */
#include <stdlib.h>
#include <string.h>

#include "model/device/paging.h"

#define MAX_SUMS 4096
#define SEARCH_DEPTH 32

struct hfk_fault_burst *hfk_fault_burst_new(struct hfk_mapping *mapping, u64 begin)
{
	struct hfk_fault_burst *burst = hfk_zalloc(sizeof(*burst));

	if (burst)
		*burst = (struct hfk_fault_burst){
			.references = 1, .mapping = hfk_get(mapping), .begin = begin, .end = begin
		};
	return burst;
}

void hfk_fault_burst_drop(struct hfk_fault_burst *burst)
{
	if (!burst || --burst->references)
		return;
	hfk_put(burst->mapping);
	free(burst);
}

static bool may_go_on(const struct hfk_fault_burst *burst, u64 time)
{
	return burst->serving || (!burst->pause && time <= burst->end + HFK_GRACE_NS);
}

struct hfk_fault_burst *hfk_device_paging_find_burst(struct hfk_device_paging *device,
						     const struct hfk_fault_handler *handler,
						     struct hfk_mapping *mapping, u64 time)
{
	struct hfk_fault_burst **oldest = device->bursts, **place, *burst;

	for (place = device->bursts; place < device->bursts + HFK_LATEST_BURSTS; place++) {
		burst = *place;
		if (burst && !burst->over && burst->handler == handler && may_go_on(burst, time) &&
		    hfk_same_buffer(burst->mapping, mapping)) {
			burst->references++;
			return burst;
		}
		if (*oldest && (!burst || burst->last_begin < (*oldest)->last_begin))
			oldest = place;
	}
	burst = hfk_fault_burst_new(mapping, time);
	if (burst) {
		burst->handler = handler;
		burst->without_fences = handler && handler->without_fences;
		hfk_fault_burst_drop(*oldest);
		*oldest = burst;
		burst->references++;
	}
	return burst;
}

void hfk_device_paging_end_jobless_bursts(struct hfk_device_paging *device)
{
	struct hfk_fault_burst **burst;

	for (burst = device->bursts; burst < device->bursts + HFK_LATEST_BURSTS; burst++)
		if (*burst && (*burst)->jobless &&
		    !((*burst)->handler && (*burst)->handler->own_jobs))
			(*burst)->over = true;
}

static void release(struct hfk_device_sum *sum)
{
	hfk_paging_drop(&sum->paging);
	hfk_put(sum->worker);
	hfk_fault_burst_drop(sum->burst);
}

static void forget(struct hfk_device_paging *device, size_t count)
{
	size_t i;

	for (i = 0; i < count; i++) {
		device->forgotten_until =
			max_u64(device->forgotten_until, device->items[i].paging.end);
		release(&device->items[i]);
	}
	device->count -= count;
	if (device->count)
		memmove(device->items, device->items + count,
			device->count * sizeof(*device->items));
}

/* Pauses with no job in flight each have a burst of their own, and all go to one job. */
static bool belong_together(const struct hfk_device_sum *sum, const struct hfk_paging *paging,
			    const struct hfk_fault_burst *burst)
{
	return (sum->burst == burst || (sum->burst->jobless && burst->jobless)) &&
	       sum->burst->handler == burst->handler && sum->paging.ns &&
	       hfk_same_cause(&sum->paging, paging) &&
	       hfk_same_buffer(sum->paging.mapping, paging->mapping);
}

int hfk_device_paging_add(struct hfk_device_paging *device, const struct hfk_paging *paging,
			  struct hfk_task *worker, struct hfk_fault_burst *burst)
{
	size_t i;

	if (!paging->ns)
		return 0;
	for (i = device->count; i > sub_sat(device->count, SEARCH_DEPTH); i--) {
		struct hfk_device_sum *sum = &device->items[i - 1];

		if (sum->epoch == device->epoch && belong_together(sum, paging, burst)) {
			hfk_paging_add(&sum->paging, paging);
			return 0;
		}
	}
	if (device->count == MAX_SUMS)
		forget(device, MAX_SUMS / 4);
	if (hfk_grow(&device->items, &device->capacity, device->count, sizeof(*device->items)))
		return -1;
	hfk_paging_hold(paging);
	burst->references++;
	device->items[device->count++] =
		(struct hfk_device_sum){ *paging, hfk_get(worker), burst, device->epoch };
	return 0;
}

void hfk_device_paging_prune(struct hfk_device_paging *device, u64 oldest_submit, u64 now)
{
	size_t kept = 0, i;

	for (i = 0; i < device->count; i++) {
		struct hfk_device_sum *sum = &device->items[i];

		/*
		 * A burst that goes on, or that is jobless, may yet be charged to a synthetic job.
		 */
		if (sum->paging.ns &&
		    (sum->paging.end > oldest_submit || may_go_on(sum->burst, now) ||
		     (sum->burst->jobless && oldest_submit != UINT64_MAX)))
			device->items[kept++] = *sum;
		else
			release(sum);
	}
	device->count = kept;
}

void hfk_device_paging_release(struct hfk_device_paging *device)
{
	size_t i;

	forget(device, device->count);
	free(device->items);
	hfk_invalidations_release(&device->invalidations);
	for (i = 0; i < HFK_LATEST_BURSTS; i++)
		hfk_fault_burst_drop(device->bursts[i]);
}
