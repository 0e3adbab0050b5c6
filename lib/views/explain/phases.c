// SPDX-License-Identifier: LGPL-2.1
/* Builds a job's phases from its threads' states, and then places the path's paging in them. */
#include <stdlib.h>
#include <string.h>

#include "views/explain/phases.h"

static struct hfk_phase *end_of(struct hfk_phases *phases)
{
	return phases->items + phases->count;
}

bool hfk_same_thread(const struct hfk_task *a, const struct hfk_task *b)
{
	return a == b || (a && b && a->host_tid == b->host_tid && a->start_time == b->start_time);
}

u64 hfk_phase_ns(const struct hfk_phase *phase)
{
	u64 ns = 0;
	int state;

	for (state = 0; state < HFK_STATES; state++)
		ns += phase->ns[state];
	return ns;
}

static bool same_place(const struct hfk_place *a, const struct hfk_place *b)
{
	return a->kind == b->kind && a->after_submit == b->after_submit &&
	       hfk_same_thread(a->task, b->task);
}

static struct hfk_phase *find_phase(struct hfk_phases *phases, const struct hfk_place *place)
{
	struct hfk_phase *phase;

	for (phase = phases->items; phase < end_of(phases); phase++)
		if (same_place(&phase->place, place))
			return phase;
	return NULL;
}

static struct hfk_place other_threads(const struct hfk_place *place)
{
	return (struct hfk_place){ HFK_PLACE_OTHER_THREADS, NULL, place->after_submit };
}

static bool same_step(const struct hfk_charge *a, const struct hfk_charge *b)
{
	return a->link == b->link && hfk_same_cause(&a->paging, &b->paging) &&
	       (a->paging.via == HFK_VIA_DEVICE || hfk_same_thread(a->task, b->task)) &&
	       hfk_same_buffer(a->paging.mapping, b->paging.mapping);
}

static void release_phase(struct hfk_phase *phase)
{
	while (phase->charge_count)
		hfk_charge_drop(&phase->charges[--phase->charge_count]);
	free(phase->charges);
}

static int list_charge(struct hfk_phase *phase, const struct hfk_charge *more)
{
	size_t i;

	for (i = 0; i < phase->charge_count; i++) {
		struct hfk_charge *charge = &phase->charges[i];

		if (same_step(charge, more)) {
			hfk_paging_add(&charge->paging, &more->paging);
			return 0;
		}
	}
	if (phase->charge_count == HFK_MAX_PHASE_CHARGES)
		return 0;
	if (hfk_grow(&phase->charges, &phase->charge_capacity, phase->charge_count, sizeof(*more)))
		return -1;
	hfk_charge_hold(more);
	phase->charges[phase->charge_count++] = *more;
	return 0;
}

static int compare_charges(const void *first, const void *second)
{
	const struct hfk_charge *a = first, *b = second;

	return descending(a->paging.ns, b->paging.ns) ?: descending(b->paging.end, a->paging.end);
}

static void sort_charges(struct hfk_phases *phases)
{
	struct hfk_phase *phase;

	for (phase = phases->items; phase < end_of(phases); phase++)
		if (phase->charge_count > 1)
			qsort(phase->charges, phase->charge_count, sizeof(*phase->charges),
			      compare_charges);
}

/* Adds @later to @phase, and removes it. */
static int merge(struct hfk_phases *phases, struct hfk_phase *phase, struct hfk_phase *later)
{
	size_t i;

	for (i = 0; i < later->charge_count; i++)
		if (list_charge(phase, &later->charges[i]))
			return -1;
	for (i = 0; i < HFK_STATES; i++)
		phase->ns[i] += later->ns[i];
	phase->end = max_u64(phase->end, later->end);
	phase->turns += later->turns;
	release_phase(later);
	phases->count--;
	memmove(later, later + 1, (end_of(phases) - later) * sizeof(*later));
	return 0;
}

static int sum_by_place(struct hfk_phases *phases)
{
	struct hfk_phase *phase = phases->items;

	while (phase < end_of(phases)) {
		struct hfk_phase *first = find_phase(phases, &phase->place);

		if (first == phase) {
			phase++;
			continue;
		}
		if (merge(phases, first, phase))
			return -1;
		phases->by_thread = true;
	}
	return 0;
}

/* The shortest phase of a named thread, or NULL if no more than @threads are named. */
static struct hfk_phase *shortest_beyond(struct hfk_phases *phases, size_t threads)
{
	struct hfk_phase *phase, *shortest = NULL;
	size_t named = 0;

	for (phase = phases->items; phase < end_of(phases); phase++) {
		if (phase->place.kind != HFK_PLACE_THREAD)
			continue;
		named++;
		if (!shortest || hfk_phase_ns(phase) < hfk_phase_ns(shortest))
			shortest = phase;
	}
	return named > threads ? shortest : NULL;
}

int hfk_phases_condense(struct hfk_phases *phases, size_t threads)
{
	struct hfk_phase *shortest;

	if (sum_by_place(phases))
		return -1;
	while ((shortest = shortest_beyond(phases, threads))) {
		shortest->place = other_threads(&shortest->place);
		phases->by_thread = true;
	}
	if (sum_by_place(phases))
		return -1;
	sort_charges(phases);
	return 0;
}

static struct hfk_phase *begin_turn(struct hfk_phases *phases, struct hfk_place place, u64 time)
{
	struct hfk_phase *phase;

	if (!phases->by_thread && phases->count == HFK_MAX_PHASES) {
		if (sum_by_place(phases))
			return NULL;
		phases->by_thread = true;
	}
	phase = phases->by_thread ? find_phase(phases, &place) : NULL;
	if (!phase && place.kind == HFK_PLACE_THREAD && phases->count >= HFK_MAX_PHASES) {
		place = other_threads(&place);
		phase = find_phase(phases, &place);
	}
	if (!phase) {
		phase = &phases->items[phases->count++];
		*phase = (struct hfk_phase){ .place = place, .begin = time };
	}
	phase->turns++;
	phases->latest = phase - phases->items;
	return phase;
}

int hfk_phases_add_time(struct hfk_phases *phases, const struct hfk_place *place,
			enum hfk_state state, u64 begin, u64 end)
{
	struct hfk_phase *phase = &phases->items[phases->latest];

	if (!phases->count || !same_place(&phases->latest_place, place))
		phase = begin_turn(phases, *place, begin);
	if (!phase)
		return -1;
	phases->latest_place = *place;
	phase->ns[state] += end - begin;
	phase->end = end;
	return 0;
}

/* Takes @ns from a state, and returns how much of @ns the state did not have. */
static u64 take(struct hfk_phase *phase, enum hfk_state state, u64 ns)
{
	u64 taken = min_u64(ns, phase->ns[state]);

	phase->ns[state] -= taken;
	return ns - taken;
}

/* Takes @ns from any state that is not paging, and from the waits first. */
static u64 take_any(struct hfk_phase *phase, u64 ns)
{
	int state;

	for (state = HFK_STATES - 1; state >= HFK_STATE_RUNNING; state--)
		ns = take(phase, state, ns);
	return ns;
}

/*
 * How well a phase suits an entry of the path's paging. The best-suited phases that overlap the
 * entry share it.
 */
enum fit {
	FIT_NONE,
	FIT_IN_TIME, /* as for a device's fault, which a worker serves */
	FIT_UNNAMED,
	FIT_OWN,
};

static u64 overlap(const struct hfk_phase *phase, const struct hfk_paging *paging)
{
	return sub_sat(min_u64(phase->end, paging->end), max_u64(phase->begin, paging->begin));
}

static enum fit fit_of(const struct hfk_phase *phase, const struct hfk_path_paging *entry)
{
	if (!overlap(phase, &entry->paging))
		return FIT_NONE;
	if (entry->paging.via == HFK_VIA_DEVICE)
		return FIT_IN_TIME;
	if (hfk_same_thread(phase->place.task, entry->task))
		return FIT_OWN;
	return phase->place.kind == HFK_PLACE_OTHER_THREADS ? FIT_UNNAMED : FIT_IN_TIME;
}

/* Adds to @owed the charged paging that found no time to replace. */
static int place_share(struct hfk_phases *phases, struct hfk_phase *phase,
		       const struct hfk_path_paging *entry, const struct hfk_paging *share,
		       u64 *owed)
{
	u64 left = share->ns;

	if (fit_of(phase, entry) != FIT_IN_TIME) {
		left = take(phase, HFK_STATE_AWAKE, take(phase, HFK_STATE_RUNNING, left));
		phases->misfit_ns += entry->charged ? left : 0;
	}
	if (!entry->charged) {
		phase->ns[entry->startup ? HFK_STATE_STARTUP : HFK_STATE_OTHER_JOB] +=
			share->ns - left;
		return 0;
	}
	*owed += take_any(phase, left);
	phase->ns[HFK_STATE_PAGING] += share->ns;
	return list_charge(
		phase,
		&(struct hfk_charge){ .paging = *share, .task = entry->task, .link = entry->link });
}

static int place_entry(struct hfk_phases *phases, const struct hfk_path_paging *entry, u64 *owed)
{
	const struct hfk_paging *paging = &entry->paging;
	u64 overlaps[FIT_OWN + 1] = { 0 }, passed = 0, from = paging->begin;
	struct hfk_phase *phase;
	enum fit best = FIT_OWN;

	for (phase = phases->items; phase < end_of(phases); phase++)
		overlaps[fit_of(phase, entry)] += overlap(phase, paging);
	while (best && !overlaps[best])
		best--;
	if (!best)
		return 0;
	for (phase = phases->items; phase < end_of(phases); phase++) {
		struct hfk_paging share;
		u64 to;

		if (fit_of(phase, entry) != best)
			continue;
		passed += overlap(phase, paging);
		to = paging->begin + mul_div(paging->end - paging->begin, passed, overlaps[best]);
		share = hfk_paging_within(paging, from, to);
		from = to;
		if (share.ns && place_share(phases, phase, entry, &share, owed))
			return -1;
	}
	return 0;
}

int hfk_phases_place(struct hfk_phases *phases, const struct hfk_path_paging *entries, size_t count)
{
	struct hfk_phase *phase;
	u64 owed = 0;
	size_t i;

	for (i = 0; i < count; i++)
		if (entries[i].charged && place_entry(phases, &entries[i], &owed))
			return -1;
	/*
	 * A phase may be too short for folded paging, or for a device's paging beside the thread's
	 * own.
	 */
	phases->misfit_ns += owed;
	for (phase = phases->items; phase < end_of(phases); phase++)
		owed = take_any(phase, owed);
	for (i = 0; i < count; i++)
		if (!entries[i].charged && place_entry(phases, &entries[i], &owed))
			return -1;
	sort_charges(phases);
	return 0;
}

void hfk_phases_release(struct hfk_phases *phases)
{
	while (phases->count)
		release_phase(&phases->items[--phases->count]);
}
