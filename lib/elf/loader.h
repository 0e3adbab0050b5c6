/* SPDX-License-Identifier: LGPL-2.1 */
/* Lists the paths at which a library or a program that is given by name may be found. */
#ifndef HFK_ELF_LOADER_H
#define HFK_ELF_LOADER_H

#include "base/base.h"

/* "libfoo.so.1.2" has the names "libfoo.so.1", "libfoo.so" and "libfoo" too. */
bool hfk_file_has_name(const char *file_name, const char *name);
/* Tries the candidates until @try_path returns other than 0, and returns that. */
int hfk_each_candidate(const char *name, int (*try_path)(void *owner, const char *path),
		       void *owner);

#endif
