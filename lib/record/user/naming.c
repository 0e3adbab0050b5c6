// SPDX-License-Identifier: LGPL-2.1
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "record/user/naming.h"

/* A look at a large process's mappings or pages takes a millisecond, so it serves for this long. */
#define NAMING_NS (20 * NS_PER_MS)
/* Code and the like are start-up until the first call, and so is what cannot be told from them. */
#define UNKNOWN_FILE "[code or an unknown file]"

static bool is_fresh(const struct hfk_user_recording *recording,
		     const struct hfk_user_thread *thread)
{
	return thread->paging.mapping && thread->named_at > thread->call_begin &&
	       recording->now - thread->named_at < NAMING_NS;
}

/* Takes the reference to the mapping. */
static int set_paging(const struct hfk_user_recording *recording, struct hfk_user_thread *thread,
		      struct hfk_paging paging)
{
	if (!paging.mapping)
		return -1;
	hfk_paging_drop(&thread->paging);
	thread->paging = paging;
	thread->named_at = recording->now;
	return 1;
}

static struct hfk_mapping *placeless(const char *name, u32 mode)
{
	struct hfk_mapping *mapping = hfk_mapping_new(name, HFK_PATH_SIZE);

	if (mapping)
		mapping->mode = mode;
	return mapping;
}

int hfk_name_read(struct hfk_user_recording *recording, struct hfk_user_process *process,
		  struct hfk_user_thread *thread, u64 fd)
{
	struct hfk_mapping *file = hfk_mapping_of_descriptor(process->pid, fd);

	if (!file)
		return 0;
	if (is_fresh(recording, thread) && thread->paging.via == HFK_VIA_READ &&
	    !strcmp(file->name, thread->paging.mapping->name)) {
		hfk_put(file);
		return 1;
	}
	return set_paging(
		recording, thread,
		(struct hfk_paging){ file, .cause = HFK_CAUSE_FILE_READ, .via = HFK_VIA_READ });
}

static bool is_stored_file(const struct hfk_mapping *mapping)
{
	return mapping->mode & HFK_MAPPING_FILE && strncmp(mapping->name, "/dev/", 5) != 0 &&
	       strncmp(mapping->name, "/memfd:", 7) != 0;
}

static u8 cause_in(const struct hfk_mapping *mapping, struct hfk_residency pages, bool waits)
{
	if (pages.swapped)
		return HFK_CAUSE_SWAP_IN;
	if (is_stored_file(mapping))
		return waits ? HFK_CAUSE_FILE_READ : HFK_CAUSE_FILE_MAP;
	/* Shared memory that is in swap shows as absent. */
	if (mapping->mode & HFK_MAPPING_SHARED)
		return waits ? HFK_CAUSE_SWAP_IN : HFK_CAUSE_FILE_MAP;
	return HFK_CAUSE_FIRST_TOUCH;
}

bool hfk_buffer_gains_pages(const struct hfk_user_recording *recording,
			    struct hfk_user_thread *thread)
{
	struct hfk_residency pages;

	if (!thread->call_begin || !thread->call_address)
		return false;
	if (thread->looked_at != recording->now) {
		pages = hfk_residency_of(thread->task->pid, thread->call_address,
					 thread->call_bytes);
		if (thread->looked_at > thread->call_begin &&
		    pages.swapped + pages.absent < thread->lacking_pages)
			thread->gained_at = recording->now;
		thread->lacking_pages = pages.swapped + pages.absent;
		thread->looked_at = recording->now;
	}
	return thread->gained_at > thread->call_begin &&
	       recording->now - thread->gained_at < NAMING_NS;
}

int hfk_name_buffer_faults(struct hfk_user_recording *recording, struct hfk_user_process *process,
			   struct hfk_user_thread *thread, bool waits)
{
	bool was_named = thread->paging.length && thread->named_at > thread->call_begin &&
			 thread->paging.address == thread->call_address;
	struct hfk_residency pages;
	struct hfk_mapping *mapping;
	u8 cause;

	if (!thread->call_begin || !thread->call_address)
		return 0;
	/* Between its waits for a file, a thread maps the pages that have come. */
	if (was_named && is_fresh(recording, thread) &&
	    (!waits || thread->paging.cause != HFK_CAUSE_FILE_MAP))
		return 1;
	pages = hfk_residency_of(process->pid, thread->call_address, thread->call_bytes);
	if (!pages.swapped && !pages.absent)
		return 0;
	if (hfk_address_space_update(&process->space, thread->call_begin, recording->now))
		return -1;
	mapping = hfk_mapping_at(&process->space, thread->call_address);
	if (!mapping || !(mapping->mode & HFK_MAPPING_READ))
		return 0;
	cause = cause_in(mapping, pages,
			 waits || (was_named && thread->paging.cause == HFK_CAUSE_FILE_READ));
	/* New memory needs no storage, so that wait is for something else, such as code. */
	if (waits && cause == HFK_CAUSE_FIRST_TOUCH)
		return 0;
	return set_paging(recording, thread,
			  (struct hfk_paging){ hfk_get(mapping), .address = thread->call_address,
					       .length = thread->call_bytes, .cause = cause });
}

/* What the process has gained since the last look tells which kind of memory faulted. */
static u8 cause_of_growth(const struct hfk_user_recording *recording,
			  struct hfk_user_process *process, u64 faults, bool waits)
{
	const struct hfk_resident *before = &process->earlier_resident, *now = &process->resident;

	if (process->resident_at != recording->now) {
		process->earlier_resident = process->resident;
		process->resident = hfk_read_resident(process->pid);
		process->resident_at = recording->now;
	}
	if (now->swapped < before->swapped ||
	    (waits && now->swapped && now->files <= before->files &&
	     now->anonymous > before->anonymous))
		return HFK_CAUSE_SWAP_IN;
	if (waits)
		return HFK_CAUSE_FILE_READ;
	/* Memory that was freed meanwhile hides new memory, so the files must explain the faults. */
	return sub_sat(now->files, before->files) >
			       max_u64(sub_sat(now->anonymous, before->anonymous),
				       faults * sysconf(_SC_PAGESIZE) / 2) ?
		       HFK_CAUSE_FILE_MAP :
		       HFK_CAUSE_FIRST_TOUCH;
}

int hfk_name_other_faults(struct hfk_user_recording *recording, struct hfk_user_process *process,
			  struct hfk_user_thread *thread, u64 faults, bool waits)
{
	struct hfk_paging paging = { .cause = cause_of_growth(recording, process, faults, waits) };
	const struct hfk_paging *last = &thread->paging;
	bool has_files = process->resident.files > process->earlier_resident.files;
	struct hfk_mapping *file;

	/* While one wait lasts, the process gains nothing that would tell. */
	if (waits && thread->was_blocked && last->via == HFK_VIA_CPU && !has_files &&
	    paging.cause == HFK_CAUSE_FILE_READ)
		return 1;
	if (is_fresh(recording, thread) && last->via == HFK_VIA_CPU && !last->length &&
	    (paging.cause == last->cause ||
	     (paging.cause == HFK_CAUSE_FILE_MAP && last->cause == HFK_CAUSE_FILE_READ)))
		return 1;
	if (paging.cause == HFK_CAUSE_SWAP_IN || paging.cause == HFK_CAUSE_FIRST_TOUCH) {
		paging.mapping = placeless("[anon]", HFK_MAPPING_READ | HFK_MAPPING_WRITE);
		return set_paging(recording, thread, paging);
	}
	if (hfk_address_space_update(&process->space, sub_sat(recording->now, NAMING_NS),
				     recording->now))
		return -1;
	file = hfk_growing_file(&process->space);
	paging.mapping =
		file ? hfk_get(file) : placeless(UNKNOWN_FILE, HFK_MAPPING_FILE | HFK_MAPPING_EXEC);
	return set_paging(recording, thread, paging);
}

static int take_stack(const struct hfk_user_process *process, u32 tid, struct hfk_note **stack)
{
	struct hfk_stack_text *text = hfk_zalloc(sizeof(*text));
	int result = 0;

	if (!text)
		return -1;
	hfk_python_add_frames(&process->space.python, process->pid, tid, text);
	if (text->length) {
		*stack = hfk_note_new(text->s, text->length);
		result = *stack ? 0 : -1;
	}
	free(text);
	return result;
}

/* A thread that runs may have left the line that paged, so two samples in a row must agree. */
int hfk_name_stack(struct hfk_user_recording *recording, struct hfk_user_process *process,
		   struct hfk_user_thread *thread)
{
	struct hfk_note *earlier = thread->latest_stack, *stack = NULL;

	if (!process->space.python.layout &&
	    hfk_address_space_update(&process->space, sub_sat(recording->now, 5 * NAMING_NS),
				     recording->now))
		return -1;
	if (process->space.python.layout && take_stack(process, thread->task->tid, &stack))
		return -1;
	hfk_put(thread->paging.stack);
	thread->paging.stack =
		stack && (thread->is_blocked || (earlier && !strcmp(earlier->text, stack->text))) ?
			hfk_get(stack) :
			NULL;
	thread->latest_stack = stack;
	hfk_put(earlier);
	return 0;
}
