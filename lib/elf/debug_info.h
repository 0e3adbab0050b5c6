/* SPDX-License-Identifier: LGPL-2.1 */
/* From an address in a build to its function, file and line. */
#ifndef HFK_ELF_DEBUG_INFO_H
#define HFK_ELF_DEBUG_INFO_H
#ifdef HFK_HAVE_LIBDW

#include "elf/debug_files.h"

/* NULL and 0 where unknown. The strings last as long as the files are open. */
struct hfk_source_line {
	const char *function; /* as the linker knows it */
	const char *file;
	u32 line;
};

/* The code at @address, and then the calls that it was inlined through. Returns at least 1. */
size_t hfk_find_source_lines(const struct hfk_debug_files *files, u64 address,
			     struct hfk_source_line *lines, size_t most);

#endif
#endif
