// SPDX-License-Identifier: LGPL-2.1
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "ftrace/probed_fault.h"

#define MAX_NAMES 16384

/* BTF has no macros. These are the same from Linux 5.10 on. */
#define VM_READ 0x1
#define VM_WRITE 0x2
#define VM_EXEC 0x4
#define VM_SHARED 0x8
#define VM_MAYSHARE 0x80
#define VM_GROWSDOWN 0x100
#define VM_PFNMAP 0x400
#define VM_IO 0x4000
#define VM_HUGETLB 0x400000
#define FLAG_WRITE 0x1
#define FLAG_TRIED 0x20
#define RESULT_MAJOR 0x4
#define RESULT_ERROR 0x873
#define MINOR_BITS 20

void hfk_probed_memory_init(struct hfk_probed_memory *memory)
{
	memory->page_size = sysconf(_SC_PAGESIZE);
	memory->files = (struct hfk_recent){ .limit = MAX_NAMES, .release = free };
	memory->mappings = (struct hfk_recent){ .limit = MAX_NAMES, .release = hfk_put };
}

void hfk_probed_memory_clear(struct hfk_probed_memory *memory)
{
	hfk_recent_clear(&memory->files);
	hfk_recent_clear(&memory->mappings);
}

/*
 * The key survives a fork or a split, and hardly ever fits another file that reuses the struct
 * file.
 */
static u64 file_key(const struct hfk_probed_fault *fault)
{
	return hfk_hash_number(fault->file, fault->start - fault->offset);
}

int hfk_probed_memory_learn(struct hfk_probed_memory *memory, const struct hfk_probed_fault *fault,
			    const struct hfk_probed_file *file)
{
	struct hfk_probed_file *kept = hfk_recent_get(&memory->files, file_key(fault));

	if (!kept) {
		kept = hfk_zalloc(sizeof(*kept));
		if (!kept || hfk_recent_put(&memory->files, file_key(fault), kept))
			return -1;
	}
	*kept = *file;
	return 0;
}

static const char *anonymous_name(const struct hfk_probed_fault *fault)
{
	if (fault->ops)
		return "[vdso]";
	if (fault->is_heap)
		return "[heap]";
	return fault->vm_flags & VM_GROWSDOWN ? "[stack]" : "[anon]";
}

static u32 mode_of(const struct hfk_probed_fault *fault, const struct hfk_probed_file *file)
{
	return (fault->vm_flags & VM_READ ? HFK_MAPPING_READ : 0) |
	       (fault->vm_flags & VM_WRITE ? HFK_MAPPING_WRITE : 0) |
	       (fault->vm_flags & VM_EXEC ? HFK_MAPPING_EXEC : 0) |
	       (fault->vm_flags & VM_MAYSHARE ? HFK_MAPPING_SHARED : 0) |
	       (fault->file ? HFK_MAPPING_FILE : 0) |
	       (file && file->is_program ? HFK_MAPPING_PROGRAM : 0);
}

static struct hfk_mapping *name_mapping(const struct hfk_probe_setup *setup,
					struct hfk_mapping *place, const char *name)
{
	struct hfk_mapping *mapping;
	char part[HFK_PATH_SIZE];

	if (place->mode & HFK_MAPPING_FILE) {
		snprintf(part, sizeof(part), *name ? ".../%s" : "[file]%s", name);
		name = (setup->find_path ? setup->find_path(setup->paths, place, name) : NULL) ?:
												 part;
	}
	mapping = hfk_mapping_new(name, strlen(name));
	if (mapping) {
		place->head = mapping->head;
		memcpy(mapping, place, offsetof(struct hfk_mapping, name));
	}
	return mapping;
}

static struct hfk_mapping *mapping_of(struct hfk_probed_memory *memory,
				      const struct hfk_probed_fault *fault,
				      const struct hfk_probed_file *file, u32 pid)
{
	const char *name = fault->file ? "" : anonymous_name(fault);
	struct hfk_mapping *mapping, place = {
		.start = fault->start,
		.end = fault->end,
		.offset = fault->file ? fault->offset : 0,
		.mode = mode_of(fault, file),
		.owner_pid = pid,
	};
	u64 key = hfk_hash_number(hfk_hash_number(place.start | place.mode, place.end), pid);

	if (file) {
		name = file->name;
		place.inode = file->inode;
		place.device = makedev(file->device >> MINOR_BITS,
				       file->device & ((1U << MINOR_BITS) - 1));
	}
	key = hfk_hash_number(hfk_hash_number(key, place.offset), file ? file->inode : fault->file);
	key = hfk_hash_string(key, name);
	mapping = hfk_recent_get(&memory->mappings, key);
	if (mapping)
		return mapping;
	mapping = name_mapping(&memory->setup, &place, name);
	return !mapping || hfk_recent_put(&memory->mappings, key, mapping) ? NULL : mapping;
}

static bool maps_device(const struct hfk_probed_fault *fault, const struct hfk_probed_file *file)
{
	return fault->file && fault->ops &&
	       (fault->vm_flags & (VM_IO | VM_PFNMAP) ||
		(file && !S_ISREG(file->mode) && !S_ISBLK(file->mode)));
}

/* The cause that the probes inside a fault settle by themselves. The first that applies wins. */
static u8 cause_from_seen(unsigned int seen, bool is_shared)
{
	if (seen & HFK_SEEN_USERFAULT)
		return HFK_CAUSE_USERFAULTFD;
	if (seen & HFK_SEEN_SWAP)
		return HFK_CAUSE_SWAP_IN;
	if (seen & HFK_SEEN_MIGRATION)
		return HFK_CAUSE_MIGRATION;
	if (seen & HFK_SEEN_NUMA)
		return HFK_CAUSE_NUMA;
	if (seen & HFK_SEEN_HUGE)
		return HFK_CAUSE_HUGE_PAGE;
	if (seen & (HFK_SEEN_NEW_SHARED | HFK_SEEN_ZERO_PAGE))
		return HFK_CAUSE_FIRST_TOUCH;
	return seen & HFK_SEEN_WRITE && !is_shared ? HFK_CAUSE_COPY_ON_WRITE : HFK_CAUSE_UNKNOWN;
}

/* The cause of a fault in a file that has a disk behind it. */
static u8 cause_of_wait(const struct hfk_probed_fault *fault, unsigned int seen, u32 result)
{
	if (result & RESULT_MAJOR || seen & HFK_SEEN_READ_AHEAD)
		return HFK_CAUSE_FILE_READ;
	if (!(seen & HFK_SEEN_SLEPT))
		return HFK_CAUSE_UNKNOWN;
	if (fault->flags & FLAG_WRITE && fault->vm_flags & VM_SHARED)
		return HFK_CAUSE_FILE_WRITE;
	return seen & HFK_SEEN_FILE ? HFK_CAUSE_FILE_READ : HFK_CAUSE_UNKNOWN;
}

static u8 cause_of(const struct hfk_probe_setup *setup, const struct hfk_probed_fault *fault,
		   const struct hfk_probed_file *file, unsigned int seen, u32 result)
{
	bool is_shared = fault->vm_flags & VM_SHARED;
	u8 cause = cause_from_seen(seen, is_shared);

	if (fault->vm_flags & VM_HUGETLB)
		return HFK_CAUSE_HUGE_PAGE;
	if (maps_device(fault, file))
		return HFK_CAUSE_DEVICE_MAP;
	/* An entry that is not swap's may be a device's page, a marker, or a move that has ended. */
	if (cause != HFK_CAUSE_UNKNOWN || (seen & HFK_SEEN_ABSENT && !(seen & HFK_SEEN_FILE)))
		return cause;
	if (file && file->magic != TMPFS_MAGIC)
		cause = cause_of_wait(fault, seen, result);
	/*
	 * The remaining causes follow from what did not happen, so every probe must have attached.
	 */
	if (cause != HFK_CAUSE_UNKNOWN || !setup->tells_every_cause || result & RESULT_MAJOR)
		return cause;
	if (!fault->ops)
		return HFK_CAUSE_FIRST_TOUCH;
	return fault->flags & FLAG_WRITE && !is_shared ? HFK_CAUSE_COPY_ON_WRITE :
							 HFK_CAUSE_FILE_MAP;
}

int hfk_describe_fault(struct hfk_probed_memory *memory, const struct hfk_probed_fault *fault,
		       u32 pid, unsigned int seen, u32 result, struct hfk_paging *paging)
{
	const struct hfk_probed_file *file =
		fault->file ? hfk_recent_get(&memory->files, file_key(fault)) : NULL;

	paging->cause = cause_of(&memory->setup, fault, file, seen, result);
	paging->length = memory->page_size;
	/* A huge page stands for one whole table of pages. */
	if (paging->cause == HFK_CAUSE_HUGE_PAGE)
		paging->length *= memory->page_size / sizeof(u64);
	paging->address = fault->address - fault->address % paging->length;
	/* The call that asks for a retry holds the wait, but the next one counts. */
	paging->faults = !(result & (HFK_FAULT_RETRY | RESULT_ERROR));
	paging->major = paging->faults && (result & RESULT_MAJOR || fault->flags & FLAG_TRIED);
	paging->mapping = mapping_of(memory, fault, file, pid);
	return paging->mapping ? 0 : -1;
}
