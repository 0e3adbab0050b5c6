// SPDX-License-Identifier: GPL-2.0
/*
 * Stands in for NVIDIA's unified memory driver, with its name and those of the functions that hfk
 * probes. A thread serves a made-up GPU's faults: it moves managed memory, which takes no host
 * fault, and faults ordinary memory in without HMM or GUP.
 */
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/miscdevice.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/sched/mm.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/version.h>

#include "stand_in.h"

/* Linux 5.10 */
#ifndef LINUX_VERSION_MAJOR
#define kthread_complete_and_exit complete_and_exit
#endif

#define BATCH_SIZE SZ_128K
#define MOVE_US 2000
#define PROBED __attribute__((noipa))

/* One open file. */
struct space {
	struct mutex lock; /* over the ioctls */
	struct xarray pages;
	struct mm_struct *mm; /* from a launch to its wait */
	struct uvm_stand_in_launch left;
	struct uvm_stand_in_result result;
	struct completion done;
	int error;
};

static vm_fault_t on_cpu_fault(struct vm_fault *fault)
{
	struct space *space = fault->vma->vm_file->private_data;
	struct page *page = alloc_page(GFP_KERNEL | __GFP_ZERO);

	if (page && xa_insert(&space->pages, fault->pgoff, page, GFP_KERNEL))
		put_page(page);
	fault->page = xa_load(&space->pages, fault->pgoff);
	if (!fault->page)
		return VM_FAULT_OOM;
	get_page(fault->page);
	return 0;
}

static const struct vm_operations_struct managed_ops = { .fault = on_cpu_fault };

static int serve(struct mm_struct *mm, unsigned long address, unsigned long length)
{
	struct vm_area_struct *vma = find_vma_intersection(mm, address, address + 1);
	unsigned long at;

	if (!vma || length > vma->vm_end - address)
		return -EFAULT;
	if (vma->vm_ops == &managed_ops) {
		unmap_mapping_range(vma->vm_file->f_mapping,
				    PFN_PHYS(vma->vm_pgoff) + address - vma->vm_start, length, 1);
		usleep_range(MOVE_US, MOVE_US + 1);
		return 0;
	}
	for (at = address; at < address + length; at += PAGE_SIZE)
		if (handle_mm_fault(vma, at, FAULT_FLAG_REMOTE, NULL) & VM_FAULT_ERROR)
			return -EFAULT;
	return 0;
}

static PROBED struct mm_struct *uvm_va_space_mm_retain(struct space *space)
{
	return space->left.flags & UVM_STAND_IN_NO_MM ? NULL : space->mm;
}

/* The victim is a space that several processes share. */
static PROBED void uvm_va_block_evict_chunks(struct space *space)
{
	static struct space victim = { .left.flags = UVM_STAND_IN_NO_MM };
	u64 begin = ktime_get_ns();

	uvm_va_space_mm_retain(&victim);
	usleep_range(2 * MOVE_US, 2 * MOVE_US + 1);
	space->result.evict_ns += ktime_get_ns() - begin;
}

static PROBED void uvm_parent_gpu_service_replayable_faults(struct space *space)
{
	u64 length = min_t(u64, space->left.length, BATCH_SIZE);
	struct mm_struct *mm = uvm_va_space_mm_retain(space) ?: space->mm;

	if (space->left.flags & UVM_STAND_IN_FULL)
		uvm_va_block_evict_chunks(space);
	mmap_read_lock(mm);
	space->error = serve(mm, space->left.address, length);
	mmap_read_unlock(mm);
	space->left.address += length;
	space->left.length -= length;
}

/* The made-up GPU has no copy engine. */
static PROBED void uvm_parent_gpu_service_non_replayable_fault_buffer(struct space *space)
{
}

static int bottom_half(void *data)
{
	struct space *space = data;

	space->result = (struct uvm_stand_in_result){ .begin_ns = ktime_get_ns() };
	while (space->left.length && !space->error) {
		u64 begin = ktime_get_ns();

		uvm_parent_gpu_service_replayable_faults(space);
		space->result.service_ns += ktime_get_ns() - begin;
		space->result.batches++;
		cond_resched();
	}
	uvm_parent_gpu_service_non_replayable_fault_buffer(space);
	space->result.end_ns = ktime_get_ns();
	mmput(space->mm);
	kthread_complete_and_exit(&space->done, 0);
}

static int launch(struct space *space, const void __user *argument)
{
	struct task_struct *thread;

	if (space->mm)
		return -EBUSY;
	if (copy_from_user(&space->left, argument, sizeof(space->left)))
		return -EFAULT;
	thread = kthread_create(bottom_half, space, "UVM GPU1 BH");
	if (IS_ERR(thread))
		return PTR_ERR(thread);
	space->mm = get_task_mm(current);
	space->error = 0;
	wake_up_process(thread);
	return 0;
}

static int wait(struct space *space, void __user *argument)
{
	if (!space->mm)
		return -EINVAL;
	if (wait_for_completion_interruptible(&space->done))
		return -ERESTARTSYS;
	space->mm = NULL;
	return copy_to_user(argument, &space->result, sizeof(space->result)) ? -EFAULT :
									       space->error;
}

static long on_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	struct space *space = file->private_data;
	int err = -ENOTTY;

	mutex_lock(&space->lock);
	if (command == UVM_STAND_IN_LAUNCH)
		err = launch(space, (void __user *)argument);
	else if (command == UVM_STAND_IN_WAIT)
		err = wait(space, (void __user *)argument);
	mutex_unlock(&space->lock);
	return err;
}

static int on_mmap(struct file *file, struct vm_area_struct *vma)
{
	vma->vm_ops = &managed_ops;
	return vma->vm_flags & VM_SHARED ? 0 : -EINVAL;
}

static int on_open(struct inode *inode, struct file *file)
{
	struct space *space = kzalloc(sizeof(*space), GFP_KERNEL);

	if (!space)
		return -ENOMEM;
	mutex_init(&space->lock);
	xa_init(&space->pages);
	init_completion(&space->done);
	file->private_data = space;
	return 0;
}

static int on_release(struct inode *inode, struct file *file)
{
	struct space *space = file->private_data;
	unsigned long index;
	struct page *page;

	if (space->mm)
		wait_for_completion(&space->done);
	xa_for_each(&space->pages, index, page)
		put_page(page);
	xa_destroy(&space->pages);
	kfree(space);
	return 0;
}

static const struct file_operations file_ops = {
	.owner = THIS_MODULE,
	.open = on_open,
	.release = on_release,
	.mmap = on_mmap,
	.unlocked_ioctl = on_ioctl,
};

static struct miscdevice device = { MISC_DYNAMIC_MINOR, "nvidia-uvm", &file_ops };

module_misc_device(device);
MODULE_DESCRIPTION("Stands in for NVIDIA's unified memory driver, in hfk's tests");
MODULE_LICENSE("GPL");
