// SPDX-License-Identifier: GPL-2.0
/* Regions whose invalidation stops a client's jobs until a worker restores them, as in KFD. */
#include <linux/slab.h>

#include "driver.h"

struct resident_region {
	struct mmu_interval_notifier notifier;
	struct list_head link;
	struct client *client;
	struct timergpu_region request;
	bool valid; /* under timergpu_lock */
};

static bool invalidate(struct mmu_interval_notifier *notifier,
		       const struct mmu_notifier_range *range, unsigned long sequence)
{
	struct resident_region *region = container_of(notifier, struct resident_region, notifier);
	struct client *client = region->client;
	unsigned long flags;

	spin_lock_irqsave(&timergpu_lock, flags);
	mmu_interval_set_seq(notifier, sequence);
	/* A process that exits has nothing to restore. */
	if (region->valid && atomic_read(&notifier->mm->mm_users)) {
		region->valid = false;
		if (!client->paused_since) {
			client->paused_since = ktime_get_ns();
			client->totals.pauses++;
			timergpu_update_rings();
		}
		client->invalidated = true;
		queue_delayed_work(timergpu_workers, &client->restore,
				   msecs_to_jiffies(region->request.restore_ms));
	}
	spin_unlock_irqrestore(&timergpu_lock, flags);
	return true;
}

static const struct mmu_interval_notifier_ops notifier_ops = { .invalidate = invalidate };

/* Maps it again until no invalidation came in between. */
static int validate(struct resident_region *region)
{
	const struct timergpu_region *request = &region->request;
	bool valid = READ_ONCE(region->valid);

	while (!valid) {
		unsigned long sequence = mmu_interval_read_begin(&region->notifier);
		int err = timergpu_mirror(&region->notifier, request->address, request->length,
					  request->write);

		if (err)
			return err;
		spin_lock_irq(&timergpu_lock);
		valid = !mmu_interval_read_retry(&region->notifier, sequence);
		region->valid = valid;
		spin_unlock_irq(&timergpu_lock);
	}
	return 0;
}

static void free_region(struct resident_region *region)
{
	list_del(&region->link);
	mmu_interval_notifier_remove(&region->notifier);
	kfree(region);
}

static void restore(struct work_struct *work)
{
	struct client *client = container_of(to_delayed_work(work), struct client, restore);
	struct resident_region *region, *next;

	spin_lock_irq(&timergpu_lock);
	client->invalidated = false;
	spin_unlock_irq(&timergpu_lock);

	mutex_lock(&client->resident_lock);
	list_for_each_entry_safe(region, next, &client->resident_regions, link) {
		if (validate(region))
			free_region(region);
	}
	mutex_unlock(&client->resident_lock);

	/* An invalidation meanwhile has queued this work again, and the pause goes on. */
	spin_lock_irq(&timergpu_lock);
	if (client->paused_since && !client->invalidated) {
		client->totals.paused_ns += ktime_get_ns() - client->paused_since;
		client->paused_since = 0;
		timergpu_update_rings();
	}
	spin_unlock_irq(&timergpu_lock);
}

int timergpu_map_resident_ioctl(struct drm_device *device, void *data, struct drm_file *file)
{
	const struct timergpu_region *request = data;
	struct client *client = file->driver_priv;
	struct resident_region *region;
	int err;

	if (!timergpu_valid_range(request->address, request->length) ||
	    request->restore_ms > MSEC_PER_SEC)
		return -EINVAL;
	region = kzalloc(sizeof(*region), GFP_KERNEL);
	if (!region)
		return -ENOMEM;
	region->client = client;
	region->request = *request;
	err = mmu_interval_notifier_insert(&region->notifier, current->mm, request->address,
					   request->length, &notifier_ops);
	if (err) {
		kfree(region);
		return err;
	}
	mutex_lock(&client->resident_lock);
	list_add_tail(&region->link, &client->resident_regions);
	err = validate(region);
	if (err)
		free_region(region);
	mutex_unlock(&client->resident_lock);
	return err;
}

void timergpu_open_resident(struct client *client)
{
	mutex_init(&client->resident_lock);
	INIT_LIST_HEAD(&client->resident_regions);
	INIT_DELAYED_WORK(&client->restore, restore);
}

void timergpu_close_resident(struct client *client)
{
	struct resident_region *region, *next;

	mutex_lock(&client->resident_lock);
	list_for_each_entry_safe(region, next, &client->resident_regions, link)
		free_region(region);
	mutex_unlock(&client->resident_lock);
	cancel_delayed_work_sync(&client->restore);
}
