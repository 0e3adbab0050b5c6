/* SPDX-License-Identifier: LGPL-2.1 */
/* Finds the file behind an executable mapping while recording, and keeps its unwind tables. */
#ifndef HFK_ELF_CODE_FILES_H
#define HFK_ELF_CODE_FILES_H
#ifdef HFK_HAVE_LIBDW

#include <elfutils/libdw.h>

#include "base/map.h"
#include "elf/elf_file.h"

/* A loaded file. Nothing more is read from the disk, so the file there may change or go. */
struct hfk_code_file {
	Elf *elf;
	Dwarf_CFI *cfi; /* may be NULL */
	struct hfk_build_id build_id;
};

/* A zeroed one is empty. */
struct hfk_code_files {
	struct hfk_map by_identity;
	u64 bytes;
};

/* The thread that ran the code. Its ids are in the recorder's pid namespace, or 0. */
struct hfk_code_user {
	u32 tid;
	u32 parent_pid;
	u64 time; /* when it ran the code */
};

/* NULL if the very file that was mapped cannot be read. Uses the stamp of @mapping. */
struct hfk_code_file *hfk_code_file_of(struct hfk_code_files *files, struct hfk_mapping *mapping,
				       const struct hfk_code_user *user);
/* The address that @file gives to its byte at @offset, or HFK_UNKNOWN. */
u64 hfk_code_file_address(const struct hfk_code_file *file, u64 offset);
/* Either call may free every loaded file. Trimming does so only if the cache is past its limits. */
void hfk_code_files_trim(struct hfk_code_files *files);
void hfk_code_files_clear(struct hfk_code_files *files);

#endif
#endif
