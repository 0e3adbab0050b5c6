/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HFK_CORE_SOURCE_H
#define HFK_CORE_SOURCE_H

#include "probe/attach.h"
#include "uapi/hfk.h"

#define HFK_SOURCE_COUNT (HFK_SOURCE_RANGES + 1)

/* Probes that attach together or not at all, once for all sessions. */
struct hfk_source {
	const char *name;
	struct hfk_probe *probes;
	unsigned int probe_count;
	unsigned int needs; /* a bit per source, each with a lower id */
	int (*prepare)(void);
	void (*release)(void);
	unsigned int (*count_misses)(void); /* in place of the sum of the next and its probes' */
	atomic_t misses; /* besides those of its probes */
	unsigned int users;
};

extern struct hfk_source hfk_source_tasks, hfk_source_sleeps, hfk_source_paging;
extern struct hfk_source hfk_source_fences, hfk_source_syncobj, hfk_source_devices;
extern struct hfk_source hfk_source_cgroups, hfk_source_modules, hfk_source_reclaim;
extern struct hfk_source hfk_source_compaction, hfk_source_memory_limit, hfk_source_numa;
extern struct hfk_source hfk_source_migration, hfk_source_mmap_lock, hfk_source_pinning;
extern struct hfk_source hfk_source_invalidation, hfk_source_stacks, hfk_source_calls;
extern struct hfk_source hfk_source_ranges;

extern u8 hfk_source_listeners[HFK_SOURCE_COUNT];

/* Call with interrupts off, and write to these sessions before turning them on. */
static inline unsigned int hfk_listeners(enum hfk_source_id id)
{
	/* Pairs with the release in hfk_sources_listen(), which follows the rings' set-up. */
	return smp_load_acquire(&hfk_source_listeners[id]);
}

/* What one session holds. The session lock serialises all of the functions below. */
struct hfk_source_set {
	unsigned long attached;
	int errors[HFK_SOURCE_COUNT];
	const char *failed_probes[HFK_SOURCE_COUNT];
};

void hfk_sources_get(struct hfk_source_set *set, unsigned long wanted);
void hfk_sources_put(const struct hfk_source_set *set);
void hfk_sources_listen(const struct hfk_source_set *set, unsigned int session, bool listen);
unsigned int hfk_sources_misses(const struct hfk_source_set *set);
const char *hfk_source_name(enum hfk_source_id id);

#endif
