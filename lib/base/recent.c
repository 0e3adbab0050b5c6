// SPDX-License-Identifier: LGPL-2.1
#include "base/recent.h"

static void release(const struct hfk_recent *recent, void *value)
{
	if (value && recent->release)
		recent->release(value);
}

void *hfk_recent_take(struct hfk_recent *recent, u64 key)
{
	return hfk_map_remove(&recent->newer, key) ?: hfk_map_remove(&recent->older, key);
}

void hfk_recent_age(struct hfk_recent *recent)
{
	hfk_map_clear(&recent->older, recent->release);
	recent->older = recent->newer;
	recent->newer = (struct hfk_map){ 0 };
}

int hfk_recent_put(struct hfk_recent *recent, u64 key, void *value)
{
	release(recent, hfk_recent_take(recent, key));
	if (recent->newer.count >= recent->limit)
		hfk_recent_age(recent);
	if (!hfk_map_put(&recent->newer, key, value))
		return 0;
	release(recent, value);
	return -1;
}

void hfk_recent_clear(struct hfk_recent *recent)
{
	hfk_map_clear(&recent->newer, recent->release);
	hfk_map_clear(&recent->older, recent->release);
}
