// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the files that a session seeks among the mappings of watched processes, and
 * hands them to its reader. A process that maps a new library is held until the reader
 * has placed its probes, so that not even the first call is missed.
 */
#include <linux/capability.h>
#include <linux/file.h>
#include <linux/mm.h>
#include <linux/nospec.h>
#include <linux/pid_namespace.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "compat/uprobes.h"
#include "core/emit.h"
#include "core/source.h"
#include "core/watch.h"
#include "probe/task_work.h"
#include "sources/calls/calls.h"
#include "sources/calls/libraries.h"
#include "sources/calls/returns.h"

/* A flag beside the sessions in a task work's argument: the files may have been mapped earlier. */
#define ADOPTED BIT(HFK_MAX_SESSIONS)

struct library {
	struct hfk_uprobed_file probed;
	char name[HFK_LIBRARY_NAME_SIZE];
	bool to_reapply;
};

/* One session's search for libraries. */
struct finder {
	wait_queue_head_t *readers;
	bool may_probe;
	bool reader_timed_out; /* a process has waited in vain, so no other process waits */
	bool has_work; /* for the reader: a library to probe, or probes to reapply */
	unsigned int sought_count;
	unsigned int count;
	unsigned int handed;
	unsigned int probe_count;
	struct hfk_sought sought[HFK_MAX_SOUGHT];
	struct library libraries[HFK_MAX_LIBRARIES];
};

/* Guards every field of a finder, but not the probes of its libraries. */
static DEFINE_SPINLOCK(finders_lock);
static struct finder *finders[HFK_MAX_SESSIONS];
static struct finder *leaving[HFK_MAX_SESSIONS]; /* finders whose probes are being removed */
static DECLARE_WAIT_QUEUE_HEAD(held_processes);
/* The sessions whose readers have to search every watched process. */
static atomic_t unsearched;

/* A probe in the middle of an instruction corrupts the program, which may be any user's. */
static bool may_probe(void)
{
	return ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN);
}

static bool maps_code(const struct vm_area_struct *vma)
{
	return vma->vm_file && vma->vm_flags & VM_EXEC && S_ISREG(file_inode(vma->vm_file)->i_mode);
}

/* Call with finders_lock, which is also the RCU section that keeps the name alive. */
static const char *name_of(const struct file *file)
{
	return (const char *)READ_ONCE(file->f_path.dentry->d_name.name);
}

static bool seeks(const struct finder *finder, const struct file *file)
{
	const char *name = name_of(file);
	unsigned int i;

	for (i = 0; finder && i < finder->sought_count; i++)
		if (str_has_prefix(name, finder->sought[i].prefix))
			return true;
	return false;
}

static void give_work(struct finder *finder)
{
	finder->has_work = true;
	wake_up_interruptible(finder->readers);
}

/* Finds or adds the library. NULL if there are HFK_MAX_LIBRARIES already. */
static struct library *library_of(struct finder *finder, unsigned int number, struct file *file)
{
	struct library *library;

	for (library = finder->libraries; library < finder->libraries + finder->count; library++)
		if (file_inode(library->probed.file) == file_inode(file))
			return library;
	if (finder->count == HFK_MAX_LIBRARIES)
		return NULL;
	hfk_uprobed_file_init(&library->probed, file, number);
	strscpy(library->name, name_of(file), sizeof(library->name));
	finder->count++;
	give_work(finder);
	return library;
}

static void note_mapping(struct task_struct *task, unsigned int number, struct file *file,
			 u32 flags, bool adopted)
{
	struct hfk_record_library record = {
		.process.header = HFK_HEADER(HFK_RECORD_LIBRARY, record),
		.flags = flags,
	};
	struct finder *finder = finders[number];
	struct library *library = library_of(finder, number, file);

	if (library) {
		record.library = library - finder->libraries;
		if (hfk_uprobed_file_changed(&library->probed))
			record.flags |= HFK_LIBRARY_CHANGED;
		if (adopted && record.library < finder->handed) {
			library->to_reapply = true;
			give_work(finder);
		}
	} else {
		record.flags |= HFK_LIBRARY_PAST_LIMIT;
	}
	if (hfk_listeners(HFK_SOURCE_CALLS) & BIT(number))
		hfk_emit_about(BIT(number), &record.process, task);
}

static void search(struct task_struct *task, unsigned long sessions, u32 flags, bool adopted)
{
	struct mm_struct *mm = get_task_mm(task);
	struct vm_area_struct *vma;
	unsigned int number;

	if (!mm)
		return;
	if (mmap_read_lock_killable(mm))
		goto put;
	for (vma = find_vma(mm, 0); vma; vma = find_vma(mm, vma->vm_end)) {
		if (!maps_code(vma))
			continue;
		spin_lock_irq(&finders_lock);
		/* A finder implies a watch table, but may be a later session's. */
		for_each_set_bit(number, &sessions, HFK_MAX_SESSIONS)
			if (seeks(finders[number], vma->vm_file) &&
			    hfk_watchers(task) & BIT(number))
				note_mapping(task, number, vma->vm_file, flags, adopted);
		spin_unlock_irq(&finders_lock);
	}
	mmap_read_unlock(mm);
put:
	mmput(mm);
}

static bool is_unready(const struct finder *finder)
{
	return finder && finder->may_probe && finder->has_work;
}

/* Those of @sessions that have probes yet to place, and whose reader_timed_out is @timed_out. */
static unsigned int unready(unsigned long sessions, bool timed_out)
{
	unsigned int number, result = 0;

	spin_lock_irq(&finders_lock);
	for_each_set_bit(number, &sessions, HFK_MAX_SESSIONS)
		if (is_unready(finders[number]) && finders[number]->reader_timed_out == timed_out)
			result |= BIT(number);
	spin_unlock_irq(&finders_lock);
	return result;
}

static void give_up_on(unsigned long sessions)
{
	unsigned int number;

	spin_lock_irq(&finders_lock);
	for_each_set_bit(number, &sessions, HFK_MAX_SESSIONS)
		if (is_unready(finders[number]))
			finders[number]->reader_timed_out = true;
	spin_unlock_irq(&finders_lock);
}

/* No signal but a fatal one ends the wait, and the program sees only a slow mmap or open. */
static void search_and_hold(void *data)
{
	unsigned int argument = *(unsigned int *)data, sessions = argument & ~ADOPTED;

	search(current, sessions, 0, argument & ADOPTED);
	if (!wait_event_killable_timeout(held_processes, !unready(sessions, false),
					 msecs_to_jiffies(HFK_HOLD_MS)))
		give_up_on(sessions);
	sessions = unready(sessions, true);
	if (sessions)
		search(current, sessions, HFK_LIBRARY_NOT_HELD, false);
}

/* A second task work runs after an exec has closed its files, which the reader may be awaiting. */
static void hold_last(void *data)
{
	if (!hfk_task_work_add(search_and_hold, *(unsigned int *)data))
		search_and_hold(data);
}

void hfk_libraries_adopt(const struct task_struct *task, unsigned int sessions)
{
	unsigned int argument;

	sessions &= hfk_listeners(HFK_SOURCE_CALLS);
	argument = sessions | ADOPTED;
	if (sessions && (task != current || !hfk_task_work_add(search_and_hold, argument)))
		atomic_or(sessions, &unsearched);
}

static int on_mmap(struct kprobe *probe, struct pt_regs *regs)
{
	const struct vm_area_struct *vma = (void *)regs_get_kernel_argument(regs, 0);
	unsigned long watchers = hfk_watchers(current), irq_flags;
	unsigned int number, sessions = 0;

	if (!watchers || !maps_code(vma) || vma->vm_mm != current->mm)
		return 0;
	spin_lock_irqsave(&finders_lock, irq_flags);
	for_each_set_bit(number, &watchers, HFK_MAX_SESSIONS)
		if (seeks(finders[number], vma->vm_file))
			sessions |= BIT(number);
	spin_unlock_irqrestore(&finders_lock, irq_flags);
	if (sessions && !hfk_task_work_add(hold_last, sessions))
		atomic_or(sessions, &unsearched);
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

static void search_watched(unsigned int number)
{
	struct task_struct *task;
	pid_t pid = 1;

	while ((task = next_watched(number, pid))) {
		pid = task->tgid + 1;
		search(task, BIT(number), HFK_LIBRARY_IN_USE, true);
		put_task_struct(task);
		cond_resched();
	}
}

int hfk_libraries_seek(unsigned int session_number, const struct hfk_sought *sought,
		       wait_queue_head_t *readers)
{
	struct finder *finder = finders[session_number];

	if (!sought->prefix[0] || !memchr(sought->prefix, 0, sizeof(sought->prefix)))
		return -EINVAL;
	if (!finder) {
		finder = kvzalloc(sizeof(*finder), GFP_KERNEL_ACCOUNT);
		if (!finder)
			return -ENOMEM;
		finder->readers = readers;
		finder->may_probe = may_probe();
	}
	if (finder->sought_count == HFK_MAX_SOUGHT)
		return -ENOSPC;
	spin_lock_irq(&finders_lock);
	finder->sought[finder->sought_count++] = *sought;
	finders[session_number] = finder;
	spin_unlock_irq(&finders_lock);
	atomic_or(BIT(session_number), &unsearched);
	return 0;
}

/* The next library for the reader, new ones first. If there is none, held processes go on. */
static struct library *take_work(struct finder *finder, bool *is_new)
{
	struct library *library = finder->libraries;

	spin_lock_irq(&finders_lock);
	while (library < finder->libraries + finder->handed &&
	       (!library->to_reapply || finder->handed < finder->count))
		library++;
	*is_new = library == finder->libraries + finder->handed;
	if (library < finder->libraries + finder->count) {
		library->to_reapply = false;
	} else {
		library = NULL;
		finder->has_work = false;
	}
	finder->reader_timed_out = false;
	spin_unlock_irq(&finders_lock);
	if (!library)
		wake_up_all(&held_processes);
	return library;
}

static int share(struct file *mapped, struct hfk_handed_library *handed)
{
	struct file *file = hfk_file_to_share(mapped);
	int fd;

	if (IS_ERR(file))
		return -EIO;
	fd = get_unused_fd_flags(O_CLOEXEC);
	if (fd < 0)
		fput(file);
	else
		handed->file = file;
	return fd;
}

void hfk_libraries_hand_over(const struct hfk_handed_library *handed, bool told)
{
	if (!handed->file)
		return;
	if (told) {
		fd_install(handed->found.fd, handed->file);
		return;
	}
	put_unused_fd(handed->found.fd);
	fput(handed->file);
}

int hfk_libraries_next(unsigned int session_number, struct hfk_handed_library *handed)
{
	struct hfk_found_library *found = &handed->found;
	struct finder *finder = finders[session_number];
	struct library *library;
	unsigned int reapplied;
	bool is_new;

	if (!finder)
		return -EAGAIN;
	hfk_returns_forget(session_number, false);
	if (atomic_fetch_andnot(BIT(session_number), &unsearched) & BIT(session_number))
		search_watched(session_number);
	for (reapplied = 0; (library = take_work(finder, &is_new)) && !is_new; reapplied++) {
		hfk_calls_reapply(&library->probed);
		/* Such work may never end. It stays pending, so the reader can drain its rings. */
		if (reapplied == finder->handed || fatal_signal_pending(current))
			return -EAGAIN;
	}
	if (!library)
		return -EAGAIN;

	found->library = finder->handed;
	memcpy(found->name, library->name, sizeof(found->name));
	spin_lock_irq(&finders_lock);
	finder->handed++;
	spin_unlock_irq(&finders_lock);
	found->fd = may_probe() ? share(library->probed.file, handed) : -EPERM;
	return 0;
}

/* All uprobes on an instruction share one copy of it, which was taken for the first uprobe. */
static bool is_probed_with_old_contents(const struct inode *inode)
{
	unsigned int number, i;
	bool found = false;

	spin_lock_irq(&finders_lock);
	for (number = 0; number < HFK_MAX_SESSIONS; number++) {
		const struct finder *finder = finders[number] ?: leaving[number];

		for (i = 0; finder && i < finder->handed; i++)
			found |= file_inode(finder->libraries[i].probed.file) == inode &&
				 hfk_uprobed_file_changed(&finder->libraries[i].probed);
	}
	spin_unlock_irq(&finders_lock);
	return found;
}

int hfk_libraries_probe(unsigned int session_number, const struct hfk_call_probe *request)
{
	struct finder *finder = finders[session_number];
	unsigned int index = array_index_nospec(request->library, HFK_MAX_LIBRARIES);
	int err;

	if (!may_probe())
		return -EPERM;
	if (!finder || request->library >= finder->handed)
		return -ENOENT;
	if (finder->probe_count == HFK_MAX_CALL_PROBES)
		return -ENOSPC;
	if (is_probed_with_old_contents(file_inode(finder->libraries[index].probed.file)))
		return -ESTALE;
	hfk_returns_prepare();
	err = hfk_calls_place(&finder->libraries[index].probed, request);
	finder->probe_count += !err;
	return err;
}

bool hfk_libraries_pending(unsigned int session_number)
{
	bool pending;

	spin_lock_irq(&finders_lock);
	pending = finders[session_number] && finders[session_number]->has_work;
	spin_unlock_irq(&finders_lock);
	return pending;
}

void hfk_libraries_forget(unsigned int session_number)
{
	struct finder *finder = finders[session_number];
	LIST_HEAD(removed);
	unsigned int i;

	if (!finder)
		return;
	spin_lock_irq(&finders_lock);
	finders[session_number] = NULL;
	leaving[session_number] = finder;
	spin_unlock_irq(&finders_lock);
	wake_up_all(&held_processes);
	for (i = 0; i < finder->count; i++)
		hfk_calls_remove(&finder->libraries[i].probed, &removed);
	hfk_calls_free(&removed);
	spin_lock_irq(&finders_lock);
	leaving[session_number] = NULL;
	spin_unlock_irq(&finders_lock);
	hfk_returns_forget(session_number, true);
	for (i = 0; i < finder->count; i++)
		fput(finder->libraries[i].probed.file);
	kvfree(finder);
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
