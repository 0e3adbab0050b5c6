// SPDX-License-Identifier: GPL-2.0
/* Hands a session's libraries to its reader, places their probes, and lets go of them. */
#include <linux/capability.h>
#include <linux/file.h>
#include <linux/slab.h>

#include "compat/uprobes.h"
#include "sources/calls/finder.h"
#include "sources/calls/libraries.h"
#include "sources/calls/returns.h"

/* A program that is started again and again should find its library probed. */
#define KEPT_UNMAPPED (5 * HZ)
#define MAX_REAPPLIED 16

static struct hfk_finder *leaving[HFK_MAX_SESSIONS]; /* whose probes are being removed */

/* A probe in the middle of an instruction corrupts the program, which may be any user's. */
static bool may_probe(void)
{
	return ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN);
}

static struct hfk_finder *new_finder(unsigned int session_number, wait_queue_head_t *readers)
{
	struct hfk_finder *finder = kvzalloc(sizeof(*finder), GFP_KERNEL_ACCOUNT);
	struct hfk_library *library;

	if (!finder)
		return NULL;
	finder->readers = readers;
	finder->may_probe = may_probe();
	hfk_for_each_library(library, finder) {
		library->probed.session_number = session_number;
		library->probed.number = library - finder->libraries;
		library->probed.is_stopping = &finder->is_stopping;
	}
	return finder;
}

int hfk_libraries_seek(unsigned int session_number, const struct hfk_seek *seek,
		       wait_queue_head_t *readers)
{
	const char *prefix = seek->sought.prefix;
	struct hfk_finder *finder;

	if (!prefix[0] || !memchr(prefix, 0, sizeof(seek->sought.prefix)) || seek->reserved ||
	    seek->flags & ~(HFK_SEEK_NAME_ONLY | HFK_SEEK_YIELDS))
		return -EINVAL;
	finder = hfk_finders[session_number] ?: new_finder(session_number, readers);
	if (!finder)
		return -ENOMEM;
	if (finder->sought_count == HFK_MAX_SOUGHT)
		return -ENOSPC;
	spin_lock_irq(&hfk_finders_lock);
	finder->sought[finder->sought_count] = *seek;
	/* Pairs with the acquire in how_sought(). */
	smp_store_release(&finder->sought_count, finder->sought_count + 1);
	/* Pairs with the acquire in on_mmap(). */
	smp_store_release(&hfk_finders[session_number], finder);
	spin_unlock_irq(&hfk_finders_lock);
	hfk_search_later(BIT(session_number));
	return 0;
}

/* The next library for the reader, new ones first. If there is none, held processes go on. */
static struct hfk_library *take_work(struct hfk_finder *finder)
{
	struct hfk_library *library, *found = NULL, *to_reapply = NULL;

	spin_lock_irq(&hfk_finders_lock);
	hfk_for_each_library(library, finder) {
		library->is_reapplying = false;
		if (library->state == HFK_STATE_HANDED)
			library->state = HFK_STATE_PROBED;
		if (library->state == HFK_STATE_FOUND)
			found = found ?: library;
		else if (library->to_reapply)
			to_reapply = to_reapply ?: library;
	}
	if (found) {
		found->state = HFK_STATE_HANDED;
	} else if (to_reapply) {
		to_reapply->to_reapply = false;
		to_reapply->is_reapplying = true;
	}
	finder->has_work = found || to_reapply;
	finder->reader_timed_out = false;
	spin_unlock_irq(&hfk_finders_lock);
	if (!found && !to_reapply)
		wake_up_all(&hfk_held_processes);
	return found ?: to_reapply;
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
	struct hfk_finder *finder = hfk_finders[session_number];
	struct hfk_found_library *found = &handed->found;
	struct hfk_library *library;
	unsigned int reapplied = 0;

	if (!finder)
		return -EAGAIN;
	hfk_returns_forget(session_number, false);
	hfk_search_watched(session_number);
	while ((library = take_work(finder)) && library->is_reapplying) {
		hfk_calls_reapply(&library->probed);
		/* Such work may never end. It stays pending, so the reader can do its other work. */
		if (++reapplied == MAX_REAPPLIED || fatal_signal_pending(current) ||
		    READ_ONCE(finder->is_stopping))
			return -EAGAIN;
	}
	if (!library)
		return -EAGAIN;
	found->library = library->probed.number;
	memcpy(found->name, library->probed.name, sizeof(found->name));
	found->fd = may_probe() ? share(library->probed.file, handed) : -EPERM;
	return 0;
}

/* All uprobes on an instruction share one copy of it, which was taken for the first uprobe. */
static bool is_probed_with_old_contents(const struct inode *inode)
{
	struct hfk_library *library;
	unsigned int number;
	bool found = false;

	spin_lock_irq(&hfk_finders_lock);
	for (number = 0; number < HFK_MAX_SESSIONS; number++) {
		struct hfk_finder *finder = hfk_finders[number] ?: leaving[number];

		if (!finder)
			continue;
		hfk_for_each_library(library, finder)
			found |= library->state >= HFK_STATE_HANDED &&
				 file_inode(library->probed.file) == inode &&
				 hfk_uprobed_file_changed(&library->probed);
	}
	spin_unlock_irq(&hfk_finders_lock);
	return found;
}

static void count_probes(struct hfk_finder *finder, struct hfk_library *library, int more)
{
	spin_lock_irq(&hfk_finders_lock);
	library->probe_count += more;
	finder->probe_count += more;
	spin_unlock_irq(&hfk_finders_lock);
}

int hfk_libraries_probe(unsigned int session_number, const struct hfk_call_probe *request)
{
	struct hfk_finder *finder = hfk_finders[session_number];
	unsigned int index = request->library % HFK_MAX_LIBRARIES;
	struct hfk_library *library = finder ? &finder->libraries[index] : NULL;
	int err;

	if (!may_probe())
		return -EPERM;
	if (!library || READ_ONCE(library->state) < HFK_STATE_HANDED ||
	    library->probed.number != request->library)
		return -ENOENT;
	if (finder->probe_count == HFK_MAX_CALL_PROBES)
		return -ENOSPC;
	if (is_probed_with_old_contents(file_inode(library->probed.file)))
		return -ESTALE;
	hfk_returns_prepare();
	/* A process that is adopted meanwhile may have been passed over already. */
	count_probes(finder, library, 1);
	err = hfk_calls_place(&library->probed, request);
	if (err)
		count_probes(finder, library, -1);
	return err;
}

/* A process that maps the file after this has looked finds it leaving, and adds it anew. */
static struct hfk_library *take_unmapped(struct hfk_finder *finder)
{
	struct hfk_library *library, *oldest = NULL;
	unsigned int used = 0;

	spin_lock_irq(&hfk_finders_lock);
	hfk_for_each_library(library, finder) {
		used += library->state != HFK_STATE_FREE;
		if (library->state != HFK_STATE_PROBED)
			continue;
		if (mapping_mapped(library->probed.file->f_mapping))
			library->mapped_at = jiffies;
		else if (!oldest || time_before(library->mapped_at, oldest->mapped_at))
			oldest = library;
	}
	/* Removing probes is slow, and a process may be waiting for new ones. */
	if (oldest &&
	    (finder->has_work || time_before(jiffies, oldest->mapped_at + KEPT_UNMAPPED)) &&
	    used < HFK_MAX_LIBRARIES / 2 && finder->probe_count < HFK_MAX_CALL_PROBES / 2)
		oldest = NULL;
	if (oldest)
		oldest->state = HFK_STATE_LEAVING;
	spin_unlock_irq(&hfk_finders_lock);
	return oldest;
}

int hfk_libraries_release(unsigned int session_number, u32 *number)
{
	struct hfk_finder *finder = hfk_finders[session_number];
	struct hfk_library *library = finder ? take_unmapped(finder) : NULL;
	LIST_HEAD(removed);
	struct file *file;

	if (!library)
		return -EAGAIN;
	hfk_calls_remove(&library->probed, &removed);
	hfk_calls_free(&removed);
	count_probes(finder, library, -library->probe_count);
	*number = library->probed.number;
	file = library->probed.file;
	spin_lock_irq(&hfk_finders_lock);
	library->probed.number = (*number + HFK_MAX_LIBRARIES) & INT_MAX;
	library->to_reapply = false;
	library->state = HFK_STATE_FREE;
	spin_unlock_irq(&hfk_finders_lock);
	fput(file);
	return 0;
}

bool hfk_libraries_pending(unsigned int session_number)
{
	bool pending;

	spin_lock_irq(&hfk_finders_lock);
	pending = hfk_finders[session_number] && hfk_finders[session_number]->has_work;
	spin_unlock_irq(&hfk_finders_lock);
	return pending;
}

void hfk_libraries_interrupt(unsigned int session_number)
{
	spin_lock_irq(&hfk_finders_lock);
	if (hfk_finders[session_number])
		WRITE_ONCE(hfk_finders[session_number]->is_stopping, true);
	spin_unlock_irq(&hfk_finders_lock);
}

/* The session no longer listens, so on_mmap() has let go of the finder. */
void hfk_libraries_forget(unsigned int session_number)
{
	struct hfk_finder *finder = hfk_finders[session_number];
	struct hfk_library *library;
	LIST_HEAD(removed);

	if (!finder)
		return;
	spin_lock_irq(&hfk_finders_lock);
	WRITE_ONCE(hfk_finders[session_number], NULL);
	leaving[session_number] = finder;
	spin_unlock_irq(&hfk_finders_lock);
	wake_up_all(&hfk_held_processes);
	hfk_for_each_library(library, finder)
		if (library->state != HFK_STATE_FREE)
			hfk_calls_remove(&library->probed, &removed);
	hfk_calls_free(&removed);
	spin_lock_irq(&hfk_finders_lock);
	leaving[session_number] = NULL;
	spin_unlock_irq(&hfk_finders_lock);
	hfk_returns_forget(session_number, true);
	hfk_for_each_library(library, finder)
		if (library->state != HFK_STATE_FREE)
			fput(library->probed.file);
	kvfree(finder);
}
