// SPDX-License-Identifier: LGPL-2.1
#include <stdio.h>
#include <stdlib.h>

#include "model/engine.h"

#define MAX_LOADS 4096

struct hfk_ring *hfk_ring_new(struct hfk_timeline *timeline, const char *device)
{
	struct hfk_ring *ring = hfk_zalloc(sizeof(*ring));

	if (!ring || hfk_grow(&ring->loads, &ring->load_capacity, 0, sizeof(*ring->loads))) {
		free(ring);
		return NULL;
	}
	ring->loads[ring->load_count++] = (struct hfk_ring_load){ 0 };
	ring->timeline = hfk_get(timeline);
	snprintf(ring->device, sizeof(ring->device), "%s", device);
	ring->rules = hfk_fence_rules_find(timeline->driver, timeline->name);
	ring->copy = ring->rules->copy;
	return ring;
}

void hfk_ring_sum_up(struct hfk_ring *ring)
{
	ring->queue = hfk_quantiles_summary(&ring->queue_times);
	ring->run = hfk_quantiles_summary(&ring->run_times);
	hfk_quantiles_release(&ring->queue_times);
	hfk_quantiles_release(&ring->run_times);
}

void hfk_ring_free(struct hfk_ring *ring)
{
	hfk_put(ring->hardware);
	hfk_put(ring->call);
	hfk_quantiles_release(&ring->queue_times);
	hfk_quantiles_release(&ring->run_times);
	hfk_put(ring->timeline);
	free(ring->loads);
	free(ring);
}

/* Of the older half, every eighth entry stays. Times between them are then interpolated. */
static void thin_out(struct hfk_ring *ring)
{
	size_t kept = 0, i;

	for (i = 0; i < ring->load_count; i++)
		if (i >= ring->load_count / 2 || i % 8 == 0)
			ring->loads[kept++] = ring->loads[i];
	ring->load_count = kept;
}

static u64 extend(const struct hfk_ring_load *load, unsigned int jobs, u64 time)
{
	return load->at_most[jobs] + (load->in_flight <= jobs ? sub_sat(time, load->time) : 0);
}

int hfk_ring_change_load(struct hfk_ring *ring, u64 time, int change)
{
	struct hfk_ring_load last = ring->loads[ring->load_count - 1];

	if (ring->load_count == MAX_LOADS)
		thin_out(ring);
	if (hfk_grow(&ring->loads, &ring->load_capacity, ring->load_count, sizeof(last)))
		return -1;
	ring->loads[ring->load_count++] = (struct hfk_ring_load){
		.time = time,
		.in_flight = last.in_flight + change,
		.at_most = { extend(&last, 0, time), extend(&last, 1, time) },
	};
	return 0;
}

static u64 time_before(const struct hfk_ring *ring, unsigned int jobs, u64 time)
{
	size_t high = ring->load_count, low = high - 1, stride;
	const struct hfk_ring_load *load;

	/* Nearly every search is for a recent time. */
	for (stride = 2; low && ring->loads[low].time > time; stride *= 2) {
		high = low;
		low = sub_sat(low, stride);
	}
	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;

		if (ring->loads[middle].time <= time)
			low = middle;
		else
			high = middle;
	}
	load = &ring->loads[low];
	if (high == ring->load_count)
		return extend(load, jobs, time);
	return load->at_most[jobs] + mul_div(load[1].at_most[jobs] - load->at_most[jobs],
					     time - load->time, load[1].time - load->time);
}

u64 hfk_ring_time_with_at_most(const struct hfk_ring *ring, unsigned int jobs, u64 begin, u64 end)
{
	return time_before(ring, jobs, end) - time_before(ring, jobs, begin);
}
