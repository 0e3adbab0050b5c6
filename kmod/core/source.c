// SPDX-License-Identifier: GPL-2.0
/* The table of sources. Each is attached while at least one session uses it. */
#include <linux/bitops.h>

#include "core/source.h"

static struct hfk_source *const sources[HFK_SOURCE_COUNT] = {
	[HFK_SOURCE_TASKS] = &hfk_source_tasks,
	[HFK_SOURCE_SLEEPS] = &hfk_source_sleeps,
	[HFK_SOURCE_PAGING] = &hfk_source_paging,
	[HFK_SOURCE_FENCES] = &hfk_source_fences,
	[HFK_SOURCE_SYNCOBJ] = &hfk_source_syncobj,
	[HFK_SOURCE_DEVICES] = &hfk_source_devices,
	[HFK_SOURCE_CGROUPS] = &hfk_source_cgroups,
	[HFK_SOURCE_MODULES] = &hfk_source_modules,
	[HFK_SOURCE_RECLAIM] = &hfk_source_reclaim,
	[HFK_SOURCE_COMPACTION] = &hfk_source_compaction,
	[HFK_SOURCE_MEMORY_LIMIT] = &hfk_source_memory_limit,
	[HFK_SOURCE_NUMA] = &hfk_source_numa,
	[HFK_SOURCE_MIGRATION] = &hfk_source_migration,
	[HFK_SOURCE_MMAP_LOCK] = &hfk_source_mmap_lock,
	[HFK_SOURCE_PINNING] = &hfk_source_pinning,
	[HFK_SOURCE_INVALIDATION] = &hfk_source_invalidation,
	[HFK_SOURCE_STACKS] = &hfk_source_stacks,
	[HFK_SOURCE_CALLS] = &hfk_source_calls,
	[HFK_SOURCE_RANGES] = &hfk_source_ranges,
};

u8 hfk_source_listeners[HFK_SOURCE_COUNT] __read_mostly;

static void detach(struct hfk_source *source, unsigned int attached_probes)
{
	while (attached_probes)
		hfk_probe_detach(&source->probes[--attached_probes]);
	tracepoint_synchronize_unregister();
	if (source->release)
		source->release();
}

static int attach(struct hfk_source *source, const char **failed_probe)
{
	int err = source->prepare ? source->prepare() : 0;
	unsigned int i;

	if (err)
		return err;
	for (i = 0; i < source->probe_count; i++) {
		err = hfk_probe_attach(&source->probes[i]);
		if (err) {
			*failed_probe = source->probes[i].name;
			detach(source, i);
			return err;
		}
	}
	return 0;
}

/* A source that cannot attach is noted in @set, and the others go on. */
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
			set->errors[id] = attach(source, &set->failed_probes[id]);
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
			detach(sources[id], sources[id]->probe_count);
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
	unsigned int i, misses = 0;
	int id;

	for_each_set_bit(id, &set->attached, HFK_SOURCE_COUNT) {
		misses += sources[id]->count_misses ? sources[id]->count_misses() :
						      atomic_read(&sources[id]->misses);
		for (i = 0; i < sources[id]->probe_count; i++)
			misses += hfk_probe_misses(&sources[id]->probes[i]);
	}
	return misses;
}

const char *hfk_source_name(enum hfk_source_id id)
{
	return sources[id]->name;
}
