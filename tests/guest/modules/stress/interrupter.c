// SPDX-License-Identifier: GPL-2.0
/* Fires dma_fence_signaled from every context, and from inside the handling of that event. */
#include <linux/dma-fence.h>
#include <linux/hash.h>
#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/kallsyms.h>
#include <linux/kdebug.h>
#include <linux/miscdevice.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/version.h>
#include <trace/events/dma_fence.h>
#ifdef CONFIG_X86
#include <asm/debugreg.h>
#include <asm/nmi.h>
#endif

#include "interrupter.h"

#define VISITED_BITS 14
/* Between two interruptions. Fewer would mean fewer passes, but never a quiet retry. */
#define QUIET_STEPS 16

struct source {
	struct interrupter_counts counts;
	struct dma_fence fences[INTERRUPTER_LEVELS];
	struct hrtimer soft_timer, hard_timer;
	u64 period;
	struct irq_work irq_work;
	unsigned int quiet_steps, interruptions;
	unsigned long visited[1 << VISITED_BITS];
	char symbol[KSYM_SYMBOL_LEN];
};

static const char *get_name(struct dma_fence *fence)
{
	return KBUILD_MODNAME;
}

static const struct dma_fence_ops fence_ops = {
	.get_driver_name = get_name,
	.get_timeline_name = get_name,
};

static void fire(struct source *source, enum interrupter_level level)
{
	source->fences[level].seqno = ++source->counts.fired[level];
	trace_dma_fence_signaled(&source->fences[level]);
}

static void fire_as_nmi(void *source)
{
	fire(source, INTERRUPTER_NMI);
}

static void on_irq_work(struct irq_work *work)
{
	fire(container_of(work, struct source, irq_work), INTERRUPTER_IRQ);
}

#ifdef CONFIG_X86
struct nmi_call {
	void (*function)(void *argument);
	void *argument;
};

static DEFINE_PER_CPU(struct nmi_call *, nmi_call);
static DEFINE_PER_CPU(struct source *, stepped);

static int on_nmi(unsigned int type, struct pt_regs *regs)
{
	const struct nmi_call *call = this_cpu_xchg(nmi_call, NULL);

	if (!call)
		return NMI_DONE;
	call->function(call->argument);
	return NMI_HANDLED;
}

/* By the NMI's own vector, so that it has been handled when this returns. */
void interrupter_call_in_nmi(void (*function)(void *argument), void *argument)
{
	struct nmi_call call = { function, argument };
	unsigned long irq_flags;

	local_irq_save(irq_flags);
	this_cpu_write(nmi_call, &call);
	asm volatile("int $2" ::: "memory");
	local_irq_restore(irq_flags);
}

static bool visit_first(struct source *source, unsigned long ip)
{
	unsigned int slot = hash_long(ip, VISITED_BITS);

	while (source->visited[slot] && source->visited[slot] != ip)
		slot = (slot + 1) % ARRAY_SIZE(source->visited);
	return !xchg(&source->visited[slot], ip);
}

static int on_step(struct notifier_block *block, unsigned long reason, void *data)
{
	struct source *source = this_cpu_read(stepped);
	struct pt_regs *regs = ((struct die_args *)data)->regs;
	bool in_hfkmod;

	if (reason != DIE_DEBUG || !source)
		return NOTIFY_DONE;
	if (++source->quiet_steps < QUIET_STEPS || !visit_first(source, regs->ip))
		return NOTIFY_STOP;
	source->quiet_steps = 0;
	source->interruptions++;
	if (regs->ip >= MODULES_VADDR)
		sprint_symbol_no_offset(source->symbol, regs->ip);
	in_hfkmod = regs->ip >= MODULES_VADDR && strstr(source->symbol, "[hfkmod]");
	interrupter_call_in_nmi(fire_as_nmi, source);
	source->counts.in_hfkmod[INTERRUPTER_NMI] += in_hfkmod;
	/* It arrives as this trap returns. */
	if (regs->flags & X86_EFLAGS_IF && irq_work_queue(&source->irq_work))
		source->counts.in_hfkmod[INTERRUPTER_IRQ] += in_hfkmod;
	return NOTIFY_STOP;
}

static struct notifier_block step_notifier = { .notifier_call = on_step, .priority = INT_MAX };

static __always_inline void write_flags(unsigned long flags)
{
	asm volatile("push %0; popf" : : "r"(flags) : "memory", "cc");
}

static long step(struct source *source)
{
	source->quiet_steps = QUIET_STEPS;
	source->interruptions = 0;
	preempt_disable();
	this_cpu_write(stepped, source);
	write_flags(native_save_fl() | X86_EFLAGS_TF);
	fire(source, INTERRUPTER_TASK);
	write_flags(native_save_fl() & ~X86_EFLAGS_TF);
	this_cpu_write(stepped, NULL);
	preempt_enable();
	irq_work_sync(&source->irq_work);
	return source->interruptions;
}

static void take_traps(void)
{
	register_nmi_handler(NMI_LOCAL, on_nmi, 0, KBUILD_MODNAME);
	register_die_notifier(&step_notifier);
}

static void leave_traps(void)
{
	unregister_die_notifier(&step_notifier);
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
}
#else
void interrupter_call_in_nmi(void (*function)(void *argument), void *argument)
{
}

static long step(struct source *source)
{
	return -EOPNOTSUPP;
}

static void take_traps(void)
{
}

static void leave_traps(void)
{
}
#endif
EXPORT_SYMBOL_GPL(interrupter_call_in_nmi);

static enum hrtimer_restart on_soft_timer(struct hrtimer *timer)
{
	struct source *source = container_of(timer, struct source, soft_timer);

	fire(source, INTERRUPTER_SOFTIRQ);
	hrtimer_set_expires(timer, ktime_add_ns(ktime_get(), source->period));
	return HRTIMER_RESTART;
}

static enum hrtimer_restart on_hard_timer(struct hrtimer *timer)
{
	struct source *source = container_of(timer, struct source, hard_timer);

	fire(source, INTERRUPTER_IRQ);
	interrupter_call_in_nmi(fire_as_nmi, source);
	hrtimer_set_expires(timer, ktime_add_ns(ktime_get(), source->period));
	return HRTIMER_RESTART;
}

static void set_up_timer(struct hrtimer *timer, enum hrtimer_restart (*function)(struct hrtimer *),
			 enum hrtimer_mode mode)
{
#if defined(LINUX_VERSION_MAJOR) && LINUX_VERSION_MAJOR >= 7
	hrtimer_setup(timer, function, CLOCK_MONOTONIC, mode);
#else
	hrtimer_init(timer, CLOCK_MONOTONIC, mode);
	timer->function = function;
#endif
}

static void set_timers(struct source *source, u64 period)
{
	hrtimer_cancel(&source->soft_timer);
	hrtimer_cancel(&source->hard_timer);
	source->period = period;
	if (!period)
		return;
	hrtimer_start(&source->soft_timer, period, HRTIMER_MODE_REL_PINNED_SOFT);
	hrtimer_start(&source->hard_timer, period, HRTIMER_MODE_REL_PINNED_HARD);
}

static long on_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	struct source *source = file->private_data;
	struct interrupter_counts counts;

	switch (command) {
	case INTERRUPTER_COUNTS:
		counts = source->counts;
		return copy_to_user((void __user *)argument, &counts, sizeof(counts)) ? -EFAULT : 0;
	case INTERRUPTER_FIRE:
		while (argument--)
			fire(source, INTERRUPTER_TASK);
		return 0;
	case INTERRUPTER_TIMERS:
		set_timers(source, argument);
		return 0;
	case INTERRUPTER_STEP:
		return step(source);
	case INTERRUPTER_FORGET:
		memset(source->visited, 0, sizeof(source->visited));
		return 0;
	default:
		return -ENOTTY;
	}
}

static int on_open(struct inode *inode, struct file *file)
{
	struct source *source = kvzalloc(sizeof(*source), GFP_KERNEL);
	int level;

	if (!source)
		return -ENOMEM;
	source->counts.context = dma_fence_context_alloc(INTERRUPTER_LEVELS);
	for (level = 0; level < INTERRUPTER_LEVELS; level++) {
		source->fences[level].ops = &fence_ops;
		source->fences[level].context = source->counts.context + level;
	}
	set_up_timer(&source->soft_timer, on_soft_timer, HRTIMER_MODE_REL_PINNED_SOFT);
	set_up_timer(&source->hard_timer, on_hard_timer, HRTIMER_MODE_REL_PINNED_HARD);
	init_irq_work(&source->irq_work, on_irq_work);
	file->private_data = source;
	return 0;
}

static int on_release(struct inode *inode, struct file *file)
{
	set_timers(file->private_data, 0);
	kvfree(file->private_data);
	return 0;
}

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.open = on_open,
	.release = on_release,
	.unlocked_ioctl = on_ioctl,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = KBUILD_MODNAME,
	.fops = &operations,
};

static int __init interrupter_init(void)
{
	int err;

	take_traps();
	err = misc_register(&device);
	if (err)
		leave_traps();
	return err;
}

static void __exit interrupter_exit(void)
{
	misc_deregister(&device);
	leave_traps();
}

module_init(interrupter_init);
module_exit(interrupter_exit);

MODULE_DESCRIPTION("Fence events from interrupts and NMIs, for hfk's tests");
MODULE_LICENSE("GPL");
