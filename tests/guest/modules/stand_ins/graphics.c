// SPDX-License-Identifier: GPL-2.0
/* The stand-in for amdgpu: its device, its submit, its buffer moves and its notifier lock. */
#include <linux/delay.h>
#include <linux/hmm.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "amdgpu.h"
#include "events.h"

#define PLACEMENT_GTT 1
#define PLACEMENT_VRAM 2
#define BIND_MS 20

static DEFINE_MUTEX(notifier_lock);

PROBED int amdgpu_bo_move(struct buffer *buffer, bool evict, void *context, void *to, void *hop)
{
	struct job *job;

	msleep(BIND_MS);
	trace_amdgpu_bo_move(buffer->bytes, PLACEMENT_GTT, PLACEMENT_VRAM);
	job = new_job(buffer->client, SDMA, buffer->ms);
	job->done_ns = &buffer->client->moved_ns;
	buffer->moved = push_job(job);
	return 0;
}

void fault_in(struct client *client)
{
	struct hmm_range range = {
		.notifier = &client->notifier,
		.start = client->memory.address,
		.end = client->memory.address + client->memory.length,
		.default_flags = HMM_PFN_REQ_FAULT | HMM_PFN_REQ_WRITE,
	};

	range.hmm_pfns = kvcalloc(PHYS_PFN(client->memory.length), sizeof(long), GFP_KERNEL);
	if (range.hmm_pfns && mmget_not_zero(client->mm)) {
		int err;

		do {
			range.notifier_seq = mmu_interval_read_begin(&client->notifier);
			mmap_read_lock(client->mm);
			err = hmm_range_fault(&range);
			mmap_read_unlock(client->mm);
		} while (err == -EBUSY);
		mmput(client->mm);
	}
	kvfree(range.hmm_pfns);
}

static PROBED bool amdgpu_hmm_invalidate_gfx(struct mmu_interval_notifier *notifier,
					     const struct mmu_notifier_range *range,
					     unsigned long sequence)
{
	struct client *client = container_of(notifier, struct client, notifier);
	u64 begin = ktime_get_ns();

	if (!mmu_notifier_range_blockable(range))
		return false;
	mutex_lock(&notifier_lock);
	mmu_interval_set_seq(notifier, sequence);
	if (client->last)
		dma_fence_wait(client->last, false);
	mutex_unlock(&notifier_lock);
	client->truth.notifier_ns += ktime_get_ns() - begin;
	return true;
}

static int register_memory(struct client *client, const void __user *argument)
{
	static const struct mmu_interval_notifier_ops graphics_notifier = {
		.invalidate = amdgpu_hmm_invalidate_gfx
	};
	struct stand_in_memory memory;
	int err;

	if (copy_from_user(&memory, argument, sizeof(memory)))
		return -EFAULT;
	if (client->memory.length || !memory.length)
		return -EINVAL;
	err = mmu_interval_notifier_insert(
		&client->notifier, client->mm, memory.address, memory.length,
		memory.for_compute ? &compute_notifier : &graphics_notifier);
	if (!err)
		client->memory = memory;
	return err;
}

static void validate(struct client *client, struct buffer *buffer)
{
	u64 begin = ktime_get_ns();

	if (client->memory.length && !client->memory.for_compute) {
		fault_in(client);
		client->truth.fault_ns += ktime_get_ns() - begin;
	}
	begin = ktime_get_ns();
	if (buffer->bytes) {
		amdgpu_bo_move(buffer, false, NULL, NULL, NULL);
		client->truth.move_call_ns += ktime_get_ns() - begin;
	}
}

static int submit(struct client *client, const void __user *argument)
{
	struct stand_in_submit request;
	struct dma_fence *page_tables;
	struct buffer buffer;
	struct job *job;
	u64 begin;

	if (copy_from_user(&request, argument, sizeof(request)))
		return -EFAULT;
	buffer = (struct buffer){ client, request.move_bytes, request.move_ms };
	validate(client, &buffer);
	/* It follows the move in one context, so the scheduler keeps only this dependency. */
	page_tables = push_job(new_job(client, SDMA, 0));
	job = new_job(client, GFX, request.run_ms);
	if (buffer.moved)
		WARN_ON(drm_sched_job_add_dependency(&job->base, buffer.moved));
	WARN_ON(drm_sched_job_add_dependency(&job->base, page_tables));

	begin = ktime_get_ns();
	mutex_lock(&notifier_lock);
	client->submit_ns = ktime_get_ns();
	client->truth.lock_ns += client->submit_ns - begin;
	trace_amdgpu_cs_ioctl(&job->base.s_fence->finished);
	dma_fence_put(client->last);
	client->last = push_job(job);
	mutex_unlock(&notifier_lock);
	return 0;
}

static void wait_for_all(struct client *client)
{
	finish_compute(client);
	if (client->last)
		dma_fence_wait(client->last, false);
}

static int finish(struct client *client, void __user *argument)
{
	struct stand_in_truth truth;

	wait_for_all(client);
	truth = client->truth;
	memset(&client->truth, 0, sizeof(truth));
	if (client->last) {
		truth.context = client->last->context;
		truth.seqno = client->last->seqno;
		truth.move_wait_ns = client->moved_ns - min(client->moved_ns, client->submit_ns);
	}
	return copy_to_user(argument, &truth, sizeof(truth)) ? -EFAULT : 0;
}

static long on_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	struct client *client = file->private_data;

	switch (command) {
	case STAND_IN_CS:
		return submit(client, (void __user *)argument);
	case STAND_IN_REGISTER:
		return register_memory(client, (void __user *)argument);
	case STAND_IN_FINISH:
		return finish(client, (void __user *)argument);
	default:
		return compute_ioctl(client, command, argument);
	}
}

static int on_open(struct inode *inode, struct file *file)
{
	struct client *client = kzalloc(sizeof(*client), GFP_KERNEL);
	int err = client ? join_engines(client) : -ENOMEM;

	if (err) {
		kfree(client);
		return err;
	}
	client->mm = current->mm;
	mmgrab(client->mm);
	open_compute(client);
	file->private_data = client;
	return 0;
}

static int on_release(struct inode *inode, struct file *file)
{
	struct client *client = file->private_data;

	wait_for_all(client);
	if (client->memory.length)
		mmu_interval_notifier_remove(&client->notifier);
	close_compute(client);
	leave_engines(client);
	dma_fence_put(client->last);
	mmdrop(client->mm);
	kfree(client);
	return 0;
}

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.open = on_open,
	.release = on_release,
	.unlocked_ioctl = on_ioctl,
};

static struct miscdevice device = { MISC_DYNAMIC_MINOR, STAND_IN_AMDGPU, &operations };

static int __init start(void)
{
	int err = misc_register(&device);

	if (err)
		return err;
	err = start_engines(device.this_device);
	if (err)
		misc_deregister(&device);
	return err;
}

static void __exit stop(void)
{
	stop_engines();
	misc_deregister(&device);
}

module_init(start);
module_exit(stop);
MODULE_DESCRIPTION("A stand-in for amdgpu, for hfk's tests");
MODULE_LICENSE("GPL");
