/* SPDX-License-Identifier: LGPL-2.1 */
/* One sample of one counter. The recorder makes these itself, so no ring holds them. */
#ifndef HFK_EVENT_COUNTER_EVENT_H
#define HFK_EVENT_COUNTER_EVENT_H

#include "base/base.h"

/* The rings' records stay below this number. */
#define HFK_EVENT_COUNTER 0x70

/* Captures hold the values of these two enums, so add only at the end. */
enum hfk_counter_kind {
	HFK_COUNTER_INCREASE, /* by how much it rose between the sample's begin and end */
	HFK_COUNTER_LEVEL, /* where it stood at the end */
	HFK_COUNTER_KINDS,
};

enum hfk_unit {
	HFK_UNIT_COUNT,
	HFK_UNIT_BYTES,
	HFK_UNIT_NS,
	HFK_UNIT_PERCENT,
	HFK_UNIT_MICROWATTS,
	HFK_UNIT_MICROJOULES,
	HFK_UNIT_MILLICELSIUS,
	HFK_UNIT_HERTZ,
	HFK_UNITS,
};

/* A sample joins the stream up to one read after @end, so the event's own time says little. */
struct hfk_counter_event {
	struct hfk_note *name; /* SOURCE.COUNTER */
	struct hfk_note *of; /* a device, a cgroup or a client; NULL for the whole machine */
	u64 begin; /* the time of the previous sample */
	u64 end;
	u64 value;
	u8 kind;
	u8 unit;
};

const char *hfk_counter_kind_name(enum hfk_counter_kind kind);
const char *hfk_unit_name(enum hfk_unit unit);

#endif
