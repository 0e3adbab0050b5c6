/* SPDX-License-Identifier: LGPL-2.1 */
/* Opens ELF files whose paths come from a traced process or a capture, so are not trusted. */
#ifndef HFK_ELF_ELF_FILE_H
#define HFK_ELF_ELF_FILE_H

#include <gelf.h>
#include <sys/stat.h>

#include "event/stack_text.h"

struct hfk_file {
	int fd;
	struct stat status;
	u64 file_system; /* its magic number */
};

/* False unless @path is a regular file with stored content. Nothing else is ever opened. */
bool hfk_file_open(struct hfk_file *file, const char *path);
/* NULL unless @fd is an ELF file, and no core dump. */
Elf *hfk_elf_begin(int fd, Elf_Cmd how);
/* The first section of @type, or NULL. */
Elf_Scn *hfk_elf_section(Elf *elf, u32 type, GElf_Shdr *header);

#ifdef HFK_HAVE_LIBDW
struct hfk_build_id hfk_build_id_from(const u8 *bytes, ssize_t length);
struct hfk_build_id hfk_elf_build_id(Elf *elf);
#endif

#endif
