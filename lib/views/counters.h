/* SPDX-License-Identifier: LGPL-2.1 */
/* Sums of the counters' samples, for the outputs. They take no part in blame. */
#ifndef HFK_VIEWS_COUNTERS_H
#define HFK_VIEWS_COUNTERS_H

#include "base/map.h"
#include "event/capture.h"

#define HFK_MAX_COUNTER_SUMS 4096

struct hfk_counter_sum {
	/*
	 * Spans all samples, and holds references to the names. For an increase, the value is the
	 * samples' sum.
	 */
	struct hfk_counter_event all;
	u64 least; /* this and @most are of single samples */
	u64 most;
	u64 samples;
	size_t index;
};

/* Ready for use when zeroed. */
struct hfk_counter_sums {
	struct hfk_counter_sum **items; /* in the order of their first samples */
	size_t count;
	size_t capacity;
	struct hfk_map by_name;
	bool is_cut; /* HFK_MAX_COUNTER_SUMS was reached */
};

typedef int hfk_absence_fn(void *owner, const char *name, const char *reason);

/* Unless @sum is NULL, it gets the sum that the sample went to, or NULL past the limit. */
int hfk_counter_sums_add(struct hfk_counter_sums *sums, const struct hfk_counter_event *sample,
			 const struct hfk_counter_sum **sum);
/*
 * Calls @take for the counters that the machine lacked, and for those that were asked for and are
 * not among @sums.
 */
int hfk_each_absent_counter(const struct hfk_counter_sums *sums, const struct hfk_capture *capture,
			    hfk_absence_fn *take, void *owner);
void hfk_counter_sums_release(struct hfk_counter_sums *sums);

static inline const char *hfk_counter_of(const struct hfk_counter_event *counter)
{
	return counter->of ? counter->of->text : NULL;
}

static inline u64 hfk_counter_key(const struct hfk_counter_event *counter)
{
	return hfk_hash_string(
		hfk_hash_string(counter->kind << 8 | counter->unit, counter->name->text),
		hfk_counter_of(counter) ?: "");
}

#endif
