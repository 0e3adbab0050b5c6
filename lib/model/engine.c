// SPDX-License-Identifier: LGPL-2.1
/* Keeps an engine's load over time, which tells whether paging left the engine idle. */
#include <stdio.h>
#include <stdlib.h>

#include "model/engine.h"

#define MAX_LOADS 4096

struct hfk_engine *hfk_engine_new(struct hfk_timeline *timeline, const char *device)
{
	struct hfk_engine *engine = hfk_zalloc(sizeof(*engine));

	if (!engine ||
	    hfk_grow(&engine->loads, &engine->load_capacity, 0, sizeof(*engine->loads))) {
		free(engine);
		return NULL;
	}
	engine->loads[engine->load_count++] = (struct hfk_engine_load){ 0 };
	snprintf(engine->device, sizeof(engine->device), "%s", device);
	engine->rules = hfk_fence_rules_find(timeline->driver, timeline->name);
	engine->copy = engine->rules->copy;
	engine->timeline = engine->rules->ring ?
				   hfk_timeline_new(timeline->driver, engine->rules->ring) :
				   hfk_get(timeline);
	if (engine->timeline)
		return engine;
	hfk_engine_free(engine);
	return NULL;
}

void hfk_engine_sum_up(struct hfk_engine *engine)
{
	engine->queue = hfk_quantiles_summary(&engine->queue_times);
	engine->run = hfk_quantiles_summary(&engine->run_times);
	hfk_quantiles_release(&engine->queue_times);
	hfk_quantiles_release(&engine->run_times);
}

void hfk_engine_free(struct hfk_engine *engine)
{
	hfk_put(engine->hardware);
	hfk_put(engine->call);
	hfk_quantiles_release(&engine->queue_times);
	hfk_quantiles_release(&engine->run_times);
	hfk_put(engine->timeline);
	free(engine->loads);
	free(engine);
}

/* Of the older half, every eighth entry stays. Times between them are then interpolated. */
static void thin_out(struct hfk_engine *engine)
{
	size_t kept = 0, i;

	for (i = 0; i < engine->load_count; i++)
		if (i >= engine->load_count / 2 || i % 8 == 0)
			engine->loads[kept++] = engine->loads[i];
	engine->load_count = kept;
}

static u64 extend(const struct hfk_engine_load *load, unsigned int jobs, u64 time)
{
	return load->at_most[jobs] + (load->in_flight <= jobs ? sub_sat(time, load->time) : 0);
}

int hfk_engine_change_load(struct hfk_engine *engine, u64 time, int change)
{
	struct hfk_engine_load last = engine->loads[engine->load_count - 1];

	if (engine->load_count == MAX_LOADS)
		thin_out(engine);
	if (hfk_grow(&engine->loads, &engine->load_capacity, engine->load_count, sizeof(last)))
		return -1;
	engine->loads[engine->load_count++] = (struct hfk_engine_load){
		.time = time,
		.in_flight = last.in_flight + change,
		.at_most = { extend(&last, 0, time), extend(&last, 1, time) },
	};
	return 0;
}

static u64 time_before(const struct hfk_engine *engine, unsigned int jobs, u64 time)
{
	size_t high = engine->load_count, low = high - 1, stride;
	const struct hfk_engine_load *load;

	/* Nearly every search is for a recent time. */
	for (stride = 2; low && engine->loads[low].time > time; stride *= 2) {
		high = low;
		low = sub_sat(low, stride);
	}
	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;

		if (engine->loads[middle].time <= time)
			low = middle;
		else
			high = middle;
	}
	load = &engine->loads[low];
	if (high == engine->load_count)
		return extend(load, jobs, time);
	return load->at_most[jobs] + mul_div(load[1].at_most[jobs] - load->at_most[jobs],
					     time - load->time, load[1].time - load->time);
}

u64 hfk_engine_time_with_at_most(const struct hfk_engine *engine, unsigned int jobs, u64 begin,
				 u64 end)
{
	return time_before(engine, jobs, end) - time_before(engine, jobs, begin);
}
