// SPDX-License-Identifier: LGPL-2.1
/*
 * The profiler and hfk see one call at two depths, so one's span holds the other's. That bounds the
 * offset from both sides. For the longest calls of one second, the offset is where most of those
 * bounds agree. Each such second gives a knot, and the clocks may drift between the knots.
 */
#include <stdlib.h>

#include "file/profiler/alignment.h"
#include "file/profiler/marks.h"

#define SAMPLES 16
#define GROUP_NS NS_PER_S
#define REACH_NS (50 * NS_PER_MS)
#define MAX_CALLS (1 << 21)
#define MAX_EDGES (1 << 18)
#define MOST_OVERHEAD_NS (200 * NS_PER_US)
#define ROUNDING_NS (2 * NS_PER_US)
#define DRIFT_PPM 50
/* Fewer calls may match by chance, so they may only confirm the offset that the clocks gave. */
#define CONVINCING_SAMPLES 4
#define CONFIRMING_NS NS_PER_MS

struct sample {
	u64 begin; /* on the capture's clock, as the run's one knot has it */
	u64 end;
	u32 thread;
	bool is_wait;
};

struct hfk_sample_group {
	u64 first;
	size_t count;
	struct sample samples[SAMPLES];
};

/* Where a sample begins or ceases to fit some call of the capture. */
struct edge {
	s64 offset;
	u8 sample;
	bool opens;
};

struct edges {
	struct edge *items;
	size_t count;
	size_t capacity;
};

struct agreement {
	s64 low;
	s64 high;
	size_t samples;
	u64 time;
};

static void keep_if_long(struct hfk_sample_group *group, const struct sample *sample)
{
	struct sample *shortest = group->samples, *other;

	group->first = group->first ?: sample->begin;
	if (sample->begin - group->first > GROUP_NS)
		return;
	if (group->count < SAMPLES) {
		group->samples[group->count++] = *sample;
		return;
	}
	for (other = shortest; other < group->samples + SAMPLES; other++)
		if (other->end - other->begin < shortest->end - shortest->begin)
			shortest = other;
	if (sample->end - sample->begin > shortest->end - shortest->begin)
		*shortest = *sample;
}

static int offer_sample(struct hfk_alignment *alignment, const struct hfk_profiler_files *files,
			const struct hfk_span *span, u64 begin, u64 end)
{
	const struct hfk_profiled_run *run = files->threads[span->thread].run;
	struct hfk_sample_group **groups = &alignment->groups[run - files->runs];
	const struct sample sample = { hfk_run_place(run, span->call_begin),
				       hfk_run_place(run, span->call_end), span->thread,
				       hfk_is_wait_call(span->call_kind) };
	u64 part_ns;

	begin = max_u64(begin, hfk_run_place(run, run->begin));
	end = min_u64(end, hfk_run_place(run, run->end));
	if (sample.begin < begin || sample.end > end)
		return 0;
	*groups = *groups ?: hfk_zalloc(HFK_MAX_KNOTS * sizeof(**groups));
	if (!*groups)
		return -1;
	part_ns = max_u64(GROUP_NS, (end - begin) / HFK_MAX_KNOTS + 1);
	keep_if_long(*groups + (sample.begin - begin) / part_ns, &sample);
	return 0;
}

static int note_sampled_times(struct hfk_alignment *alignment, struct hfk_sample_group *group)
{
	u64 part, end;
	size_t i;

	for (i = 0; i < group->count; i++) {
		end = group->samples[i].end;
		for (part = sub_sat(end / REACH_NS, 1); part <= end / REACH_NS + 1; part++)
			if (hfk_map_put(&alignment->sampled_times, part, group))
				return -1;
	}
	return 0;
}

int hfk_alignment_sample(struct hfk_alignment *alignment, struct hfk_profiler_files *files,
			 u64 begin, u64 end)
{
	struct hfk_span_cursor cursor;
	int result = hfk_spans_begin(&cursor, files);
	struct hfk_span span;
	size_t run, i;

	while (!result && (result = hfk_spans_next(&cursor, &span)) > 0) {
		/* hfk traces no copy within the device. */
		bool is_shared = hfk_is_wait_call(span.call_kind) ||
				 (hfk_is_copy_call(span.call_kind) &&
				  span.direction != HFK_COPY_WITHIN_DEVICE);

		result = is_shared && span.mark == HFK_MARK_CALL ?
				 offer_sample(alignment, files, &span, begin, end) :
				 0;
	}
	for (run = 0; run < files->totals.run_count; run++)
		for (i = 0; !result && alignment->groups[run] && i < HFK_MAX_KNOTS; i++)
			result = note_sampled_times(alignment, &alignment->groups[run][i]);
	return result;
}

int hfk_alignment_offer(struct hfk_alignment *alignment, const struct hfk_seen_call *call)
{
	if (alignment->call_count == MAX_CALLS ||
	    !hfk_map_get(&alignment->sampled_times, call->end / REACH_NS))
		return 0;
	if (hfk_grow(&alignment->calls, &alignment->call_capacity, alignment->call_count,
		     sizeof(*call)))
		return -1;
	alignment->calls[alignment->call_count++] = *call;
	return 0;
}

static size_t first_call_from(const struct hfk_alignment *alignment, u64 time)
{
	size_t low = 0, high = alignment->call_count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (alignment->calls[middle].end < time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool are_alike(const struct sample *sample, const struct hfk_seen_call *call)
{
	u64 own_ns = sample->end - sample->begin, seen_ns = call->end - call->begin;
	u64 longer_ns = max_u64(own_ns, seen_ns);

	return sample->is_wait == call->is_wait &&
	       longer_ns - min_u64(own_ns, seen_ns) <= max_u64(MOST_OVERHEAD_NS, longer_ns / 4);
}

static int add_edge(struct edges *edges, struct edge edge)
{
	if (hfk_grow(&edges->items, &edges->capacity, edges->count, sizeof(edge)))
		return -1;
	edges->items[edges->count++] = edge;
	return 0;
}

static int add_edges(struct edges *edges, const struct hfk_alignment *alignment,
		     const struct sample *sample, u8 number, u32 host_tid, u64 centre)
{
	u64 distance = max_u64(sub_sat(sample->end, centre), sub_sat(centre, sample->begin));
	s64 slack = (s64)(ROUNDING_NS + mul_div(distance, DRIFT_PPM, 1000000));
	size_t i = first_call_from(alignment, sub_sat(sample->end, REACH_NS));

	for (; i < alignment->call_count && edges->count < MAX_EDGES; i++) {
		const struct hfk_seen_call *call = &alignment->calls[i];
		s64 early = (s64)(call->begin - sample->begin),
		    late = (s64)(call->end - sample->end);

		if (late > (s64)REACH_NS)
			break;
		if (call->host_tid != host_tid || !are_alike(sample, call))
			continue;
		if (add_edge(edges, (struct edge){ (early < late ? early : late) - slack, number,
						   true }) ||
		    add_edge(edges,
			     (struct edge){ (early < late ? late : early) + slack, number, false }))
			return -1;
	}
	return 0;
}

static int compare_edges(const void *first, const void *second)
{
	const struct edge *a = first, *b = second;

	return (a->offset > b->offset) - (a->offset < b->offset) ?: b->opens - a->opens;
}

static u64 distance_from_zero(const struct agreement *agreement)
{
	return agreement->low > 0 ? agreement->low : agreement->high < 0 ? -agreement->high : 0;
}

/* A steady loop fits at several offsets. The nearest to what the clocks gave is then taken. */
static struct agreement find_agreement(struct edges *edges)
{
	struct agreement best = { 0 }, here = { 0 };
	size_t open[SAMPLES] = { 0 }, i;

	if (edges->count)
		qsort(edges->items, edges->count, sizeof(*edges->items), compare_edges);
	for (i = 0; i < edges->count; i++) {
		const struct edge *edge = &edges->items[i];

		if (edge->opens ? open[edge->sample]++ : --open[edge->sample])
			continue;
		here.high = edge->offset;
		if (here.samples > best.samples ||
		    (here.samples == best.samples &&
		     distance_from_zero(&here) < distance_from_zero(&best)))
			best = here;
		here.low = edge->offset;
		here.samples += edge->opens ? 1 : -1;
	}
	return best;
}

/* It has no samples unless most agree. */
static int fit_group(const struct hfk_alignment *alignment, const struct hfk_profiler_files *files,
		     const struct hfk_sample_group *group, struct agreement *agreement)
{
	struct edges edges = { 0 };
	size_t count = 0, i;
	u64 centre = 0;
	int result = 0;

	for (i = 0; i < group->count; i++)
		centre += group->samples[i].begin / group->count;
	for (i = 0; i < group->count && !result; i++) {
		const struct hfk_task *task = files->threads[group->samples[i].thread].task;

		count += !!task;
		if (task)
			result = add_edges(&edges, alignment, &group->samples[i], i, task->host_tid,
					   centre);
	}
	*agreement = find_agreement(&edges);
	agreement->time = centre;
	if (4 * agreement->samples < 3 * count)
		agreement->samples = 0;
	free(edges.items);
	return result;
}

static bool are_near(const struct agreement *a, const struct agreement *b)
{
	u64 apart_ns = max_u64(a->time, b->time) - min_u64(a->time, b->time);
	s64 reach = (s64)(CONFIRMING_NS + mul_div(apart_ns, 2 * DRIFT_PPM, 1000000));

	return a->samples && b->samples && a->low <= b->high + reach && b->low <= a->high + reach;
}

/* The one that most samples of all groups bear out, or NULL if that may be chance. */
static const struct agreement *find_anchor(const struct agreement groups[HFK_MAX_KNOTS])
{
	const struct agreement *own, *other, *best = NULL;
	size_t most = 0, samples;

	for (own = groups; own < groups + HFK_MAX_KNOTS; own++) {
		samples = 0;
		for (other = groups; other < groups + HFK_MAX_KNOTS; other++)
			samples += are_near(own, other) ? other->samples : 0;
		if (samples > most &&
		    (samples >= CONVINCING_SAMPLES || distance_from_zero(own) <= CONFIRMING_NS)) {
			most = samples;
			best = own;
		}
	}
	return best;
}

int hfk_alignment_fit(const struct hfk_alignment *alignment, const struct hfk_profiler_files *files,
		      const struct hfk_profiled_run *run, struct hfk_fit *fit)
{
	const struct hfk_sample_group *groups = alignment->groups[run - files->runs];
	struct agreement agreements[HFK_MAX_KNOTS] = { 0 };
	const struct agreement *anchor, *own;
	size_t i;

	*fit = (struct hfk_fit){ 0 };
	for (i = 0; groups && i < HFK_MAX_KNOTS; i++)
		if (fit_group(alignment, files, &groups[i], &agreements[i]))
			return -1;
	anchor = find_anchor(agreements);
	for (own = agreements; anchor && own < agreements + HFK_MAX_KNOTS; own++) {
		if (!are_near(own, anchor))
			continue;
		fit->knots[fit->knot_count++] =
			(struct hfk_knot){ hfk_run_own_time(run, own->time),
					   run->knots[0].offset + (own->low + own->high) / 2 };
		fit->calls += own->samples;
		fit->uncertainty_ns = max_u64(fit->uncertainty_ns, (own->high - own->low + 1) / 2);
	}
	return 0;
}

void hfk_alignment_release(struct hfk_alignment *alignment)
{
	size_t run;

	for (run = 0; run < HFK_MAX_PROFILER_FILES; run++)
		free(alignment->groups[run]);
	hfk_map_clear(&alignment->sampled_times, NULL);
	free(alignment->calls);
}
