// SPDX-License-Identifier: GPL-2.0
/*
 * Modules may not add task work, but the last fput() of a file does: the thread
 * runs the file's release before it returns to user space. So each work is carried by a
 * spare file, which nobody else holds.
 */
#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "probe/task_work.h"

/* A spare file is replaced as soon as its work begins to run. */
#define SPARES 48
/* Work that may wait long to run leaves this many for the rest. */
#define RESERVED_SPARES 16

struct deferred_call {
	void (*function)(void *data); /* NULL while the file is spare */
	u64 data[HFK_TASK_WORK_SIZE / sizeof(u64)];
};

static DEFINE_MUTEX(users_lock);
static unsigned int users;
static DEFINE_SPINLOCK(spares_lock);
static struct file *spares[SPARES];
static unsigned int spare_count, spares_wanted;

static int add_spare(void);

static int on_release(struct inode *inode, struct file *file)
{
	struct deferred_call *work = file->private_data;

	if (work->function) {
		/* The second makes up for an earlier replacement that failed. */
		if (!add_spare() && READ_ONCE(spare_count) < RESERVED_SPARES)
			add_spare();
		if (!(current->flags & (PF_KTHREAD | PF_EXITING)))
			work->function(work->data);
	}
	kfree(work);
	return 0;
}

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.release = on_release,
};

static int add_spare(void)
{
	struct deferred_call *work = kzalloc(sizeof(*work), GFP_KERNEL);
	struct file *file;
	bool wanted;

	if (!work)
		return -ENOMEM;
	file = anon_inode_getfile("[hfk]", &operations, work, O_RDONLY);
	if (IS_ERR(file)) {
		kfree(work);
		return PTR_ERR(file);
	}
	spin_lock_irq(&spares_lock);
	wanted = spare_count < spares_wanted;
	if (wanted)
		spares[spare_count++] = file;
	spin_unlock_irq(&spares_lock);
	if (!wanted)
		fput(file);
	return 0;
}

static struct file *take_spare(unsigned int to_leave)
{
	unsigned long irq_flags;
	struct file *file;

	spin_lock_irqsave(&spares_lock, irq_flags);
	file = spare_count > to_leave ? spares[--spare_count] : NULL;
	spin_unlock_irqrestore(&spares_lock, irq_flags);
	return file;
}

int hfk_task_work_prepare(void)
{
	int err = 0, i;

	mutex_lock(&users_lock);
	WRITE_ONCE(spares_wanted, SPARES);
	for (i = 0; !users && i < SPARES && !err; i++)
		err = add_spare();
	users++;
	mutex_unlock(&users_lock);
	if (err)
		hfk_task_work_release();
	return err;
}

void hfk_task_work_release(void)
{
	struct file *file;

	mutex_lock(&users_lock);
	if (!--users) {
		WRITE_ONCE(spares_wanted, 0);
		while ((file = take_spare(0)))
			fput(file);
	}
	mutex_unlock(&users_lock);
}

bool __hfk_task_work_add(void (*function)(void *data), const void *data, size_t size, bool is_late)
{
	struct file *file = in_task() ? take_spare(is_late ? RESERVED_SPARES : 0) : NULL;
	struct deferred_call *work;

	if (!file)
		return false;
	work = file->private_data;
	work->function = function;
	memcpy(work->data, data, size);
	fput(file);
	return true;
}
