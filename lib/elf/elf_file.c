// SPDX-License-Identifier: LGPL-2.1
#include "elf/elf_file.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/vfs.h>
#include <unistd.h>

/* The kernel's own file systems have no blocks, and a read there may wait or act. */
static bool is_stored(int fd, struct hfk_file *file)
{
	struct statfs file_system;

	if (fstat(fd, &file->status) || fstatfs(fd, &file_system))
		return false;
	file->file_system = file_system.f_type;
	return S_ISREG(file->status.st_mode) && file->status.st_size >= (off_t)sizeof(Elf32_Ehdr) &&
	       (file->status.st_blocks || file_system.f_blocks);
}

bool hfk_file_open(struct hfk_file *file, const char *path)
{
	/* O_PATH runs no driver's open, and the second open cannot find another file. */
	int handle = open(path, O_PATH | O_CLOEXEC);
	char link[32];

	if (handle < 0)
		return false;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", handle);
	file->fd = is_stored(handle, file) ? open(link, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
	close(handle);
	return file->fd >= 0;
}

Elf *hfk_elf_begin(int fd, Elf_Cmd how)
{
	GElf_Ehdr header;
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_begin(fd, how, NULL);
	if (elf_kind(elf) == ELF_K_ELF && gelf_getehdr(elf, &header) && header.e_type != ET_CORE)
		return elf;
	elf_end(elf);
	return NULL;
}

Elf_Scn *hfk_elf_section(Elf *elf, u32 type, GElf_Shdr *header)
{
	Elf_Scn *section = NULL;

	while ((section = elf_nextscn(elf, section)))
		if (gelf_getshdr(section, header) && header->sh_type == type)
			break;
	return section;
}

#ifdef HFK_HAVE_LIBDW
#include <elfutils/libdwelf.h>

struct hfk_build_id hfk_build_id_from(const u8 *bytes, ssize_t length)
{
	struct hfk_build_id id = { "" };
	ssize_t i;

	for (i = 0; i < length && (size_t)i < sizeof(id.s) / 2; i++)
		snprintf(id.s + 2 * i, sizeof(id.s) - 2 * i, "%02x", bytes[i]);
	return id;
}

struct hfk_build_id hfk_elf_build_id(Elf *elf)
{
	const void *bytes = NULL;
	ssize_t length = dwelf_elf_gnu_build_id(elf, &bytes);

	return hfk_build_id_from(bytes, length);
}
#endif
