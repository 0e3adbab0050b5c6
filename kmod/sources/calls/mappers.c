// SPDX-License-Identifier: GPL-2.0
/*
 * To change a probe, the kernel stops every fork on the machine, and then takes each mapper's lock
 * in turn. So a change waits until those locks are free. A mapper can still take its lock just then.
 */
#include <linux/sched/signal.h>

#include "sources/calls/mappers.h"
#include "uapi/hfk_calls.h"

#define LONGEST_WAIT (30 * HZ)
#define MAX_ROUNDS 3

/* Each of its tools is a program such as memcheck-amd64-linux. */
static bool is_valgrind(const char *name)
{
	const char *platform = strchr(name, '-');

	return platform && (!strcmp(platform, "-amd64-linux") || !strcmp(platform, "-arm64-linux"));
}

u32 hfk_mapper_flags(struct mm_struct *mm)
{
	struct vm_area_struct *vma;
	bool has_resigned = false;
	u32 flags = 0;

	for (vma = find_vma(mm, 0); vma; vma = find_vma(mm, vma->vm_end)) {
		if (!hfk_maps_code(vma))
			continue;
		rcu_read_lock();
		if (str_has_prefix(hfk_file_name(vma->vm_file), HFK_PRELOAD_FILE)) {
			flags |= HFK_LIBRARY_PRELOADED;
			has_resigned |= !!(vma->vm_flags & VM_DONTDUMP);
		} else if (is_valgrind(hfk_file_name(vma->vm_file))) {
			flags |= HFK_LIBRARY_DEBUGGED;
		}
		rcu_read_unlock();
	}
	return has_resigned ? flags & ~HFK_LIBRARY_PRELOADED : flags;
}

/* Moves @position on to the next mapping whose process holds its lock. False if there is none. */
static bool find_busy(struct address_space *mapping, unsigned long *position)
{
	unsigned long seen = 0;
	struct rb_node *node;

	i_mmap_lock_read(mapping);
	for (node = rb_first_cached(&mapping->i_mmap); node; node = rb_next(node), seen++) {
		struct mm_struct *mm = rb_entry(node, struct vm_area_struct, shared.rb)->vm_mm;

		if (seen >= *position && rwsem_is_locked(&mm->mmap_lock))
			break;
	}
	i_mmap_unlock_read(mapping);
	*position = seen;
	return node;
}

/* Among many busy processes no moment may find all locks free, so each is seen free in its turn. */
bool hfk_mappers_await_idle(struct file *file, const bool *is_stopping)
{
	unsigned long deadline = jiffies + LONGEST_WAIT, position;
	bool has_waited = true;
	unsigned int round;

	for (round = 0; round < MAX_ROUNDS && has_waited; round++) {
		has_waited = false;
		for (position = 0; find_busy(file->f_mapping, &position); has_waited = true) {
			if (is_stopping ? READ_ONCE(*is_stopping) || fatal_signal_pending(current) :
					  time_after(jiffies, deadline))
				return false;
			schedule_timeout_idle(1);
		}
	}
	return true;
}
