// SPDX-License-Identifier: LGPL-2.1
#include "event/counter_event.h"
#include "event/event_types.h"
#include "event/sample_event.h"

#define ROW(id, name, shape, record)                   \
	[HFK_RECORD_##id] = { name, HFK_SHAPE_##shape, \
			      sizeof(struct record) - sizeof(struct hfk_record) },

const struct hfk_event_type hfk_event_types[256] = {
	[HFK_EVENT_COUNTER] = { "counter", HFK_SHAPE_COUNTER, 0 },
	[HFK_EVENT_SAMPLE] = { "sample", HFK_SHAPE_SAMPLE, 0 },
	[HFK_EVENT_SAMPLES_LOST] = { "samples-lost", HFK_SHAPE_SAMPLE_LOSS, 0 },
	HFK_FOR_EACH_EVENT_RECORD(ROW)
};
