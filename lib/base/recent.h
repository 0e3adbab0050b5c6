/* SPDX-License-Identifier: LGPL-2.1 */
/* A map that keeps only the latest entries. */
#ifndef HFK_BASE_RECENT_H
#define HFK_BASE_RECENT_H

#include "base/map.h"

/* Ready for use once @limit and @release are set, and the rest is zero. */
struct hfk_recent {
	size_t limit;
	void (*release)(void *value); /* may be NULL */
	/* Two generations: the older goes when the newer is full. */
	struct hfk_map newer;
	struct hfk_map older;
};

static inline void *hfk_recent_get(const struct hfk_recent *recent, u64 key)
{
	return hfk_map_get(&recent->newer, key) ?: hfk_map_get(&recent->older, key);
}

/* Takes @value even if it fails, and releases what the key had. */
int hfk_recent_put(struct hfk_recent *recent, u64 key, void *value);
/* Removes the key and returns its value, which the caller must release. */
void *hfk_recent_take(struct hfk_recent *recent, u64 key);
/* Drops the older generation and begins a new one, even if the newer is not full. */
void hfk_recent_age(struct hfk_recent *recent);
void hfk_recent_clear(struct hfk_recent *recent);

#endif
