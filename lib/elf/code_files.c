// SPDX-License-Identifier: LGPL-2.1
#include "elf/code_files.h"

#ifdef HFK_HAVE_LIBDW
#include <inttypes.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_FILES 1024
#define MAX_BYTES (UINT64_C(256) << 20)
/* About what libelf keeps for each section or segment. */
#define BYTES_PER_HEADER 320
/* Unwind tables grow about this much if libdw has to parse all of them. */
#define PARSED_GROWTH 4

/* A mapping's stamp.file is 0 at first, and then UNREADABLE or the identity of its file. */
#define UNREADABLE 1

static u64 ns_of(const struct timespec *time)
{
	return time->tv_sec * NS_PER_S + time->tv_nsec;
}

/* On overlayfs and btrfs, stat() gives another device than the mapping's, and tags the inode. */
static bool is_mapped_inode(const struct hfk_file *file, const struct hfk_mapping *mapping)
{
	if (file->file_system == OVERLAYFS_SUPER_MAGIC || file->file_system == BTRFS_SUPER_MAGIC)
		return (u32)file->status.st_ino == (u32)mapping->inode;
	return file->status.st_ino == mapping->inode && file->status.st_dev == mapping->device;
}

/* The inode proves little, since a rebuilt program often gets the old one's. */
static bool changed_since(const struct hfk_file *file, u64 time)
{
	u64 age = sub_sat(hfk_clock_ns(CLOCK_MONOTONIC), time);
	u64 now = hfk_clock_ns(CLOCK_REALTIME), changed = ns_of(&file->status.st_ctim);

	return changed <= now && now - changed < age;
}

/* map_files has even a deleted file. After a copy-up on overlayfs no inode number would match. */
static bool open_through_mapping(struct hfk_file *file, const struct hfk_mapping *mapping, u32 tid)
{
	char path[80];

	snprintf(path, sizeof(path), "/proc/%u/map_files/%" PRIx64 "-%" PRIx64, tid, mapping->start,
		 mapping->end);
	if (!hfk_file_open(file, path))
		return false;
	if (file->file_system == OVERLAYFS_SUPER_MAGIC || is_mapped_inode(file, mapping))
		return true;
	close(file->fd);
	return false;
}

/* Opens the path under the root of @pid, or under the recorder's if @pid is 0. */
static bool open_by_name(struct hfk_file *file, const struct hfk_mapping *mapping, u32 pid,
			 u64 time)
{
	char path[HFK_PATH_SIZE + 32];

	snprintf(path, sizeof(path), "/proc/%u/root%s", pid, mapping->name);
	if (!hfk_file_open(file, pid ? path : mapping->name))
		return false;
	if (is_mapped_inode(file, mapping) && !changed_since(file, time))
		return true;
	close(file->fd);
	return false;
}

/* A process that has exited most likely shared its parent's container. */
static bool open_mapped(struct hfk_file *file, const struct hfk_mapping *mapping,
			const struct hfk_code_user *user)
{
	return mapping->name[0] == '/' &&
	       (open_through_mapping(file, mapping, user->tid) ||
		open_by_name(file, mapping, user->tid, user->time) ||
		open_by_name(file, mapping, user->parent_pid, user->time) ||
		open_by_name(file, mapping, 0, user->time));
}

static u64 identity_of(const struct stat *status)
{
	char text[96];

	snprintf(text, sizeof(text), "%" PRIx64 " %" PRIx64 " %" PRIx64 " %" PRIx64,
		 (u64)status->st_dev, (u64)status->st_ino, (u64)status->st_size,
		 ns_of(&status->st_ctim));
	return max_u64(hfk_hash_string(0, text), UNREADABLE + 1);
}

/* Estimates from the headers what loading the file may take. Over MAX_BYTES if it is unusable. */
static u64 estimate_memory(Elf *elf, bool *has_tables)
{
	size_t names, segments;
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	u64 bytes;

	if (elf_getshdrstrndx(elf, &names) || !names || elf_getphdrnum(elf, &segments) ||
	    !gelf_getshdr(elf_getscn(elf, names), &header) || header.sh_flags & SHF_COMPRESSED)
		return HFK_UNKNOWN;
	bytes = min_u64(header.sh_size, MAX_BYTES) + segments * BYTES_PER_HEADER;
	while (bytes <= MAX_BYTES && (section = elf_nextscn(elf, section))) {
		const char *name;

		if (!gelf_getshdr(section, &header))
			return HFK_UNKNOWN;
		name = elf_strptr(elf, names, header.sh_name) ?: "";
		*has_tables |= !strcmp(name, ".eh_frame");
		bytes += BYTES_PER_HEADER;
		if (header.sh_type == SHT_NOTE || !strncmp(name, ".eh_frame", strlen(".eh_frame")))
			bytes += PARSED_GROWTH * min_u64(header.sh_size, MAX_BYTES);
	}
	return bytes;
}

static void free_file(void *value)
{
	struct hfk_code_file *file = value;

	if (file->cfi)
		dwarf_cfi_end(file->cfi);
	elf_end(file->elf);
	free(file);
}

/* Reads and does not map: truncating a mapped file would kill the recorder. */
static struct hfk_code_file *load(struct hfk_code_files *files, int fd, u64 identity)
{
	struct hfk_code_file *file = hfk_zalloc(sizeof(*file));
	bool has_tables = false;
	GElf_Phdr first_segment;
	u64 bytes;

	if (!file)
		return NULL;
	file->elf = hfk_elf_begin(fd, ELF_C_READ);
	bytes = file->elf ? estimate_memory(file->elf, &has_tables) : HFK_UNKNOWN;
	if (bytes > MAX_BYTES || hfk_map_put(&files->by_identity, identity, file)) {
		free_file(file);
		return NULL;
	}
	files->bytes += bytes;
	gelf_getphdr(file->elf, 0, &first_segment); /* libelf then caches all segments */
	file->build_id = hfk_elf_build_id(file->elf);
	file->cfi = has_tables ? dwarf_getcfi_elf(file->elf) : NULL;
	elf_cntl(file->elf, ELF_C_FDDONE);
	return file;
}

struct hfk_code_file *hfk_code_file_of(struct hfk_code_files *files, struct hfk_mapping *mapping,
				       const struct hfk_code_user *user)
{
	struct hfk_code_file *file = hfk_map_get(&files->by_identity, mapping->head.stamp.file);
	struct hfk_file found;
	u64 identity;

	/* The files of one stack may take the cache past its limit, but not by much. */
	if (file || mapping->head.stamp.file == UNREADABLE || files->bytes > 2 * MAX_BYTES)
		return file;
	mapping->head.stamp.file = UNREADABLE;
	if (!open_mapped(&found, mapping, user))
		return NULL;
	identity = identity_of(&found.status);
	file = hfk_map_get(&files->by_identity, identity) ?: load(files, found.fd, identity);
	close(found.fd);
	if (file)
		mapping->head.stamp.file = identity;
	return file;
}

u64 hfk_code_file_address(const struct hfk_code_file *file, u64 offset)
{
	GElf_Phdr segment;
	int i;

	for (i = 0; gelf_getphdr(file->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz)
			return segment.p_vaddr + offset - segment.p_offset;
	return HFK_UNKNOWN;
}

void hfk_code_files_trim(struct hfk_code_files *files)
{
	if (files->by_identity.count > MAX_FILES || files->bytes > MAX_BYTES)
		hfk_code_files_clear(files);
}

void hfk_code_files_clear(struct hfk_code_files *files)
{
	hfk_map_clear(&files->by_identity, free_file);
	files->bytes = 0;
}
#endif
