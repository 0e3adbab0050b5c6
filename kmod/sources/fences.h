/* SPDX-License-Identifier: GPL-2.0 */
/* The keyed hash that stands for a fence, or any kernel pointer, in a record. */
#ifndef HFK_SOURCES_FENCES_H
#define HFK_SOURCES_FENCES_H

#include <linux/types.h>

/* What records hold in place of a kernel address. Valid while the fence source is attached. */
u64 hfk_hash_address(unsigned long address);

#endif
