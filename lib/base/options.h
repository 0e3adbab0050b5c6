/* SPDX-License-Identifier: LGPL-2.1 */
/* Checks the public structures of options, which begin with their own size so that they can grow. */
#ifndef HFK_BASE_OPTIONS_H
#define HFK_BASE_OPTIONS_H

#include "base/base.h"

#define HFK_INVALID_OPTIONS(type) "invalid " #type "; set its size, and zero what is unused"

/*
 * Accepts a structure that has at least @first_size bytes, as in the first release, and that is
 * zero past the @known_size bytes of this release. A shorter one fails with @if_invalid.
 */
int hfk_check_options(const void *options, size_t first_size, size_t known_size,
		      const char *if_invalid);
/* Fails, for a caller that asks for an option of a later release. */
int hfk_refuse_newer_options(void);

#endif
