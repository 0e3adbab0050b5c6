/* SPDX-License-Identifier: GPL-2.0 */
/* A scene's ranges and CPU samples. */
#ifndef HFK_TESTS_ANNOTATIONS_H
#define HFK_TESTS_ANNOTATIONS_H

#include "scene.h"

static inline struct hfk_note *note_of(const char *text)
{
	return keep_name(hfk_note_new(text, HFK_MAX_NOTE));
}

static inline void begins_range(enum actor actor, double at, const char *name)
{
	happens(actor, HFK_RECORD_RANGE, at)->range =
		(struct hfk_range_event){ note_of(name), HFK_RANGE_BEGIN };
}

static inline void ends_range(enum actor actor, double at)
{
	happens(actor, HFK_RECORD_RANGE, at)->range.edge = HFK_RANGE_END;
}

/* One in the middle of each ms. */
static inline void is_sampled(enum actor actor, int begin, int end, const char *stack)
{
	struct hfk_note *note = note_of(stack);

	assert_false(hfk_capture_note(&scene.capture, HFK_FACT_SAMPLE_HZ, "1000"));
	for (; begin < end; begin++)
		happens(actor, HFK_EVENT_SAMPLE, begin + 0.5)->sample =
			(struct hfk_sample_event){ note, NS_PER_MS };
}

static inline void loses_samples(double begin, double end, u64 count)
{
	loses(begin, end, count);
	scene.events[scene.count - 1].type = HFK_EVENT_SAMPLES_LOST;
}

#endif
