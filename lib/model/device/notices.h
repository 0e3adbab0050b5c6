/* SPDX-License-Identifier: LGPL-2.1 */
/*
 * What devices report that is no paging, but may explain a delay. It is listed, and never charged.
 */
#ifndef HFK_MODEL_DEVICE_NOTICES_H
#define HFK_MODEL_DEVICE_NOTICES_H

#include "event/event.h"

/*
 * The limit for failures, and apart from it for other notices, so that a talkative log cannot
 * crowd out the failures.
 */
#define HFK_MAX_NOTICES 500

struct hfk_notice {
	u64 time;
	const char *driver; /* this and @kind are string constants */
	const char *kind;
	bool is_failure;
	struct hfk_task *task; /* the task that the notice concerns, or NULL */
	char device[HFK_FENCE_NAME_SIZE]; /* empty if unknown */
	char text[HFK_MODULE_DATA_SIZE];
};

/*
 * Ready for use when zeroed. Keeps the earliest notices in time order, with references to their
 * tasks.
 */
struct hfk_notices {
	struct hfk_notice *items;
	size_t count;
	size_t capacity;
	u64 failures; /* this and @others include the notices that were left out */
	u64 others;
};

int hfk_notices_add(struct hfk_notices *notices, const struct hfk_notice *notice);
void hfk_notices_release(struct hfk_notices *notices);

#endif
