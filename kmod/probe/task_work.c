// SPDX-License-Identifier: GPL-2.0
/*
 * Modules may not add task work, but the last fput() of a file does: the thread
 * runs the file's release before it returns to user space. So a detour is a spare
 * file, which nobody else holds.
 */
#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "probe/task_work.h"

/* Each is replaced as soon as it begins to run. */
#define SPARES 32

struct detour {
	void (*function)(unsigned int argument); /* NULL while it is spare */
	unsigned int argument;
};

static DEFINE_SPINLOCK(spares_lock);
static struct file *spares[SPARES];
static unsigned int spare_count, spares_wanted;

static int add_spare(void);

static int on_release(struct inode *inode, struct file *file)
{
	struct detour *detour = file->private_data;

	if (detour->function) {
		add_spare();
		if (!(current->flags & (PF_KTHREAD | PF_EXITING)))
			detour->function(detour->argument);
	}
	kfree(detour);
	return 0;
}

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.release = on_release,
};

static int add_spare(void)
{
	struct detour *detour = kzalloc(sizeof(*detour), GFP_KERNEL);
	struct file *file;
	bool wanted;

	if (!detour)
		return -ENOMEM;
	file = anon_inode_getfile("[hfk]", &operations, detour, O_RDONLY);
	if (IS_ERR(file)) {
		kfree(detour);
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

int hfk_detours_open(void)
{
	int err = 0, i;

	WRITE_ONCE(spares_wanted, SPARES);
	for (i = 0; i < SPARES && !err; i++)
		err = add_spare();
	if (err)
		hfk_detours_close();
	return err;
}

void hfk_detours_close(void)
{
	struct file *file;

	WRITE_ONCE(spares_wanted, 0);
	while ((file = take_spare()))
		fput(file);
}

bool hfk_detour(void (*function)(unsigned int argument), unsigned int argument)
{
	struct file *file = in_task() ? take_spare() : NULL;

	if (!file)
		return false;
	*(struct detour *)file->private_data = (struct detour){ function, argument };
	fput(file);
	return true;
}
