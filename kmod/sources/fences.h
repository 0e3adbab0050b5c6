/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HFK_SOURCES_FENCES_H
#define HFK_SOURCES_FENCES_H

#include <linux/types.h>

/* What a kernel address is known by outside. Valid while the fence source is attached. */
u64 hfk_hash_address(unsigned long address);

#endif
