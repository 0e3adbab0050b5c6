/* SPDX-License-Identifier: LGPL-2.1 */
/* The ranges of one process that a NIC has lost to MMU notifiers, and not yet faulted in again. */
#ifndef HFK_MODEL_DEVICE_INVALIDATIONS_H
#define HFK_MODEL_DEVICE_INVALIDATIONS_H

#include "event/event.h"

/* Holds a reference to its culprit. */
struct hfk_invalidation {
	u64 start;
	u64 end;
	struct hfk_task *culprit;
	u8 reason;
};

/* Ready for use when zeroed. No two ranges overlap, and past a limit the oldest is forgotten. */
struct hfk_invalidations {
	struct hfk_invalidation *items;
	size_t count;
	size_t capacity;
};

int hfk_invalidations_add(struct hfk_invalidations *all, const struct hfk_invalidation *new);
int hfk_invalidations_remove(struct hfk_invalidations *all, u64 start, u64 end);
/* The invalidation that covers the most of a range, or NULL. It is valid until @all changes. */
const struct hfk_invalidation *hfk_invalidations_find(const struct hfk_invalidations *all,
						      u64 start, u64 end);
void hfk_invalidations_release(struct hfk_invalidations *all);

#endif
