// SPDX-License-Identifier: GPL-2.0
/*
 * Offers i915's mock device as /dev/dri/card*, with a render and a copy engine. The ioctls
 * are the driver's own. A batch runs for a millisecond per 8 bytes of its length.
 * Writing to the parameter "selftest" runs the mock selftests, which otherwise run only
 * while the module loads, before anything can attach to it.
 */
#include <drm/drm_drv.h>
#include <drm/drm_file.h>
#include <drm/drm_ioctl.h>
#include <linux/module.h>

#include "gem/i915_gem_context.h"
#include "gem/i915_gem_ioctls.h"
#include "gt/intel_context.h"
#include "gt/intel_engine_user.h"
#include "gt/mock_engine.h"
#include "i915_drm_client.h"
#include "i915_drv.h"
#include "i915_file_private.h"
#include "i915_selftest.h"
#include "i915_trace.h"
#include "selftests/mock_gem_device.h"

static struct drm_i915_private *i915;
static struct drm_driver driver;
static void (*mock_submit)(struct i915_request *request);

static bool report_start;
module_param(report_start, bool, 0600);
MODULE_PARM_DESC(report_start, "Fire i915_request_in, as the GuC backend does");

static int run_selftests(const char *value, const struct kernel_param *parameter)
{
	i915_selftest.mock = 1;
	return i915_mock_selftests() ? -EIO : 0;
}
module_param_call(selftest, run_selftests, NULL, NULL, 0200);

static int start_batch(struct i915_request *request, u64 offset, u32 length, unsigned int flags)
{
	request->mock.delay = msecs_to_jiffies(length / 8);
	return 0;
}

static void submit(struct i915_request *request)
{
	if (report_start)
		trace_i915_request_in(request, 0);
	mock_submit(request);
}

static int add_copy_engine(struct intel_gt *gt)
{
	struct intel_engine_cs *engine;

	/* The engines are sorted and named all at once. */
	i915->uabi_engines = RB_ROOT;
	i915->engine_uabi_class_count[I915_ENGINE_CLASS_RENDER] = 0;
	intel_engine_add_user(gt->engine[RCS0]);
	engine = mock_engine(i915, "copy", BCS0);
	if (!engine || mock_engine_init(engine))
		return -ENOMEM;
	engine->class = COPY_ENGINE_CLASS;
	engine->instance = 0;
	gt->info.engine_mask |= engine->mask;
	intel_engines_driver_register(i915);
	return 0;
}

static int open_file(struct drm_device *device, struct drm_file *file)
{
	return i915_gem_open(i915, file);
}

static void close_file(struct drm_device *device, struct drm_file *file)
{
	struct drm_i915_file_private *private = file->driver_priv;

	mock_device_flush(i915);
	i915_gem_context_close(file);
	i915_drm_client_put(private->client);
	kfree_rcu(private, rcu);
}

static const struct drm_ioctl_desc ioctls[] = {
	DRM_IOCTL_DEF_DRV(I915_GEM_CREATE, i915_gem_create_ioctl, DRM_RENDER_ALLOW),
	DRM_IOCTL_DEF_DRV(I915_GEM_USERPTR, i915_gem_userptr_ioctl, DRM_RENDER_ALLOW),
	DRM_IOCTL_DEF_DRV(I915_GEM_EXECBUFFER2_WR, i915_gem_execbuffer2_ioctl, DRM_RENDER_ALLOW),
	DRM_IOCTL_DEF_DRV(I915_GEM_WAIT, i915_gem_wait_ioctl, DRM_RENDER_ALLOW),
};

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.open = drm_open,
	.release = drm_release,
	.unlocked_ioctl = drm_ioctl,
};

static int offer_device(void)
{
	struct intel_engine_cs *engine;
	int err = add_copy_engine(to_gt(i915));

	if (err)
		return err;
	for_each_uabi_engine(engine, i915) {
		mock_submit = engine->submit_request;
		engine->submit_request = submit;
		engine->emit_bb_start = start_batch;
	}
	mkwrite_device_info(i915)->has_llc = true;
	i915_drm_clients_init(&i915->clients, i915);
	driver = *i915->drm.driver;
	driver.name = driver.desc = driver.date = "i915";
	driver.open = open_file;
	driver.postclose = close_file;
	driver.ioctls = ioctls;
	driver.num_ioctls = ARRAY_SIZE(ioctls);
	driver.fops = &operations;
	i915->drm.driver = &driver;
	err = device_add(i915->drm.dev);
	if (err)
		return err;
	err = drm_dev_register(&i915->drm, 0);
	if (err)
		device_del(i915->drm.dev);
	return err;
}

static void destroy_caches(void)
{
	i915_vma_resource_module_exit();
	i915_vma_module_exit();
	i915_scheduler_module_exit();
	i915_request_module_exit();
	i915_objects_module_exit();
	i915_gem_context_module_exit();
	i915_context_module_exit();
	i915_active_module_exit();
}

static int __init start(void)
{
	int err = -ENOMEM;

	if (!(i915_active_module_init() || i915_context_module_init() ||
	      i915_gem_context_module_init() || i915_objects_module_init() ||
	      i915_request_module_init() || i915_scheduler_module_init() ||
	      i915_vma_module_init() || i915_vma_resource_module_init()))
		i915 = mock_gem_device();
	if (i915)
		err = offer_device();
	if (err && i915)
		mock_destroy_device(i915);
	if (err)
		destroy_caches();
	return err;
}
module_init(start);

static void __exit stop(void)
{
	struct device *device = get_device(i915->drm.dev);

	drm_dev_unregister(&i915->drm);
	mock_destroy_device(i915);
	device_del(device);
	put_device(device);
	rcu_barrier();
	destroy_caches();
}
module_exit(stop);

MODULE_DESCRIPTION("i915 on its mock engines, for hfk's tests");
MODULE_LICENSE("GPL");
