/* SPDX-License-Identifier: LGPL-2.1 */
/* A binary heap in an array, with its least item first. */
#ifndef HFK_BASE_HEAP_H
#define HFK_BASE_HEAP_H

#include <string.h>

#include "base/base.h"

#define HFK_HEAP_MAX_ITEM 32

/* Restores the order after the item at @parent has grown. Inline, so that @is_less is no call. */
static __always_inline void hfk_heap_sift_down(void *heap, size_t count, size_t size, size_t parent,
					       bool (*is_less)(const void *a, const void *b))
{
	u8 *items = heap, moved[HFK_HEAP_MAX_ITEM];
	size_t child;

	for (; (child = 2 * parent + 1) < count; parent = child) {
		if (child + 1 < count && is_less(items + (child + 1) * size, items + child * size))
			child++;
		if (!is_less(items + child * size, items + parent * size))
			return;
		memcpy(moved, items + parent * size, size);
		memcpy(items + parent * size, items + child * size, size);
		memcpy(items + child * size, moved, size);
	}
}

#endif
