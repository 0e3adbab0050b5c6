// SPDX-License-Identifier: GPL-2.0
#include <linux/objpool.h>

static void *__maybe_unused probe(struct objpool_head *pool)
{
	return objpool_pop(pool);
}
