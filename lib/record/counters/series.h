/* SPDX-License-Identifier: LGPL-2.1 */
/* Turns totals into increases, so that each event stands alone, as each chunk does. */
#ifndef HFK_RECORD_COUNTERS_SERIES_H
#define HFK_RECORD_COUNTERS_SERIES_H

#include "base/recent.h"
#include "record/counters/source.h"

struct hfk_series_set {
	struct hfk_recent series;
	u64 interval_ns;
};

void hfk_series_init(struct hfk_series_set *set, u64 interval_ns);
/* 1 for an event, 0 if the reading is only a start, -1 on failure. */
int hfk_series_add(struct hfk_series_set *set, const struct hfk_reading *reading,
		   struct hfk_event *event);
void hfk_series_release(struct hfk_series_set *set);

#endif
