/* SPDX-License-Identifier: LGPL-2.1 */
/* Finds a build's files on the machine that reads the capture. Never uses the network. */
#ifndef HFK_ELF_DEBUG_FILES_H
#define HFK_ELF_DEBUG_FILES_H
#ifdef HFK_HAVE_LIBDW

#include <elfutils/libdw.h>

#include "elf/elf_file.h"

/* Each may be NULL. */
struct hfk_debug_files {
	Elf *symbols; /* with a full symbol table, if any has one */
	Dwarf *dwarf;
	Dwarf *shared_dwarf; /* what dwz moved out of @dwarf */
	bool saw_other_build; /* at the recorded path */
};

void hfk_debug_files_open(struct hfk_debug_files *files, const struct hfk_build_id *build_id,
			  const char *path);
void hfk_debug_files_close(struct hfk_debug_files *files);
#endif
#endif
