// SPDX-License-Identifier: GPL-2.0
/* Records the entries of functions in watched processes. No other process gets a breakpoint. */
#include <linux/magic.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "compat/compat.h"
#include "compat/syscall.h"
#include "compat/uprobes.h"
#include "core/emit.h"
#include "core/source.h"
#include "core/watch.h"
#include "sources/calls/calls.h"
#include "sources/calls/mappers.h"
#include "sources/calls/memory.h"
#include "sources/calls/returns.h"

struct placement {
	struct hfk_uprobe uprobe;
	const struct hfk_uprobed_file *probed;
	u32 flags; /* of the probe */
};

struct call_probe {
	struct list_head link;
	struct hfk_call_probe request;
	struct placement placement;
	struct placement dummy; /* see hfk_calls_reapply() */
	bool has_dummy;
};

/* By session: the worker that is now writing or removing breakpoints in other processes. */
static struct task_struct *writers[HFK_MAX_SESSIONS];

bool hfk_is_writing_probes(void)
{
	unsigned int i;

	for (i = 0; i < HFK_MAX_SESSIONS; i++)
		if (READ_ONCE(writers[i]) == current)
			return true;
	return false;
}

bool hfk_probes_are_changing(void)
{
	return memchr_inv(writers, 0, sizeof(writers));
}

void hfk_emit_library(unsigned int session_number, struct task_struct *task, u32 number,
		      const char *name, u32 flags)
{
	struct hfk_record_named_library record = {
		.library.process.header = HFK_HEADER(HFK_RECORD_LIBRARY, record),
		.library.library = number,
		.library.flags = flags,
	};

	strscpy_pad(record.name, name, sizeof(record.name));
	if (hfk_listeners(HFK_SOURCE_CALLS) & BIT(session_number))
		hfk_emit_about(BIT(session_number), &record.library.process, task);
}

void hfk_uprobed_file_init(struct hfk_uprobed_file *probed, struct file *file)
{
	probed->file = get_file(file);
	probed->size = i_size_read(file_inode(file));
	probed->written_ns = hfk_inode_written_ns(file_inode(file));
	INIT_LIST_HEAD(&probed->probes);
}

/* In new contents, an old offset may lie in the middle of an instruction. */
bool hfk_uprobed_file_changed(const struct hfk_uprobed_file *probed)
{
	const struct inode *inode = file_inode(probed->file);

	return probed->size != i_size_read(inode) ||
	       probed->written_ns != hfk_inode_written_ns(inode);
}

static bool wants_breakpoint(struct uprobe_consumer *consumer, HFK_UPROBE_MM)
{
	const struct placement *placement =
		container_of(consumer, struct placement, uprobe.consumer);
	const struct hfk_uprobed_file *probed = placement->probed;
	u32 exemptions = HFK_LIBRARY_DEBUGGED;
	const struct task_struct *owner;
	bool wanted;

	rcu_read_lock();
	owner = mm == current->mm ? current : hfk_mm_owner(mm);
	/* Where the owner cannot be told, on_entry() drops unwatched calls. */
	wanted = owner ? hfk_watchers(owner) & BIT(probed->session_number) && !owner->ptrace :
			 !IS_ENABLED(CONFIG_MEMCG);
	rcu_read_unlock();
	if (!wanted || hfk_uprobed_file_changed(probed))
		return false;
	/* Only at a breakpoint, before it removes that, does the kernel ask without the mmap lock. */
	if (mm == current->mm && hfk_outside_syscall())
		return !hfk_caller_is_too_busy(probed->session_number);
	if (placement->flags & HFK_PROBE_YIELDS)
		exemptions |= HFK_LIBRARY_PRELOADED;
	return !(hfk_mapper_flags(mm) & exemptions);
}

static bool is_past_rate(const struct hfk_uprobed_file *probed)
{
	enum hfk_rate rate = hfk_caller_count(probed->session_number);
	unsigned long irq_flags;

	if (rate == HFK_RATE_JUST_PAST) {
		local_irq_save(irq_flags);
		hfk_emit_library(probed->session_number, current, probed->number, probed->name,
				 HFK_LIBRARY_TOO_BUSY);
		local_irq_restore(irq_flags);
	}
	return rate != HFK_RATE_WITHIN;
}

static u64 read_operand(struct pt_regs *regs, struct hfk_operand operand)
{
	u64 value;

	if (!operand.argument)
		return 0;
	value = hfk_user_argument(regs, operand.argument - 1);
	return operand.flags & HFK_OPERAND_INDIRECT ? hfk_user_word(value + operand.offset) : value;
}

static int on_entry(struct uprobe_consumer *consumer, HFK_UPROBE_REGS)
{
	const struct call_probe *probe =
		container_of(consumer, struct call_probe, placement.uprobe.consumer);
	struct hfk_record_call record = { .header = HFK_HEADER(HFK_RECORD_CALL, record) };
	unsigned int number = probe->placement.probed->session_number, sessions, i;
	const struct hfk_call_probe *request = &probe->request;
	bool timed = !(request->flags & HFK_PROBE_ENTRY_ONLY);
	unsigned long irq_flags;

	if (!(hfk_watchers(current) & BIT(number)))
		return 0;
	if (request->flags & HFK_PROBE_RATE_LIMITED && is_past_rate(probe->placement.probed))
		return UPROBE_HANDLER_REMOVE;
	if (timed && hfk_is_nested_call(number, request->id, regs))
		return 0;
	record.probe = request->id;
	if (!hfk_describe_ends(&record, read_operand(regs, request->addresses[0]),
			       read_operand(regs, request->addresses[1])) &&
	    request->flags & HFK_PROBE_NEEDS_MEMORY)
		return 0;
	for (i = 0; i < HFK_CALL_VALUES; i++)
		record.values[i] = read_operand(regs, request->values[i]);
	if (timed)
		hfk_await_return(number, &record, regs, request->flags & HFK_PROBE_ALLOCATES);

	local_irq_save(irq_flags);
	sessions = hfk_listeners(HFK_SOURCE_CALLS) & BIT(number);
	if (sessions)
		hfk_emit(sessions, &record.header);
	local_irq_restore(irq_flags);
	return 0;
}

static int ignore_entry(struct uprobe_consumer *consumer, HFK_UPROBE_REGS)
{
	return 0;
}

struct change {
	struct work_struct work;
	struct placement *placement;
	bool places;
	int err;
};

static void make_change(struct work_struct *work)
{
	struct change *change = container_of(work, struct change, work);
	struct placement *placement = change->placement;

	WRITE_ONCE(writers[placement->probed->session_number], current);
	if (change->places)
		change->err = hfk_uprobe_register(&placement->uprobe);
	else
		hfk_uprobe_unregister(&placement->uprobe);
	WRITE_ONCE(writers[placement->probed->session_number], NULL);
}

/* A reader with a fatal signal would fail to remove a breakpoint, which would stay for good. */
static int change_in_worker(struct placement *placement, bool places)
{
	struct change change = { .placement = placement, .places = places };
	const struct hfk_uprobed_file *probed = placement->probed;

	if (!hfk_mappers_await_idle(probed->file, places ? probed->is_stopping : NULL) && places)
		return -EINTR;
	INIT_WORK_ONSTACK(&change.work, make_change);
	queue_work(system_long_wq, &change.work);
	flush_work(&change.work);
	destroy_work_on_stack(&change.work);
	return change.err;
}

static int place(struct placement *placement, const struct hfk_uprobed_file *probed,
		 const struct hfk_call_probe *request, bool is_dummy)
{
	*placement = (struct placement){
		.uprobe.consumer.handler = is_dummy ? ignore_entry : on_entry,
		.uprobe.consumer.filter = wants_breakpoint,
		.uprobe.inode = file_inode(probed->file),
		.uprobe.offset = request->offset,
		.probed = probed,
		.flags = request->flags,
	};
	return change_in_worker(placement, true);
}

static void unplace(struct placement *placement)
{
	change_in_worker(placement, false);
}

static bool are_valid(const struct hfk_operand *operands, unsigned int count)
{
	while (count--)
		if (operands[count].argument > HFK_MAX_ARGUMENT ||
		    operands[count].flags & ~HFK_OPERAND_INDIRECT)
			return false;
	return true;
}

int hfk_calls_place(struct hfk_uprobed_file *probed, const struct hfk_call_probe *request)
{
	const u32 flags = HFK_PROBE_ENTRY_ONLY | HFK_PROBE_NEEDS_MEMORY | HFK_PROBE_ALLOCATES |
			  HFK_PROBE_YIELDS | HFK_PROBE_RATE_LIMITED;
	struct call_probe *probe;
	int err;

	if (request->flags & ~flags || request->offset >= probed->size ||
	    !are_valid(request->addresses, HFK_CALL_ADDRESSES) ||
	    !are_valid(request->values, HFK_CALL_VALUES))
		return -EINVAL;
	if (hfk_uprobed_file_changed(probed))
		return -ESTALE;
	/* Every fork waits while uprobes reads the file, and a FUSE server may never answer. */
	if (file_inode(probed->file)->i_sb->s_magic == FUSE_SUPER_MAGIC)
		return -EOPNOTSUPP;
	probe = kzalloc(sizeof(*probe), GFP_KERNEL_ACCOUNT);
	if (!probe)
		return -ENOMEM;
	probe->request = *request;
	err = place(&probe->placement, probed, request, false);
	if (err) {
		kfree(probe);
		/* The kernel's own ENOTSUPP, for an instruction that it cannot step over. */
		return err < -ERESTARTSYS ? -EOPNOTSUPP : err;
	}
	list_add_tail(&probe->link, &probed->probes);
	return 0;
}

/*
 * The kernel asks a filter about existing mappings only when its consumer registers. So a dummy
 * consumer registers and leaves, and its breakpoints stay, since the real consumer wants them.
 */
void hfk_calls_reapply(struct hfk_uprobed_file *probed)
{
	struct call_probe *probe;

	if (list_empty(&probed->probes))
		return;
	list_for_each_entry(probe, &probed->probes, link)
		probe->has_dummy = !place(&probe->dummy, probed, &probe->request, true);
	list_for_each_entry(probe, &probed->probes, link)
		if (probe->has_dummy)
			unplace(&probe->dummy);
	hfk_uprobes_synchronize();
}

void hfk_calls_remove(struct hfk_uprobed_file *probed, struct list_head *removed)
{
	struct call_probe *probe;

	list_for_each_entry(probe, &probed->probes, link)
		unplace(&probe->placement);
	list_splice_init(&probed->probes, removed);
}

void hfk_calls_free(struct list_head *removed)
{
	struct call_probe *probe, *next;

	if (list_empty(removed))
		return;
	hfk_uprobes_synchronize();
	list_for_each_entry_safe(probe, next, removed, link)
		kfree(probe);
}
