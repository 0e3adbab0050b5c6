/* SPDX-License-Identifier: LGPL-2.1 */
/*
 * A device's engine, which the outputs call a ring: the figures of its jobs, and when it had work.
 */
#ifndef HFK_MODEL_ENGINE_H
#define HFK_MODEL_ENGINE_H

#include "event/event.h"
#include "model/drivers/drivers.h"
#include "model/quantiles.h"

/*
 * From @time on, @in_flight jobs were in flight. @at_most[n] is the time before then with at most
 * n jobs.
 */
struct hfk_engine_load {
	u64 time;
	u64 in_flight;
	u64 at_most[2];
};

struct hfk_engine {
	struct hfk_timeline *timeline;
	/* The hardware's timeline behind a scheduler, once it has been seen. */
	struct hfk_timeline *hardware;
	char device[HFK_FENCE_NAME_SIZE]; /* empty if unknown */
	const struct hfk_fence_rules *rules;
	struct hfk_note *call; /* the function's name, if the jobs are its traced calls */
	bool has_programs_fences;
	bool copy; /* known to be a copy engine */
	bool copies_to_host; /* by the name of its call */
	u64 jobs;
	u64 inexact;
	u64 untimed; /* the inexact jobs whose fences signal as they begin */
	bool has_untimed; /* an untimed job has been seen, and may be running still */
	u64 unfinished;
	u64 unfinished_own; /* those of them that are the driver's, and so never judged */
	struct hfk_quantiles queue_times;
	struct hfk_quantiles run_times;
	struct hfk_percentiles queue; /* this and @run are set once the capture has ended */
	struct hfk_percentiles run;
	u64 last_handed_over; /* this and @last_done are of the last job that was seen to finish */
	u64 last_done;
	u64 load_unsure_until; /* a lazy job may have left the engine idle before this time */
	struct hfk_engine_load *loads;
	size_t load_count;
	size_t load_capacity;
};

struct hfk_engine *hfk_engine_new(struct hfk_timeline *timeline, const char *device);
void hfk_engine_sum_up(struct hfk_engine *engine);
void hfk_engine_free(struct hfk_engine *engine);
int hfk_engine_change_load(struct hfk_engine *engine, u64 time, int change);
/* How much of a window had no more than @jobs in flight. @jobs is 0 or 1. */
u64 hfk_engine_time_with_at_most(const struct hfk_engine *engine, unsigned int jobs, u64 begin,
				 u64 end);

static inline void hfk_engine_forget_unfinished(struct hfk_engine *engine)
{
	engine->unfinished = 0;
	engine->unfinished_own = 0;
}

static inline const char *hfk_engine_driver_name(const struct hfk_engine *engine)
{
	return (engine->hardware ?: engine->timeline)->driver;
}

/* The traced function's name, or NULL unless the engine's jobs are calls. */
static inline const char *hfk_engine_symbol(const struct hfk_engine *engine)
{
	return engine->call ? hfk_without_runtime(engine->call->text) : NULL;
}

#endif
