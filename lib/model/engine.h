/* SPDX-License-Identifier: LGPL-2.1 */
/* A device's engine: its jobs in numbers, and when it had work. */
#ifndef HFK_MODEL_ENGINE_H
#define HFK_MODEL_ENGINE_H

#include "event/event.h"
#include "model/drivers/drivers.h"
#include "model/quantiles.h"

/* From @time on, @in_flight jobs; before it, ns spent with none and with at most one. */
struct hfk_engine_load {
	u64 time;
	u64 in_flight;
	u64 at_most[2];
};

struct hfk_engine {
	struct hfk_timeline *timeline;
	struct hfk_timeline *hardware; /* behind a scheduler, once that has been seen */
	char device[HFK_FENCE_NAME_SIZE]; /* empty if unknown */
	const struct hfk_fence_rules *rules;
	struct hfk_note *call; /* if its jobs are the calls of one function */
	bool copy; /* it is known to be a copy engine */
	u64 jobs;
	u64 inexact;
	u64 untimed; /* of those */
	bool has_untimed; /* any of which may be running still */
	u64 unfinished;
	struct hfk_quantiles queue_times;
	struct hfk_quantiles run_times;
	struct hfk_percentiles queue; /* these two once the capture has ended */
	struct hfk_percentiles run;
	u64 last_handed_over; /* of the last job that was seen to finish */
	u64 last_done;
	u64 load_unsure_until; /* a lazy job may have left the engine idle before this */
	struct hfk_engine_load *loads;
	size_t load_count;
	size_t load_capacity;
};

struct hfk_engine *hfk_engine_new(struct hfk_timeline *timeline, const char *device);
void hfk_engine_sum_up(struct hfk_engine *engine);
void hfk_engine_free(struct hfk_engine *engine);
int hfk_engine_change_load(struct hfk_engine *engine, u64 time, int change);
/* For how much of a window no more than @jobs, 0 or 1, were in flight. */
u64 hfk_engine_time_with_at_most(const struct hfk_engine *engine, unsigned int jobs, u64 begin,
				 u64 end);

static inline const char *hfk_engine_driver_name(const struct hfk_engine *engine)
{
	return (engine->hardware ?: engine->timeline)->driver;
}

/* NULL unless its jobs are calls. */
static inline const char *hfk_engine_symbol(const struct hfk_engine *engine)
{
	return engine->call ? hfk_without_runtime(engine->call->text) : NULL;
}

#endif
