/* SPDX-License-Identifier: LGPL-2.1 */
/* What devices report that is no paging, but may explain a delay. It is listed, and never charged. */
#ifndef HFK_MODEL_DEVICE_NOTICES_H
#define HFK_MODEL_DEVICE_NOTICES_H

#include "event/event.h"

/* Of failures, and of other notices: a talkative log must not crowd the failures out. */
#define HFK_MAX_NOTICES 500

struct hfk_notice {
	u64 time;
	const char *driver; /* these two are constants */
	const char *kind;
	bool is_failure;
	struct hfk_task *task; /* that it concerns, or NULL */
	char device[HFK_FENCE_NAME_SIZE]; /* empty if unknown */
	char text[HFK_MODULE_DATA_SIZE];
};

/* Ready for use when zeroed. It holds the earliest, in time order, and their tasks. */
struct hfk_notices {
	struct hfk_notice *items;
	size_t count;
	size_t capacity;
	u64 failures; /* these two count those that were left out too */
	u64 others;
};

int hfk_notices_add(struct hfk_notices *notices, const struct hfk_notice *notice);
void hfk_notices_release(struct hfk_notices *notices);

#endif
