/* SPDX-License-Identifier: GPL-2.0 */
/* A source is a set of probes that attaches whole or not at all, once for all sessions. */
#ifndef HFK_CORE_SOURCE_H
#define HFK_CORE_SOURCE_H

#include "probe/attach.h"
#include "shared/sources.h"

struct hfk_source {
	struct hfk_probe_set set;
	unsigned int needs; /* a bit per source, each with a lower id */
	unsigned int (*count_misses)(void); /* if set, in place of hfk_probe_set_misses() */
	unsigned int users;
};

#define HFK_DECLARE_SOURCE(id, symbol, ...) extern struct hfk_source hfk_source_##symbol;
HFK_FOR_EACH_SOURCE(HFK_DECLARE_SOURCE)

extern u8 hfk_source_listeners[HFK_SOURCE_COUNT];

/* The sessions that take a source. Keep interrupts off from this call until the last write. */
static inline unsigned int hfk_listeners(enum hfk_source_id id)
{
	/* Pairs with the release in hfk_sources_listen(), which follows the rings' set-up. */
	return smp_load_acquire(&hfk_source_listeners[id]);
}

/* The sources that one session holds. The session lock serialises all of the functions below. */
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
