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
#include <linux/sched.h>
#include <linux/slab.h>

#include "probe/task_work.h"

/* A spare file is replaced as soon as its work begins to run. */
#define SPARES 32

struct deferred_call {
	void (*function)(unsigned int argument); /* NULL while the file is spare */
	unsigned int argument;
};

static DEFINE_SPINLOCK(spares_lock);
static struct file *spares[SPARES];
static unsigned int spare_count, spares_wanted;

static int add_spare(void);

static int on_release(struct inode *inode, struct file *file)
{
	struct deferred_call *work = file->private_data;

	if (work->function) {
		add_spare();
		if (!(current->flags & (PF_KTHREAD | PF_EXITING)))
			work->function(work->argument);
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

static struct file *take_spare(void)
{
	unsigned long irq_flags;
	struct file *file;

	spin_lock_irqsave(&spares_lock, irq_flags);
	file = spare_count ? spares[--spare_count] : NULL;
	spin_unlock_irqrestore(&spares_lock, irq_flags);
	return file;
}

int hfk_task_work_prepare(void)
{
	int err = 0, i;

	WRITE_ONCE(spares_wanted, SPARES);
	for (i = 0; i < SPARES && !err; i++)
		err = add_spare();
	if (err)
		hfk_task_work_release();
	return err;
}

void hfk_task_work_release(void)
{
	struct file *file;

	WRITE_ONCE(spares_wanted, 0);
	while ((file = take_spare()))
		fput(file);
}

bool hfk_task_work_add(void (*function)(unsigned int argument), unsigned int argument)
{
	struct file *file = in_task() ? take_spare() : NULL;

	if (!file)
		return false;
	*(struct deferred_call *)file->private_data = (struct deferred_call){ function, argument };
	fput(file);
	return true;
}
