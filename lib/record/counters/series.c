// SPDX-License-Identifier: LGPL-2.1
#include <stdlib.h>

#include "record/counters/series.h"

struct series {
	struct hfk_note *name;
	struct hfk_note *of;
	u64 time; /* of the latest reading, or 0 */
	u64 value;
};

static void free_series(void *own_series)
{
	struct series *series = own_series;

	hfk_put(series->name);
	hfk_put(series->of);
	free(series);
}

void hfk_series_init(struct hfk_series_set *set, u64 interval_ns)
{
	*set = (struct hfk_series_set){
		{ .limit = 2 * (size_t)HFK_MAX_ROUND, .release = free_series }, interval_ns
	};
}

void hfk_series_release(struct hfk_series_set *set)
{
	hfk_recent_clear(&set->series);
}

static struct series *new_series(const struct hfk_reading *reading)
{
	struct series *series = hfk_zalloc(sizeof(*series));

	if (!series)
		return NULL;
	series->name = hfk_note_new(reading->name, sizeof(reading->name));
	series->of = reading->of[0] ? hfk_note_new(reading->of, sizeof(reading->of)) : NULL;
	if (series->name && (series->of || !reading->of[0]))
		return series;
	free_series(series);
	return NULL;
}

int hfk_series_add(struct hfk_series_set *set, const struct hfk_reading *reading,
		   struct hfk_event *event)
{
	u64 key = hfk_hash_string(hfk_hash_string(0, reading->name), reading->of);
	/*
	 * Taking the series and putting it back renews it, so that only ended series are forgotten.
	 */
	struct series *series = hfk_recent_take(&set->series, key) ?: new_series(reading);
	bool is_level = reading->kind == HFK_READS_LEVEL, is_start;
	u64 value = reading->value;

	if (!series || hfk_recent_put(&set->series, key, series))
		return -1;
	if (reading->kind == HFK_READS_LAGGING_TOTAL)
		value = max_u64(value, series->value);
	if (series->time)
		is_start = !is_level && value < series->value;
	else
		is_start = !is_level && reading->kind != HFK_READS_TOTAL_FROM_ZERO;
	*event = (struct hfk_event){ .time = reading->time, .type = HFK_EVENT_COUNTER };
	event->counter = (struct hfk_counter_event){
		.name = series->name,
		.of = series->of,
		.begin = series->time ?: sub_sat(reading->time, set->interval_ns),
		.end = reading->time,
		.value = is_level ? value : value - series->value,
		.kind = is_level ? HFK_COUNTER_LEVEL : HFK_COUNTER_INCREASE,
		.unit = reading->unit,
	};
	series->time = reading->time;
	series->value = value;
	return !is_start;
}
