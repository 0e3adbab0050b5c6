/* SPDX-License-Identifier: LGPL-2.1 */
/* Lists the functions of a program or a library, whose contents are not trusted. */
#ifndef HFK_ELF_FUNCTIONS_H
#define HFK_ELF_FUNCTIONS_H

#include "base/base.h"

struct hfk_function {
	const char *name;
	u64 offset; /* of its first instruction, in the file */
	bool is_indirect; /* the symbol is only the code that chooses an implementation */
};

/* hfk_function_search.flags */
#define HFK_WITH_LOCAL_FUNCTIONS 0x1
#define HFK_WITH_DISPATCH_STUBS 0x2 /* libGLdispatch's, which have no symbols */

struct hfk_function_search {
	int (*visit)(void *owner, const struct hfk_function *function); /* 0, or -1 to fail */
	void *owner;
	unsigned int flags;
};

/* 1 unless the file is 64-bit ELF for this machine. A function may be visited twice. */
int hfk_each_function(int fd, const struct hfk_function_search *search);
/* False for a first instruction that the kernel is known to step over wrongly. */
bool hfk_is_safe_to_probe(int fd, const struct hfk_function *function);

#endif
