// SPDX-License-Identifier: LGPL-2.1
/* Shares a gap out among its thread's intervals, and among those of the threads it waited for. */
#include <string.h>

#include "verdict/gaps.h"

#define MAX_DEPTH 8
/* After so many intervals, a wait for a thread is no longer looked into. */
#define MAX_VISITS 16384

struct trace {
	struct hfk_gap *gap;
	const struct hfk_threads *threads;
	u64 visits;
	u64 path[MAX_DEPTH]; /* the serials of the threads being traced */
};

/* @ns of the gap were spent as @thread spent the window. */
struct window {
	const struct hfk_thread *thread;
	u64 begin;
	u64 end;
	u64 ns;
	unsigned int depth;
	struct hfk_task *holder; /* of the lock that was waited for, or NULL */
};

const char *hfk_kind_name(enum hfk_kind kind)
{
	static const char *const names[HFK_KINDS] = {
		[HFK_KIND_PAGING] = "paging",
		[HFK_KIND_RUNNING] = "running",
		[HFK_KIND_CPU_WAIT] = "cpu-wait",
		[HFK_KIND_CPU_QUOTA] = "cpu-quota",
		[HFK_KIND_IO] = "io",
		[HFK_KIND_LOCK] = "lock",
		[HFK_KIND_SLEEP] = "sleep",
		[HFK_KIND_DEVICE] = "device",
		[HFK_KIND_UNWATCHED] = "unwatched",
		[HFK_KIND_TRACER] = "tracer",
	};

	return names[kind];
}

static bool same_part(const struct hfk_gap_part *a, const struct hfk_gap_part *b)
{
	return a->kind == b->kind && a->cause == b->cause &&
	       (a->by == b->by || (a->by && b->by && a->by->host_tid == b->by->host_tid)) &&
	       (a->mapping == b->mapping ||
		(a->mapping && b->mapping && !strcmp(a->mapping->name, b->mapping->name)));
}

static struct hfk_gap_part *find_part(struct hfk_gap *gap, const struct hfk_gap_part *part)
{
	size_t i;

	for (i = 0; i < gap->count; i++)
		if (same_part(&gap->parts[i], part))
			return &gap->parts[i];
	return NULL;
}

void hfk_gap_add(struct hfk_gap *gap, struct hfk_gap_part part)
{
	struct hfk_gap_part *sum = find_part(gap, &part);

	if (!sum && gap->count >= HFK_NAMED_PARTS) {
		part = (struct hfk_gap_part){ part.ns, .kind = part.kind,
					      .cause = HFK_CAUSE_UNKNOWN };
		sum = find_part(gap, &part);
	}
	if (sum)
		sum->ns += part.ns;
	else if (part.ns)
		gap->parts[gap->count++] = part;
}

void hfk_gap_sort(struct hfk_gap *gap)
{
	size_t i, j;

	for (i = 1; i < gap->count; i++) {
		struct hfk_gap_part part = gap->parts[i];

		for (j = i; j && gap->parts[j - 1].ns < part.ns; j--)
			gap->parts[j] = gap->parts[j - 1];
		gap->parts[j] = part;
	}
}

static void add_own(struct trace *trace, const struct window *window, struct hfk_gap_part part)
{
	/* What a lock's holder chose to do is the lock's time. What held it up keeps its kind. */
	if (window->holder && (part.kind == HFK_KIND_RUNNING || part.kind == HFK_KIND_SLEEP)) {
		part.kind = HFK_KIND_LOCK;
		part.by = window->holder;
	} else if (part.kind == HFK_KIND_CPU_QUOTA ||
		   (window->depth && !part.by && part.kind != HFK_KIND_CPU_WAIT &&
		    part.kind != HFK_KIND_UNWATCHED && part.kind != HFK_KIND_LOCK)) {
		part.by = window->thread->task;
	}
	if (part.kind != HFK_KIND_PAGING)
		part.cause = HFK_CAUSE_UNKNOWN;
	hfk_gap_add(trace->gap, part);
}

/* Where sums have lost their order, a trace can lead back to a thread that is waiting. */
static bool leads_back(const struct trace *trace, u64 waker, unsigned int depth)
{
	while (waker && depth)
		if (trace->path[--depth] == waker)
			return true;
	return false;
}

static void trace_window(struct trace *trace, struct window window);

/* NOLINTNEXTLINE(misc-no-recursion): MAX_DEPTH bounds it */
static void trace_interval(struct trace *trace, const struct window *window,
			   const struct hfk_interval *interval, u64 ns)
{
	struct window next = { hfk_thread_find(trace->threads, interval->waker),
			       max_u64(window->begin, interval->begin),
			       min_u64(window->end, interval->end),
			       ns,
			       window->depth + 1,
			       window->holder };
	struct hfk_gap_part part = { ns, .kind = interval->kind, .cause = interval->cause };

	if (next.thread && next.depth < MAX_DEPTH && trace->visits < MAX_VISITS) {
		if (!next.holder && interval->kind == HFK_KIND_LOCK)
			next.holder = interval->by;
		trace_window(trace, next);
		return;
	}
	if (interval->kind == HFK_KIND_PAGING)
		part.mapping = interval->mapping;
	else
		part.by = interval->by;
	if (interval->kind == HFK_KIND_THREAD)
		part.kind = HFK_KIND_LOCK;
	add_own(trace, window, part);
}

/* Before a thread was created, the path runs along its creator. */
/* NOLINTNEXTLINE(misc-no-recursion): MAX_DEPTH bounds it */
static void trace_creator(struct trace *trace, struct window *window)
{
	const struct hfk_replayed_thread *own = window->thread->replayed;
	const struct hfk_interval birth = { window->begin, own->first_seen, .waker = own->creator,
					    .kind = HFK_KIND_THREAD };
	u64 ns;

	if (!own->creator || own->first_seen <= window->begin || own->first_seen >= window->end)
		return;
	ns = mul_div(window->ns, own->first_seen - window->begin, window->end - window->begin);
	trace_interval(trace, window, &birth, ns);
	window->ns -= ns;
	window->begin = own->first_seen;
}

/* NOLINTNEXTLINE(misc-no-recursion): MAX_DEPTH bounds it */
static void trace_window(struct trace *trace, struct window window)
{
	const struct hfk_intervals *intervals = &window.thread->replayed->intervals;
	u64 all_ns = 0, left_out_ns = 0, given_ns = 0, sleeps = 0;
	size_t first, last, i;

	trace->path[window.depth] = window.thread->serial;
	trace_creator(trace, &window);
	first = hfk_intervals_after(intervals, window.begin);
	for (last = first; last < intervals->count; last++) {
		const struct hfk_interval *interval = &intervals->items[last];
		u64 ns = hfk_interval_share(interval, interval->ns, window.begin, window.end);

		if (interval->begin >= window.end)
			break;
		all_ns += ns;
		sleeps += interval->kind == HFK_KIND_SLEEP;
		if (leads_back(trace, interval->waker, window.depth))
			left_out_ns += ns;
	}
	/* A thread that polls is waited for because it has no result yet, and not for a lock. */
	if (sleeps >= HFK_FEWEST_POLLS)
		window.holder = NULL;
	trace->visits += last - first;
	all_ns = max_u64(all_ns, window.end - window.begin) - left_out_ns;
	for (i = first; i < last; i++) {
		const struct hfk_interval *interval = &intervals->items[i];
		u64 ns = mul_div(
			hfk_interval_share(interval, interval->ns, window.begin, window.end),
			window.ns, all_ns);

		if (!ns || leads_back(trace, interval->waker, window.depth))
			continue;
		trace_interval(trace, &window, interval, ns);
		given_ns += ns;
	}
	add_own(trace, &window,
		(struct hfk_gap_part){ window.ns - given_ns, .kind = HFK_KIND_RUNNING });
}

void hfk_gap_trace(struct hfk_gap *gap, const struct hfk_model *model,
		   const struct hfk_thread *thread, u64 begin, u64 end)
{
	struct trace trace = { .gap = gap, .threads = &model->threads };

	gap->task = thread->task;
	gap->begin = begin;
	gap->end = end;
	gap->inexact = model->trusted_since > gap->begin;
	gap->count = 0;
	trace_window(&trace, (struct window){ thread, gap->begin, end, .ns = hfk_gap_ns(gap) });
	hfk_gap_sort(gap);
}

void hfk_gap_trace_delay(struct hfk_gap *gap, const struct hfk_model *model,
			 const struct hfk_device_delay *delay)
{
	const struct hfk_thread *thread =
		delay->task ? hfk_map_get(&model->threads.by_tid, delay->task->host_tid) : NULL;
	const struct hfk_replayed_thread *own = thread ? thread->replayed : NULL;
	u64 end = delay->host_end;

	*gap = (struct hfk_gap){ delay->task, delay->begin, delay->end, .inexact = true };
	if (!own || hfk_capture_fact(model->capture, HFK_FACT_ABSENT "paging"))
		return;
	/* The file lacks the call, and the thread has been waiting since it made that. */
	if (own->state != HFK_RUNNING)
		end = max_u64(min_u64(end, own->since), delay->begin);
	hfk_gap_trace(gap, model, thread, delay->begin, end);
	gap->end = delay->end;
	gap->inexact |= model->capture->is_sampled;
	hfk_gap_add(gap, (struct hfk_gap_part){ delay->end - end, .kind = HFK_KIND_DEVICE,
						.cause = HFK_CAUSE_UNKNOWN });
	hfk_gap_sort(gap);
}

void hfk_gap_hold(const struct hfk_gap *gap)
{
	size_t i;

	hfk_get(gap->task);
	for (i = 0; i < gap->count; i++) {
		hfk_get(gap->parts[i].by);
		hfk_get(gap->parts[i].mapping);
	}
}

void hfk_gap_drop(const struct hfk_gap *gap)
{
	size_t i;

	hfk_put(gap->task);
	for (i = 0; i < gap->count; i++) {
		hfk_put(gap->parts[i].by);
		hfk_put(gap->parts[i].mapping);
	}
}
