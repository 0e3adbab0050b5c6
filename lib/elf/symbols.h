/* SPDX-License-Identifier: LGPL-2.1 */
/* Gives a capture's frames their names, and only from files with the recorded build id. */
#ifndef HFK_ELF_SYMBOLS_H
#define HFK_ELF_SYMBOLS_H

#include "event/stack_text.h"

#define HFK_PROBLEM_MISSING "missing"
#define HFK_PROBLEM_MISMATCH "mismatch"
#define HFK_PROBLEM_NO_BUILD_ID "no-build-id"
#define HFK_PROBLEM_UNREAD "unread"
#define HFK_PROBLEM_NO_LIBDW "no-libdw"

/* NULL and 0 where unknown. */
struct hfk_source_function {
	char *name;
	char *file;
	u32 line;
};

/* What lies at one address: the innermost function first, then those that it is inlined into. */
struct hfk_resolution {
	const char *problem;
	size_t count; /* at least 1 */
	struct hfk_source_function *functions;
};

struct hfk_symbols;

struct hfk_symbols *hfk_symbols_new(void);
/* From now on, a source file is named without its folder. */
void hfk_symbols_hide_folders(struct hfk_symbols *symbols);
void hfk_symbols_free(struct hfk_symbols *symbols);
/* For a line of user code. The result lasts until the next call. NULL for lack of memory. */
const struct hfk_resolution *hfk_resolve(struct hfk_symbols *symbols,
					 const struct hfk_stack_line *line);

#endif
