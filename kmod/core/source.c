// SPDX-License-Identifier: GPL-2.0
/* The table of sources. Each source is attached while at least one session uses it. */
#include <linux/bitops.h>

#include "core/source.h"

/* clang-format off */
#define SOURCE(id, symbol, ...) \
	[HFK_SOURCE_##id] = &hfk_source_##symbol,
#define NAME(id, symbol, name, ...) \
	[HFK_SOURCE_##id] = name,
/* clang-format on */

static struct hfk_source *const sources[] = { HFK_FOR_EACH_SOURCE(SOURCE) };
static const char *const names[] = { HFK_FOR_EACH_SOURCE(NAME) };

u8 hfk_source_listeners[HFK_SOURCE_COUNT] __read_mostly;

/* A source that cannot attach is noted in @set, and the other sources still attach. */
void hfk_sources_get(struct hfk_source_set *set, unsigned long wanted)
{
	int id;

	for (id = HFK_SOURCE_COUNT - 1; id >= 0; id--)
		if (wanted & BIT(id))
			wanted |= sources[id]->needs;

	memset(set, 0, sizeof(*set));
	for_each_set_bit(id, &wanted, HFK_SOURCE_COUNT) {
		struct hfk_source *source = sources[id];

		if (source->needs & ~set->attached)
			set->errors[id] = -ENODEV;
		else if (!source->users)
			set->errors[id] =
				hfk_probe_set_attach(&source->set, &set->failed_probes[id]);
		if (set->errors[id])
			continue;
		source->users++;
		set->attached |= BIT(id);
	}
}

void hfk_sources_put(const struct hfk_source_set *set)
{
	int id;

	for (id = HFK_SOURCE_COUNT - 1; id >= 0; id--)
		if (set->attached & BIT(id) && !--sources[id]->users)
			hfk_probe_set_detach(&sources[id]->set);
}

void hfk_sources_listen(const struct hfk_source_set *set, unsigned int session, bool listen)
{
	int id;

	for_each_set_bit(id, &set->attached, HFK_SOURCE_COUNT) {
		u8 others = hfk_source_listeners[id] & ~session;

		/* Pairs with the acquire in hfk_listeners(). */
		smp_store_release(&hfk_source_listeners[id], others | (listen ? session : 0));
	}
}

/* Only the difference between two calls has a meaning. */
unsigned int hfk_sources_misses(const struct hfk_source_set *set)
{
	unsigned int misses = 0;
	int id;

	for_each_set_bit(id, &set->attached, HFK_SOURCE_COUNT)
		misses += sources[id]->count_misses ? sources[id]->count_misses() :
						      hfk_probe_set_misses(&sources[id]->set);
	return misses;
}

const char *hfk_source_name(enum hfk_source_id id)
{
	return names[id];
}
