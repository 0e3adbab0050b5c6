// SPDX-License-Identifier: LGPL-2.1
#include "file/profiler/marks.h"

/* No GPU's link is slower, even from pageable memory. */
#define LEAST_BYTES_A_SECOND UINT64_C(4000000000)
#define COPY_LATENCY_NS (50 * NS_PER_US)
#define SLOW_COPY_FACTOR 4
#define LEAST_SLOW_COPY_NS NS_PER_MS
/* hfkmod may hold a record of faults back for so long, to add more to it. */
#define PAGING_LAG_NS NS_PER_MS

struct builder {
	struct hfk_profiler_files *files;
	struct hfk_sorter by_device;
	u64 begin;
	u64 end;
};

static s64 offset_at(const struct hfk_profiled_run *run, u64 time)
{
	const struct hfk_knot *knot = run->knots;

	while (knot + 1 < run->knots + run->knot_count && knot[1].time <= time)
		knot++;
	if (time <= knot->time || knot + 1 == run->knots + run->knot_count)
		return knot->offset;
	return knot->offset +
	       (s64)((double)(knot[1].offset - knot->offset) * (double)(time - knot->time) /
		     (double)(knot[1].time - knot->time));
}

u64 hfk_run_place(const struct hfk_profiled_run *run, u64 time)
{
	return time ? hfk_span_time((s64)time + offset_at(run, time)) : 0;
}

u64 hfk_run_own_time(const struct hfk_profiled_run *run, u64 time)
{
	return hfk_span_time(
		(s64)(time - offset_at(run, hfk_span_time((s64)(time - run->knots[0].offset)))));
}

static void look_ahead(struct hfk_span_cursor *cursor)
{
	cursor->has_ahead = hfk_sorter_next(cursor->spans, &cursor->ahead);
}

int hfk_spans_begin(struct hfk_span_cursor *cursor, struct hfk_profiler_files *files)
{
	*cursor = (struct hfk_span_cursor){ .spans = &files->spans };
	if (hfk_sorter_rewind(cursor->spans))
		return -1;
	look_ahead(cursor);
	return 0;
}

static bool belongs_to_call(const struct hfk_span_cursor *cursor)
{
	return cursor->has_ahead > 0 && cursor->call.correlation &&
	       cursor->ahead.correlation == cursor->call.correlation &&
	       cursor->ahead.order == cursor->call.order;
}

static void take_work(struct hfk_span_cursor *cursor, struct hfk_span *span, enum hfk_mark mark)
{
	const struct hfk_span *call = &cursor->call;

	*span = cursor->ahead;
	span->mark = mark;
	if (belongs_to_call(cursor)) {
		span->call_begin = call->call_begin;
		span->call_end = call->call_end;
		span->call_kind = call->call_kind;
		span->thread = call->thread;
		span->name = call->name;
	}
	look_ahead(cursor);
}

int hfk_spans_next(struct hfk_span_cursor *cursor, struct hfk_span *span)
{
	const struct hfk_span *ahead = &cursor->ahead;

	if (cursor->has_ahead <= 0)
		return cursor->has_ahead;
	if (ahead->begin) {
		take_work(cursor, span, HFK_MARK_WORK);
		return 1;
	}
	*span = cursor->call = *ahead;
	/* The runtime's call of the driver may have the same correlation. */
	do
		look_ahead(cursor);
	while (belongs_to_call(cursor) && !ahead->begin && ahead->call_end <= span->call_end);
	if (!belongs_to_call(cursor) || !ahead->begin)
		return 1;
	take_work(cursor, span, HFK_MARK_CALL);
	/* A runtime may copy in pieces. */
	while (hfk_is_copy_call(span->call_kind) && belongs_to_call(cursor)) {
		span->end = max_u64(span->end, ahead->end);
		if (__builtin_add_overflow(span->bytes, ahead->bytes, &span->bytes))
			span->bytes = HFK_UNKNOWN;
		look_ahead(cursor);
	}
	if (span->bytes == HFK_UNKNOWN)
		span->bytes = cursor->call.bytes;
	return 1;
}

/* Of calls that begin together, an empty one has come first, and a longer one holds a shorter. */
static int compare_marks(const void *first, const void *second)
{
	const struct hfk_span *a = first, *b = second;
	int order = descending(b->order, a->order) ?: descending(b->call_begin, a->call_begin);

	order = order ?:
			descending(a->call_end - a->call_begin - 1,
				   b->call_end - b->call_begin - 1);
	order = order ?: descending(b->correlation, a->correlation);
	return order ?: descending(b->mark, a->mark) ?: descending(b->begin, a->begin);
}

static int compare_work(const void *first, const void *second)
{
	const struct hfk_span *a = first, *b = second;

	return descending(b->device, a->device) ?: descending(b->begin, a->begin);
}

static int compare_ranges(const void *first, const void *second)
{
	const struct hfk_profiled_range *a = first, *b = second;

	return descending(b->begin, a->begin) ?: descending(a->end, b->end);
}

static int add_mark(const struct builder *builder, struct hfk_span span, enum hfk_mark mark)
{
	const struct hfk_profiled_run *run = builder->files->threads[span.thread].run;

	if (!builder->files->is_alone && !run->shown->is_joined)
		return 0;
	span.mark = mark;
	span.call_begin = hfk_run_place(run, span.call_begin);
	span.call_end = hfk_run_place(run, span.call_end);
	span.begin = hfk_run_place(run, span.begin);
	span.end = hfk_run_place(run, span.end);
	span.order = mark == HFK_MARK_CALL ? span.call_begin : span.call_end ?: span.begin;
	if (span.order < builder->begin || max_u64(span.order, span.call_end) > builder->end)
		return 0;
	if (mark >= HFK_MARK_IDLE_GAP) {
		span.since = max_u64(hfk_run_place(run, span.since), builder->begin);
		span.order += PAGING_LAG_NS;
	}
	span.order = min_u64(span.order + builder->files->lateness_ns, builder->end);
	return hfk_sorter_add(&builder->files->marks, &span);
}

static int add_job(const struct builder *builder, const struct hfk_span *span)
{
	return add_mark(builder, *span, HFK_MARK_CALL) ?: add_mark(builder, *span, HFK_MARK_RETURN);
}

static int join_calls(struct builder *builder)
{
	struct hfk_span_cursor cursor;
	struct hfk_span span;
	int result = hfk_spans_begin(&cursor, builder->files);

	while (!result && (result = hfk_spans_next(&cursor, &span)) > 0) {
		const struct hfk_profiled_thread *thread = &builder->files->threads[span.thread];

		thread->process->work_end = max_u64(thread->process->work_end, span.end);
		result = span.begin ? hfk_sorter_add(&builder->by_device, &span) : 0;
		if (!result && span.mark == HFK_MARK_CALL && hfk_is_job_call(span.call_kind))
			result = add_job(builder, &span);
	}
	return result;
}

u64 hfk_expected_copy_ns(const struct hfk_profiler_files *files, const struct hfk_span *copy)
{
	u64 rate = max_u64(files->fastest[copy->direction][copy->memory], LEAST_BYTES_A_SECOND);

	return COPY_LATENCY_NS + mul_div(copy->bytes, NS_PER_S, rate);
}

/* A runtime stages or pins pageable memory inside the call, but waits there for earlier work too. */
static int add_if_slow(const struct builder *builder, struct hfk_span span, u64 busy_until)
{
	u64 expected_ns, ns;

	if (!span.is_copy || span.direction == HFK_COPY_WITHIN_DEVICE || span.bytes == HFK_UNKNOWN)
		return 0;
	span.since = span.begin;
	if (span.call_begin && hfk_is_copy_call(span.call_kind) &&
	    span.memory != HFK_MEMORY_PINNED) {
		span.since = min_u64(span.begin, max_u64(span.call_begin, busy_until));
		span.end = max_u64(span.end, span.call_end);
	}
	ns = span.end - span.since;
	expected_ns = hfk_expected_copy_ns(builder->files, &span);
	if (ns / SLOW_COPY_FACTOR < expected_ns || ns - expected_ns < LEAST_SLOW_COPY_NS)
		return 0;
	return add_mark(builder, span, HFK_MARK_SLOW_COPY);
}

/* A launch is a job only where it ends an idle gap. Any other is just work for the device. */
static int add_idle_gap(const struct builder *builder, struct hfk_span span, u64 since)
{
	struct hfk_device_totals *totals = &builder->files->totals.devices[span.device];

	totals->idle_gaps++;
	totals->idle_gaps_ns += span.begin - since;
	span.since = since;
	if (!builder->files->is_alone && span.mark == HFK_MARK_CALL &&
	    !hfk_is_job_call(span.call_kind)) {
		span.call_kind = HFK_CALL_LAUNCH;
		if (add_job(builder, &span))
			return -1;
	}
	return add_mark(builder, span, HFK_MARK_IDLE_GAP);
}

static int follow_devices(struct builder *builder)
{
	struct hfk_profiler_files *files = builder->files;
	const struct hfk_device_totals *device = NULL;
	int result = hfk_sorter_rewind(&builder->by_device);
	struct hfk_span span;
	u64 busy_until = 0;

	while (!result && (result = hfk_sorter_next(&builder->by_device, &span)) > 0) {
		struct hfk_device_totals *own = &files->totals.devices[span.device];

		if (own != device)
			busy_until = files->runs[own->run].begin;
		device = own;
		own->busy_ns += sub_sat(span.end, max_u64(span.begin, busy_until));
		result = add_if_slow(builder, span, busy_until);
		if (!result && span.begin >= busy_until + HFK_SHORTEST_IDLE_GAP_NS)
			result = add_idle_gap(builder, span, busy_until);
		if (!result && !files->is_alone)
			result = add_mark(builder, span, HFK_MARK_WORK);
		busy_until = max_u64(busy_until, span.end);
	}
	return result;
}

static int place_ranges(struct hfk_profiler_files *files)
{
	int result = hfk_sorter_rewind(&files->unplaced_ranges);
	struct hfk_profiled_range range;

	while (!result && (result = hfk_sorter_next(&files->unplaced_ranges, &range)) > 0) {
		const struct hfk_profiled_thread *thread = &files->threads[range.thread];

		range.begin = hfk_run_place(thread->run, range.begin);
		range.end = hfk_run_place(thread->run, range.end);
		result = thread->task ? hfk_sorter_add(&files->ranges, &range) : 0;
	}
	hfk_sorter_clear(&files->unplaced_ranges);
	return result ?: hfk_sorter_rewind(&files->ranges);
}

int hfk_make_marks(struct hfk_profiler_files *files, u64 begin, u64 end)
{
	struct builder builder = {
		files, { .size = sizeof(struct hfk_span), .compare = compare_work }, begin, end
	};
	int result;

	files->marks =
		(struct hfk_sorter){ .size = sizeof(struct hfk_span), .compare = compare_marks };
	files->ranges = (struct hfk_sorter){ .size = sizeof(struct hfk_profiled_range),
					     .compare = compare_ranges };
	result = place_ranges(files) ?: join_calls(&builder);
	hfk_sorter_clear(&files->spans);
	result = result ?: follow_devices(&builder);
	hfk_sorter_clear(&builder.by_device);
	return result;
}
