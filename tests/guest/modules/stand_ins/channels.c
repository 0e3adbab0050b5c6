// SPDX-License-Identifier: GPL-2.0
/* The stand-in for nouveau: a program's channel, the copy channel, and buffer moves. */
#include <linux/delay.h>
#include <linux/dma-fence.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "ioctls.h"

#define COPY_MS 40
#define BIND_MS 20

static DEFINE_SPINLOCK(fence_lock);
static u64 copy_context; /* the program's is the next */
static atomic64_t seqno;

static const char *driver_name(struct dma_fence *fence)
{
	return "nouveau";
}

static const char *channel_name(struct dma_fence *fence)
{
	return fence->context == copy_context ? "copy engine channel" : "program[1]";
}

static bool enable_signaling(struct dma_fence *fence)
{
	return true;
}

static bool is_done(struct dma_fence *fence)
{
	return true;
}

/* It signals only because it is polled. Gives its seqno. */
static u64 run_on(u64 context, unsigned int ms)
{
	static const struct dma_fence_ops ops = { .get_driver_name = driver_name,
						  .get_timeline_name = channel_name,
						  .enable_signaling = enable_signaling,
						  .signaled = is_done };
	struct dma_fence *fence = kzalloc(sizeof(*fence), GFP_KERNEL | __GFP_NOFAIL);
	u64 number = atomic64_inc_return(&seqno);

	dma_fence_init(fence, &ops, &fence_lock, context, number);
	msleep(ms);
	dma_fence_is_signaled(fence);
	dma_fence_put(fence);
	return number;
}

static PROBED int nouveau_bo_move(void *buffer, bool evict, void *context, void *to, void *hop)
{
	if (evict)
		run_on(copy_context, COPY_MS);
	else
		msleep(BIND_MS);
	return 0;
}

static long on_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	struct stand_in_truth truth = { .context = copy_context + 1 };
	u64 begin = ktime_get_ns();

	if (command != STAND_IN_PUSHBUF)
		return -ENOTTY;
	nouveau_bo_move(NULL, true, NULL, NULL, NULL);
	truth.move_call_ns = ktime_get_ns() - begin;
	nouveau_bo_move(NULL, false, NULL, NULL, NULL);
	truth.seqno = run_on(truth.context, BIND_MS);
	return copy_to_user((void __user *)argument, &truth, sizeof(truth)) ? -EFAULT : 0;
}

static const struct file_operations operations = { .owner = THIS_MODULE,
						   .unlocked_ioctl = on_ioctl };
static struct miscdevice device = { MISC_DYNAMIC_MINOR, STAND_IN_NOUVEAU, &operations };

static int __init start(void)
{
	copy_context = dma_fence_context_alloc(2);
	return misc_register(&device);
}

static void __exit stop(void)
{
	misc_deregister(&device);
}

module_init(start);
module_exit(stop);
MODULE_DESCRIPTION("A stand-in for nouveau, for hfk's tests");
MODULE_LICENSE("GPL");
