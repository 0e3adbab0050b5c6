// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the files that a session seeks among the mappings of watched processes. A process that maps
 * a new library is held until the reader has placed its probes, so that not even the first call is
 * missed.
 */
#include <linux/pid_namespace.h>
#include <linux/sched/mm.h>

#include "compat/compat.h"
#include "core/emit.h"
#include "core/source.h"
#include "core/watch.h"
#include "probe/task_work.h"
#include "sources/calls/delays.h"
#include "sources/calls/finder.h"
#include "sources/calls/libraries.h"
#include "sources/calls/mappers.h"
#include "sources/calls/returns.h"

#define NOT_SOUGHT U32_MAX

struct search {
	unsigned long sessions;
	unsigned long adopting; /* those that did not watch the process as it mapped its files */
	const struct inode *fresh; /* but for this file. It is only compared */
	unsigned long awaited; /* those that have yet to place probes for the process */
	u32 flags; /* for the records */
	bool adds;
	bool emits;
};

DEFINE_SPINLOCK(hfk_finders_lock);
struct hfk_finder *hfk_finders[HFK_MAX_SESSIONS];
DECLARE_WAIT_QUEUE_HEAD(hfk_held_processes);
static atomic_t unsearched;

/* The flags with which every matching prefix is sought. Call in an RCU section. */
static u32 how_sought(const struct hfk_finder *finder, const struct file *file)
{
	/* Pairs with the release in hfk_libraries_seek(). */
	unsigned int i, count = finder ? smp_load_acquire(&finder->sought_count) : 0;
	const char *name = hfk_file_name(file);
	u32 flags = NOT_SOUGHT;

	for (i = 0; i < count; i++)
		if (str_has_prefix(name, finder->sought[i].sought.prefix))
			flags &= finder->sought[i].flags;
	return flags;
}

static void give_work(struct hfk_finder *finder)
{
	finder->has_work = true;
	wake_up_interruptible(finder->readers);
}

static struct hfk_library *find_library(struct hfk_finder *finder, const struct file *file)
{
	struct hfk_library *library;

	hfk_for_each_library(library, finder)
		if (library->state != HFK_STATE_FREE && library->state != HFK_STATE_LEAVING &&
		    file_inode(library->probed.file) == file_inode(file))
			return library;
	return NULL;
}

static struct hfk_library *add_library(struct hfk_finder *finder, struct file *file)
{
	struct hfk_library *library;

	hfk_for_each_library(library, finder) {
		if (library->state != HFK_STATE_FREE)
			continue;
		hfk_uprobed_file_init(&library->probed, file);
		strscpy_pad(library->probed.name, hfk_file_name(file),
			    sizeof(library->probed.name));
		library->state = HFK_STATE_FOUND;
		library->mapped_at = jiffies;
		give_work(finder);
		return library;
	}
	return NULL;
}

static bool is_ready(const struct hfk_library *library)
{
	return library->state == HFK_STATE_PROBED && !library->to_reapply &&
	       !library->is_reapplying;
}

/* NULL past the limit. */
static struct hfk_library *library_for(struct search *search, unsigned int number,
				       struct file *file)
{
	struct hfk_finder *finder = hfk_finders[number];
	struct hfk_library *library = find_library(finder, file);

	if (!search->adds)
		return library;
	library = library ?: add_library(finder, file);
	if (library && library->probe_count && search->adopting & BIT(number) &&
	    file_inode(file) != search->fresh) {
		library->to_reapply = true;
		give_work(finder);
	}
	if (library && !is_ready(library) && finder->may_probe)
		search->awaited |= BIT(number);
	return library;
}

static void note_mapping(struct search *search, struct task_struct *task, unsigned int number,
			 struct file *file, u32 flags)
{
	u32 how = how_sought(hfk_finders[number], file);
	struct hfk_library *library = NULL;

	/* A finder implies a watch table, but may be a later session's. */
	if (how == NOT_SOUGHT || !(hfk_watchers(task) & BIT(number)))
		return;
	if (!(how & HFK_SEEK_NAME_ONLY) && !(flags & HFK_LIBRARY_DEBUGGED) &&
	    !(how & HFK_SEEK_YIELDS && flags & HFK_LIBRARY_PRELOADED)) {
		library = library_for(search, number, file);
		if (!library)
			flags |= HFK_LIBRARY_PAST_LIMIT;
		else if (hfk_uprobed_file_changed(&library->probed))
			flags |= HFK_LIBRARY_CHANGED;
		if (library && !search->adds && search->awaited & BIT(number) && !is_ready(library))
			flags |= HFK_LIBRARY_NOT_HELD;
	}
	if (search->emits)
		hfk_emit_library(number, task, library ? library->probed.number : HFK_NO_LIBRARY,
				 hfk_file_name(file), flags);
}

static void search_task(struct search *search, struct task_struct *task)
{
	struct mm_struct *mm = get_task_mm(task);
	struct vm_area_struct *vma;
	unsigned int number;
	u32 flags;
	int err;

	if (!mm)
		return;
	hfk_delay_begin();
	err = mmap_read_lock_killable(mm);
	hfk_delay_end();
	if (err)
		goto put;
	flags = search->flags | hfk_mapper_flags(mm) | (task->ptrace ? HFK_LIBRARY_DEBUGGED : 0);
	for (vma = find_vma(mm, 0); vma; vma = find_vma(mm, vma->vm_end)) {
		if (!hfk_maps_code(vma))
			continue;
		spin_lock_irq(&hfk_finders_lock);
		for_each_set_bit(number, &search->sessions, HFK_MAX_SESSIONS)
			note_mapping(search, task, number, vma->vm_file, flags);
		spin_unlock_irq(&hfk_finders_lock);
	}
	mmap_read_unlock(mm);
put:
	mmput(mm);
}

/* Whether any awaited session is worth waiting for. After it @gives_up, none is for a while. */
static bool must_wait(struct search *search, bool gives_up)
{
	struct hfk_finder *finder;
	unsigned int number;
	bool result = false;

	spin_lock_irq(&hfk_finders_lock);
	for_each_set_bit(number, &search->awaited, HFK_MAX_SESSIONS) {
		finder = hfk_finders[number];
		if (finder && finder->has_work) {
			finder->reader_timed_out |= gives_up;
			result |= !finder->reader_timed_out;
		} else {
			search->awaited &= ~BIT(number);
		}
	}
	spin_unlock_irq(&hfk_finders_lock);
	return result;
}

/*
 * No signal but a fatal one ends the wait, and the program sees only a slow mmap or open. The
 * records come last, so that the reader has looked at each library before it reads of it.
 */
static void search_and_hold(void *data)
{
	struct search *search = data;

	search->adds = true;
	search_task(search, current);
	hfk_delay_begin();
	if (!wait_event_killable_timeout(hfk_held_processes, !must_wait(search, false),
					 msecs_to_jiffies(HFK_HOLD_MS)))
		must_wait(search, true);
	hfk_delay_end();
	search->adds = false;
	search->emits = true;
	search_task(search, current);
}

/* A second task work runs after an exec has closed its files, which the reader may be awaiting. */
static void hold_last(void *data)
{
	if (!hfk_task_work_add(search_and_hold, *(struct search *)data))
		search_and_hold(data);
}

void hfk_search_later(unsigned int sessions)
{
	atomic_or(sessions, &unsearched);
}

void hfk_libraries_adopt(const struct task_struct *task, unsigned int sessions)
{
	struct search search = { sessions & hfk_listeners(HFK_SOURCE_CALLS), sessions };

	if (search.sessions && (task != current || !hfk_task_work_add(search_and_hold, search)))
		hfk_search_later(search.sessions);
}

/*
 * A session that watches whoever opens a GPU begins with the mapping of a runtime instead. The
 * kernel then writes the breakpoints with that mapping, and need not stop the machine's forks.
 */
static int on_mmap(struct kprobe *probe, struct pt_regs *regs)
{
	const struct vm_area_struct *vma = (void *)regs_get_kernel_argument(regs, 0);
	struct hfk_record record = HFK_HEADER(HFK_RECORD_OPEN, record);
	unsigned long watchers, candidates, irq_flags;
	struct search search = {};
	unsigned int number;
	u32 how;

	if (!hfk_maps_code(vma) || vma->vm_mm != current->mm || current->flags & PF_KTHREAD)
		return 0;
	local_irq_save(irq_flags);
	watchers = hfk_watchers(current);
	candidates =
		(watchers | hfk_listeners(HFK_SOURCE_DEVICES)) & hfk_listeners(HFK_SOURCE_CALLS);
	for_each_set_bit(number, &candidates, HFK_MAX_SESSIONS) {
		/* Pairs with the release in hfk_libraries_seek(). */
		how = how_sought(smp_load_acquire(&hfk_finders[number]), vma->vm_file);
		if (how != NOT_SOUGHT && (watchers & BIT(number) || !(how & HFK_SEEK_NAME_ONLY)))
			search.sessions |= BIT(number);
	}
	search.adopting = search.sessions & ~watchers;
	search.fresh = file_inode(vma->vm_file);
	if (search.adopting) {
		hfk_watch_add(current, search.adopting);
		hfk_emit(search.adopting, &record);
	}
	local_irq_restore(irq_flags);
	if (search.sessions && !hfk_task_work_add(hold_last, search))
		hfk_search_later(search.sessions);
	return 0;
}

/* The first process from @pid on that the session watches, with a reference. */
static struct task_struct *next_watched(unsigned int number, pid_t pid)
{
	struct task_struct *task = NULL;
	struct pid *found;

	rcu_read_lock();
	for (; (found = find_ge_pid(pid, &init_pid_ns)); pid = pid_nr(found) + 1) {
		task = pid_task(found, PIDTYPE_TGID);
		if (task && hfk_watchers(task) & BIT(number)) {
			get_task_struct(task);
			break;
		}
	}
	rcu_read_unlock();
	return found ? task : NULL;
}

void hfk_search_watched(unsigned int session_number)
{
	struct search search = { BIT(session_number), BIT(session_number),
				 .flags = HFK_LIBRARY_IN_USE, .adds = true, .emits = true };
	struct task_struct *task;
	pid_t pid = 1;

	if (!(atomic_fetch_andnot(BIT(session_number), &unsearched) & BIT(session_number)))
		return;
	while ((task = next_watched(session_number, pid))) {
		pid = task->tgid + 1;
		search_task(&search, task);
		put_task_struct(task);
		cond_resched();
	}
}

static void release(void)
{
	hfk_task_work_release();
	hfk_returns_release();
}

/* Every new mapping of a file passes here, in mmap and in exec. */
static struct hfk_probe probes[] = {
	{ .kind = HFK_PROBE_ENTRY, .name = "uprobe_mmap", .on_entry = on_mmap },
};

struct hfk_source hfk_source_calls = {
	HFK_PROBES(probes),
	.set.prepare = hfk_task_work_prepare,
	.set.release = release,
};
