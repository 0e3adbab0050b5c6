// SPDX-License-Identifier: GPL-2.0
/*
 * A DRM driver for the tests, never installed. It schedules jobs and reaches user memory as real
 * drivers do, and its hardware is a timer. This file holds the device and its files.
 */
#include <linux/dma-fence-chain.h>
#include <linux/module.h>
#include <drm/drm_drv.h>
#include <drm/drm_gem.h>
#include <drm/drm_ioctl.h>
#include <drm/drm_syncobj.h>

#include "driver.h"

/* Closing a file and unloading both wait for the hardware. */
#define MAX_DURATION_NS (10ULL * NSEC_PER_SEC)

DEFINE_SPINLOCK(timergpu_lock);
struct workqueue_struct *timergpu_workers;

static struct device *parent;
static struct drm_device *gpu;

const char *timergpu_driver_name(struct dma_fence *fence)
{
	return KBUILD_MODNAME;
}

static int hand_out(struct drm_file *file, const struct timergpu_sync *sync,
		    struct dma_fence *fence)
{
	struct drm_syncobj *syncobj = drm_syncobj_find(file, sync->syncobj);
	struct dma_fence_chain *link = NULL;

	if (!syncobj)
		return -ENOENT;
	if (sync->point)
		link = dma_fence_chain_alloc();
	if (link)
		drm_syncobj_add_point(syncobj, link, fence, sync->point);
	else if (!sync->point)
		drm_syncobj_replace_fence(syncobj, fence);
	drm_syncobj_put(syncobj);
	return sync->point && !link ? -ENOMEM : 0;
}

static int submit_ioctl(struct drm_device *device, void *data, struct drm_file *file)
{
	struct timergpu_submit *submit = data;
	struct timergpu_job_truth truth = { 0 };
	struct dma_fence *fence;
	int err;

	if (submit->route > TIMERGPU_GFX || submit->duration_ns > MAX_DURATION_NS ||
	    submit->retry_ns > NSEC_PER_SEC)
		return -EINVAL;
	err = timergpu_reach_buffer(submit, &truth);
	if (err)
		return err;
	fence = submit->route < TIMERGPU_DMA ? timergpu_start_direct(submit) :
					       timergpu_queue_job(file, submit, &truth);
	if (IS_ERR(fence))
		return PTR_ERR(fence);
	err = submit->signal.syncobj ? hand_out(file, &submit->signal, fence) :
				       dma_fence_wait(fence, true);
	dma_fence_put(fence);
	return err;
}

static int totals_ioctl(struct drm_device *device, void *data, struct drm_file *file)
{
	struct client *client = file->driver_priv;
	struct timergpu_totals *totals = data;

	flush_work(&client->restore.work);
	spin_lock_irq(&timergpu_lock);
	*totals = client->totals;
	spin_unlock_irq(&timergpu_lock);
	return 0;
}

static int poll_ioctl(struct drm_device *device, void *data, struct drm_file *file)
{
	const struct timergpu_sync *sync = data;
	struct dma_fence *fence;
	int err = drm_syncobj_find_fence(file, sync->syncobj, sync->point, 0, &fence);

	if (err)
		return err;
	err = dma_fence_is_signaled(fence) ? 0 : -EBUSY;
	dma_fence_put(fence);
	return err;
}

static int open_client(struct drm_device *device, struct drm_file *file)
{
	struct client *client = kzalloc(sizeof(*client), GFP_KERNEL);
	int err = client ? timergpu_open_jobs(client) : -ENOMEM;

	if (err) {
		kfree(client);
		return err;
	}
	xa_init_flags(&client->demand_regions, XA_FLAGS_ALLOC1);
	timergpu_open_resident(client);
	file->driver_priv = client;
	return 0;
}

static void close_client(struct drm_device *device, struct drm_file *file)
{
	struct client *client = file->driver_priv;

	timergpu_close_jobs(client);
	timergpu_close_resident(client);
	timergpu_close_demand(client);
	kfree(client);
}

static const struct drm_ioctl_desc ioctls[] = {
	{ TIMERGPU_IOCTL_SUBMIT, DRM_RENDER_ALLOW, submit_ioctl, "SUBMIT" },
	{ TIMERGPU_IOCTL_JOB_TRUTH, DRM_RENDER_ALLOW, timergpu_job_truth_ioctl, "JOB_TRUTH" },
	{ TIMERGPU_IOCTL_TOTALS, DRM_RENDER_ALLOW, totals_ioctl, "TOTALS" },
	{ TIMERGPU_IOCTL_POLL, DRM_RENDER_ALLOW, poll_ioctl, "POLL" },
	{ TIMERGPU_IOCTL_MAP_ON_DEMAND, DRM_RENDER_ALLOW, timergpu_map_on_demand_ioctl, "DEMAND" },
	{ TIMERGPU_IOCTL_TRANSFER, DRM_RENDER_ALLOW, timergpu_transfer_ioctl, "TRANSFER" },
	{ TIMERGPU_IOCTL_PREFETCH, DRM_RENDER_ALLOW, timergpu_prefetch_ioctl, "PREFETCH" },
	{ TIMERGPU_IOCTL_MAP_RESIDENT, DRM_RENDER_ALLOW, timergpu_map_resident_ioctl, "RESIDENT" },
	{ TIMERGPU_IOCTL_FINISH, DRM_RENDER_ALLOW, timergpu_finish_ioctl, "FINISH" },
};

DEFINE_DRM_GEM_FOPS(file_ops);

static DRIVER_CONST struct drm_driver driver = {
	.driver_features = DRIVER_GEM | DRIVER_RENDER | DRIVER_SYNCOBJ | DRIVER_SYNCOBJ_TIMELINE,
	.open = open_client,
	.postclose = close_client,
	.ioctls = ioctls,
	.num_ioctls = ARRAY_SIZE(ioctls),
	.fops = &file_ops,
	.name = KBUILD_MODNAME,
	.desc = "A timer that poses as a GPU",
#ifdef DRIVER_NEEDS_DATE
	.date = "0",
#endif
};

static int __init timergpu_init(void)
{
	int err;

	/* Not unbound: waking another emulated CPU for each fault takes as long as serving it. */
	timergpu_workers = alloc_workqueue(KBUILD_MODNAME, WQ_HIGHPRI | WQ_PERCPU, 0);
	if (!timergpu_workers)
		return -ENOMEM;
	parent = root_device_register(KBUILD_MODNAME);
	err = PTR_ERR_OR_ZERO(parent);
	if (err)
		goto destroy_workers;
	err = timergpu_start_rings(parent);
	if (err)
		goto unregister_parent;
	gpu = drm_dev_alloc(&driver, parent);
	err = PTR_ERR_OR_ZERO(gpu);
	if (err)
		goto stop_rings;
	err = drm_dev_register(gpu, 0);
	if (!err)
		return 0;

	drm_dev_put(gpu);
stop_rings:
	timergpu_stop_rings();
unregister_parent:
	root_device_unregister(parent);
destroy_workers:
	destroy_workqueue(timergpu_workers);
	return err;
}
module_init(timergpu_init);

/* Every file is closed by now. No test passes a fence on to another driver or to a sync_file. */
static void __exit timergpu_exit(void)
{
	drm_dev_unregister(gpu);
	drm_dev_put(gpu);
	timergpu_drain_direct();
	timergpu_stop_rings();
	root_device_unregister(parent);
	destroy_workqueue(timergpu_workers);
	/* Whoever reported the last job's end may not have left this module's code yet. */
	synchronize_rcu();
}
module_exit(timergpu_exit);

MODULE_DESCRIPTION("A test GPU whose hardware is a timer");
MODULE_LICENSE("GPL");
