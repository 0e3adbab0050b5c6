/* SPDX-License-Identifier: LGPL-2.1 */
/* What the library exports for ranges. */
#ifndef HFK_PRELOAD_RANGES_H
#define HFK_PRELOAD_RANGES_H

#include "base/base.h"

#pragma GCC visibility push(default)
void hfk_range(const char *name);
int InitializeInjectionNvtx2(const void *(*tables_of)(u32 id));
#pragma GCC visibility pop

#endif
