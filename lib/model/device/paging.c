// SPDX-License-Identifier: LGPL-2.1
#include <stdlib.h>
#include <string.h>

#include "model/job.h"

#define MAX_SUMS 4096
#define SEARCH_DEPTH 32

struct hfk_bout *hfk_bout_new(struct hfk_mapping *mapping, u64 begin)
{
	struct hfk_bout *bout = hfk_zalloc(sizeof(*bout));

	if (bout)
		*bout = (struct hfk_bout){
			.references = 1, .mapping = hfk_get(mapping), .begin = begin, .end = begin
		};
	return bout;
}

void hfk_bout_drop(struct hfk_bout *bout)
{
	if (!bout || --bout->references)
		return;
	hfk_put(bout->mapping);
	free(bout);
}

static bool may_go_on(const struct hfk_bout *bout, u64 time)
{
	return bout->serving || (!bout->pause && time <= bout->end + HFK_GRACE_NS);
}

struct hfk_bout *hfk_device_paging_find_bout(struct hfk_device_paging *device,
					     const struct hfk_fault_handler *handler,
					     struct hfk_mapping *mapping, u64 time)
{
	struct hfk_bout **oldest = device->bouts, **place, *bout;

	for (place = device->bouts; place < device->bouts + HFK_BOUTS; place++) {
		bout = *place;
		if (bout && !bout->over && bout->handler == handler && may_go_on(bout, time) &&
		    hfk_same_buffer(bout->mapping, mapping)) {
			bout->references++;
			return bout;
		}
		if (*oldest && (!bout || bout->last_begin < (*oldest)->last_begin))
			oldest = place;
	}
	bout = hfk_bout_new(mapping, time);
	if (bout) {
		bout->handler = handler;
		bout->without_fences = handler && handler->without_fences;
		hfk_bout_drop(*oldest);
		*oldest = bout;
		bout->references++;
	}
	return bout;
}

void hfk_device_paging_end_lone_bouts(struct hfk_device_paging *device)
{
	struct hfk_bout **bout;

	for (bout = device->bouts; bout < device->bouts + HFK_BOUTS; bout++)
		if (*bout && (*bout)->lone && !((*bout)->handler && (*bout)->handler->own_jobs))
			(*bout)->over = true;
}

static void release(struct hfk_device_sum *sum)
{
	hfk_paging_drop(&sum->paging);
	hfk_put(sum->worker);
	hfk_bout_drop(sum->bout);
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

/* Pauses with no job in flight each have a bout of their own, and all go to one job. */
static bool belong_together(const struct hfk_device_sum *sum, const struct hfk_paging *paging,
			    const struct hfk_bout *bout)
{
	return (sum->bout == bout || (sum->bout->lone && bout->lone)) &&
	       sum->bout->handler == bout->handler && sum->paging.ns &&
	       hfk_same_cause(&sum->paging, paging) &&
	       hfk_same_buffer(sum->paging.mapping, paging->mapping);
}

int hfk_device_paging_add(struct hfk_device_paging *device, const struct hfk_paging *paging,
			  struct hfk_task *worker, struct hfk_bout *bout)
{
	size_t i;

	if (!paging->ns)
		return 0;
	for (i = device->count; i > sub_sat(device->count, SEARCH_DEPTH); i--) {
		struct hfk_device_sum *sum = &device->items[i - 1];

		if (sum->epoch == device->epoch && belong_together(sum, paging, bout)) {
			hfk_paging_add(&sum->paging, paging);
			return 0;
		}
	}
	if (device->count == MAX_SUMS)
		forget(device, MAX_SUMS / 4);
	if (hfk_grow(&device->items, &device->capacity, device->count, sizeof(*device->items)))
		return -1;
	hfk_paging_hold(paging);
	bout->references++;
	device->items[device->count++] =
		(struct hfk_device_sum){ *paging, hfk_get(worker), bout, device->epoch };
	return 0;
}

void hfk_device_paging_prune(struct hfk_device_paging *device, u64 oldest_submit, u64 now)
{
	size_t kept = 0, i;

	for (i = 0; i < device->count; i++) {
		struct hfk_device_sum *sum = &device->items[i];

		/* A bout that goes on may yet become a job of its own, as may a lone one. */
		if (sum->paging.ns &&
		    (sum->paging.end > oldest_submit || may_go_on(sum->bout, now) ||
		     (sum->bout->lone && oldest_submit != UINT64_MAX)))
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
	for (i = 0; i < HFK_BOUTS; i++)
		hfk_bout_drop(device->bouts[i]);
}
