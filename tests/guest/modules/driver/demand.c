// SPDX-License-Identifier: GPL-2.0
/* Regions that the device faults in as it goes, and the worker that serves it, as in SVM and ODP. */
#include <linux/bitmap.h>
#include <linux/slab.h>

#include "driver.h"

struct demand_region {
	struct mmu_interval_notifier notifier;
	struct client *client;
	unsigned long start, parts;
	bool write;
	unsigned long mapped[]; /* the device's page table: a bit for each part */
};

struct awaited_transfer {
	struct transfer transfer;
	struct completion done;
};

static bool invalidate(struct mmu_interval_notifier *notifier,
		       const struct mmu_notifier_range *range, unsigned long sequence)
{
	struct demand_region *region = container_of(notifier, struct demand_region, notifier);
	unsigned long part =
		(max(range->start, region->start) - region->start) / TIMERGPU_FAULT_SIZE;

	mmu_interval_set_seq(notifier, sequence);
	for (; part < region->parts && region->start + part * TIMERGPU_FAULT_SIZE < range->end;
	     part++)
		clear_bit(part, region->mapped);
	return true;
}

static const struct mmu_interval_notifier_ops notifier_ops = { .invalidate = invalidate };

/* No data moves, so an invalidation that slips in before the bits are set does no harm. */
static int map_parts(struct demand_region *region, unsigned long part, unsigned long count)
{
	int err = timergpu_mirror(&region->notifier, region->start + part * TIMERGPU_FAULT_SIZE,
				  count * TIMERGPU_FAULT_SIZE, region->write);

	while (!err && count--)
		set_bit(part++, region->mapped);
	return err;
}

static bool raise_next_fault(struct transfer *transfer)
{
	struct demand_region *region = transfer->region;

	transfer->part = find_next_zero_bit(region->mapped, region->parts, transfer->part);
	if (transfer->part >= region->parts)
		return false;
	queue_work(timergpu_workers, &transfer->work);
	return true;
}

/* A part that cannot be mapped ends the transfer. */
static void serve_fault(struct work_struct *work)
{
	struct transfer *transfer = container_of(work, struct transfer, work);
	struct timergpu_totals *totals = &transfer->region->client->totals;
	int err = map_parts(transfer->region, transfer->part++, 1);

	transfer->faults++;
	if (!err && raise_next_fault(transfer))
		return;
	transfer->fault_ns = ktime_get_ns() - transfer->raised_ns;
	spin_lock_irq(&timergpu_lock);
	totals->fault_ns += transfer->fault_ns;
	totals->faults += transfer->faults;
	spin_unlock_irq(&timergpu_lock);
	transfer->done(transfer);
}

bool timergpu_start_transfer(struct transfer *transfer, void (*done)(struct transfer *transfer))
{
	INIT_WORK(&transfer->work, serve_fault);
	transfer->done = done;
	transfer->part = 0;
	transfer->raised_ns = ktime_get_ns();
	return raise_next_fault(transfer);
}

static struct demand_region *find_region(struct drm_file *file, const u32 *id)
{
	struct client *client = file->driver_priv;

	return xa_load(&client->demand_regions, *id);
}

static void wake_caller(struct transfer *transfer)
{
	complete(&container_of(transfer, struct awaited_transfer, transfer)->done);
}

int timergpu_transfer_ioctl(struct drm_device *device, void *data, struct drm_file *file)
{
	struct demand_region *region = find_region(file, data);
	struct awaited_transfer *awaited;

	if (!region)
		return -ENOENT;
	awaited = kzalloc(sizeof(*awaited), GFP_KERNEL);
	if (!awaited)
		return -ENOMEM;
	init_completion(&awaited->done);
	awaited->transfer.region = region;
	if (timergpu_start_transfer(&awaited->transfer, wake_caller))
		wait_for_completion(&awaited->done);
	kfree(awaited);
	return 0;
}

int timergpu_prefetch_ioctl(struct drm_device *device, void *data, struct drm_file *file)
{
	struct demand_region *region = find_region(file, data);

	return region ? map_parts(region, 0, region->parts) : -ENOENT;
}

static void free_region(struct demand_region *region)
{
	mmu_interval_notifier_remove(&region->notifier);
	kfree(region);
}

int timergpu_map_on_demand_ioctl(struct drm_device *device, void *data, struct drm_file *file)
{
	struct timergpu_region *request = data;
	unsigned long parts = request->length / TIMERGPU_FAULT_SIZE;
	struct client *client = file->driver_priv;
	struct demand_region *region;
	int err;

	if (!timergpu_valid_range(request->address, request->length) ||
	    request->length % TIMERGPU_FAULT_SIZE)
		return -EINVAL;
	region = kzalloc(struct_size(region, mapped, BITS_TO_LONGS(parts)), GFP_KERNEL);
	if (!region)
		return -ENOMEM;
	region->client = client;
	region->start = request->address;
	region->parts = parts;
	region->write = request->write;
	err = mmu_interval_notifier_insert(&region->notifier, current->mm, request->address,
					   request->length, &notifier_ops);
	if (err) {
		kfree(region);
		return err;
	}
	err = xa_alloc(&client->demand_regions, &request->region, region, xa_limit_32b, GFP_KERNEL);
	if (err)
		free_region(region);
	return err;
}

void timergpu_close_demand(struct client *client)
{
	struct demand_region *region;
	unsigned long id;

	xa_for_each(&client->demand_regions, id, region)
		free_region(region);
	xa_destroy(&client->demand_regions);
}
