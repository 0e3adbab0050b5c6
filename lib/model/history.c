// SPDX-License-Identifier: LGPL-2.1
/* Keeps a thread's steps, and folds the old steps into sums when they grow too many. */
#include <stdlib.h>
#include <string.h>

#include "model/history.h"

/*
 * Folding sums neighbouring paging by cause and mapping. A window that cuts a
 * sum gets a share in proportion, so fold across the shortest gaps that will do.
 */
#define FINEST_GAP_NS (100 * NS_PER_US)
#define COARSEST_GAP_NS (1000 * NS_PER_S)
#define GAP_GROWTH 8
#define SPAN_PER_GAP 256
#define MAX_SUMS 32
#define CACHE_LINE 64

struct hfk_step *hfk_history_append(struct hfk_history *history, enum hfk_step_kind kind, u64 begin,
				    u64 end)
{
	struct hfk_step *step;
	size_t offset;

	if (hfk_grow(&history->steps, &history->capacity, history->count, sizeof(*step)))
		return NULL;
	step = &history->steps[history->count++];
	/* Threads take turns, so the CPU's prefetcher does not foresee where the next step goes. */
	for (offset = 0; offset < sizeof(*step); offset += CACHE_LINE)
		__builtin_prefetch((char *)(step + 1) + offset + CACHE_LINE - 1, 1);
	memset(step, 0, sizeof(*step));
	step->kind = kind;
	step->begin = begin;
	step->end = end;
	return step;
}

size_t hfk_history_before(const struct hfk_history *history, u64 time)
{
	size_t low = history->count, high = low, stride;

	/* Nearly every search is for a recent time. */
	for (stride = 1; low && history->steps[low - 1].begin >= time; stride *= 2) {
		high = low - 1;
		low = sub_sat(low, stride);
	}
	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (history->steps[middle].begin < time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void hfk_uncharged_within(const struct hfk_paging_step *step, u64 begin, u64 end,
			  struct hfk_paging parts[2])
{
	if (!step->charged_end) {
		parts[0] = hfk_paging_within(&step->faults, begin, end);
		parts[1] = (struct hfk_paging){ 0 };
		return;
	}
	parts[0] = hfk_paging_within(&step->faults, begin, min_u64(end, step->charged_begin));
	parts[1] = hfk_paging_within(&step->faults, max_u64(begin, step->charged_end), end);
}

static void release_step(struct hfk_step *step)
{
	if (step->kind == HFK_STEP_PAGING)
		hfk_paging_drop(&step->paging.faults);
}

static void remove_steps(struct hfk_history *history, size_t from, size_t to)
{
	memmove(history->steps + from, history->steps + to,
		(history->count - to) * sizeof(*history->steps));
	history->count -= to - from;
}

static void forget(struct hfk_history *history, size_t count)
{
	size_t i;

	if (!count)
		return;
	history->forgotten_until = history->steps[count - 1].end;
	for (i = 0; i < count; i++)
		release_step(&history->steps[i]);
	remove_steps(history, 0, count);
}

/* Whether a walk passes through this sleep and finds no paging behind it. */
static bool is_transparent(const struct hfk_step *step)
{
	return step->kind == HFK_STEP_SLEEP && !step->sleep.spare && !step->sleep.waker_paged &&
	       step->sleep.walk_to == step->sleep.joined_begin;
}

static bool stops_walks(const struct hfk_step *step)
{
	return step->kind == HFK_STEP_BOUNDARY ||
	       (step->kind == HFK_STEP_SLEEP && step->sleep.spare);
}

static bool same_sum(const struct hfk_paging_step *a, const struct hfk_paging_step *b)
{
	return hfk_same_cause(&a->faults, &b->faults) && a->faults.ioctl == b->faults.ioctl &&
	       a->startup == b->startup && a->feeds == b->feeds &&
	       hfk_same_buffer(a->faults.mapping, b->faults.mapping);
}

/* Cuts a step down to its uncharged paging. False if nothing is left. */
static bool keep_uncharged(struct hfk_paging_step *step)
{
	struct hfk_paging parts[2];

	if (!step->charged_end)
		return step->faults.ns;
	if (hfk_is_all_charged(step))
		return false;
	hfk_uncharged_within(step, 0, UINT64_MAX, parts);
	step->faults.ns = parts[0].ns + parts[1].ns;
	step->faults.faults = parts[0].faults + parts[1].faults;
	step->faults.major = parts[0].major + parts[1].major;
	step->faults.bytes = parts[0].bytes + parts[1].bytes;
	step->faults.calls = parts[0].calls + parts[1].calls;
	step->faults.failures = parts[0].failures + parts[1].failures;
	step->charged_begin = 0;
	step->charged_end = 0;
	return step->faults.ns;
}

/* Adds a step to the @count sums at @sums, and returns their new count. */
static size_t add_to_sums(struct hfk_step *sums, size_t count, struct hfk_step *step)
{
	u64 begin = count ? sums[0].begin : step->begin;
	u64 end = step->end;
	size_t i = 0;

	while (i < count && !same_sum(&sums[i].paging, &step->paging))
		i++;
	if (i < count) {
		hfk_paging_add(&sums[i].paging.faults, &step->paging.faults);
		sums[i].paging.exception_ns += step->paging.exception_ns;
		sums[i].paging.between_ns += step->paging.between_ns;
		sums[i].paging.unproven_ns += step->paging.unproven_ns;
		sums[i].paging.unplaced_ns += step->paging.unplaced_ns;
		release_step(step);
	} else {
		sums[count++] = *step;
	}
	for (i = 0; i < count; i++) {
		sums[i].begin = begin;
		sums[i].end = end;
		sums[i].paging.faults.begin = begin;
		sums[i].paging.faults.end = end;
	}
	return count;
}

void hfk_history_group(struct hfk_history *history, size_t first, u64 begin)
{
	struct hfk_step *steps = history->steps;
	size_t sums = 0, i;

	if (first + 1 == history->count)
		return;
	for (i = first; i < history->count; i++) {
		struct hfk_step step = steps[i];

		step.begin = begin;
		if (step.kind == HFK_STEP_PAGING)
			sums = add_to_sums(steps + first, sums, &step);
	}
	history->count = first + sums;
}

static bool is_plain_sleep(const struct hfk_step *step)
{
	return step->kind == HFK_STEP_SLEEP && !step->sleep.spare &&
	       step->sleep.walk_to == step->begin;
}

struct hfk_step *hfk_previous_in_run(const struct hfk_history *history, struct hfk_step *step)
{
	u64 time = step->sleep.earlier_wake_up.time;

	if (!is_plain_sleep(step) || !step->sleep.extends)
		return NULL;
	while (step > history->steps) {
		if ((--step)->kind == HFK_STEP_PAGING)
			continue;
		if (!is_plain_sleep(step))
			break;
		if (step->sleep.waker)
			return step->end == time ? step : NULL;
	}
	return NULL;
}

/*
 * Lets the last sleep of each run stand for the run in the walk of the waker, so that the other
 * sleeps can go.
 */
static void join_runs(struct hfk_history *history, size_t count)
{
	struct hfk_step *step, *previous;

	for (step = history->steps; step < history->steps + count; step++) {
		previous = hfk_previous_in_run(history, step);
		if (!previous)
			continue;
		step->sleep.waker_floor = previous->sleep.waker_floor;
		step->sleep.waker_paged |= previous->sleep.waker_paged;
		previous->sleep.waker_paged = false;
	}
}

/* Folds the first @count steps, and returns how many they have become. */
static size_t fold(struct hfk_history *history, size_t count, u64 gap)
{
	struct hfk_step *steps = history->steps;
	size_t done = 0, sums = 0, i;

	join_runs(history, count);
	for (i = 0; i < count; i++) {
		struct hfk_step *step = &steps[i];
		bool is_paging = step->kind == HFK_STEP_PAGING;

		if (is_paging ? !keep_uncharged(&step->paging) : is_transparent(step)) {
			release_step(step);
			continue;
		}
		if (sums &&
		    (!is_paging || sums == MAX_SUMS || step->begin > steps[done].end + gap ||
		     step->end - steps[done].begin > SPAN_PER_GAP * gap)) {
			done += sums;
			sums = 0;
		}
		if (is_paging)
			sums = add_to_sums(steps + done, sums, step);
		else
			steps[done++] = *step;
	}
	remove_steps(history, done + sums, count);
	return done + sums;
}

u64 hfk_history_horizon(const struct hfk_history *history)
{
	return history->steps[history->count / 2].end;
}

void hfk_history_shrink(struct hfk_history *history)
{
	size_t allowed = history->count / 4;
	size_t old = fold(history, history->count / 2, FINEST_GAP_NS);
	size_t stop = old;
	u64 gap;

	if (old <= allowed)
		return;
	/*
	 * Only a walk that starts before the last stop, long ago, could miss the steps before that
	 * stop.
	 */
	while (stop && !stops_walks(&history->steps[stop - 1]))
		stop--;
	if (stop) {
		forget(history, stop - 1);
		old -= stop - 1;
	}
	for (gap = GAP_GROWTH * FINEST_GAP_NS; old > allowed && gap < COARSEST_GAP_NS;
	     gap *= GAP_GROWTH)
		old = fold(history, old, gap);
	forget(history, sub_sat(old, allowed));
}

void hfk_history_release(struct hfk_history *history)
{
	forget(history, history->count);
	free(history->steps);
}
