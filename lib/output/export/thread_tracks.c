// SPDX-License-Identifier: LGPL-2.1
#include <stdlib.h>
#include <string.h>

#include "output/stacks.h"
#include "output/export/thread_tracks.h"

#define MAX_RUNS 4096

/* A sample stands for the time that led up to it. */
struct run {
	struct hfk_task *task; /* held */
	struct hfk_sample_name name;
	u64 begin;
	u64 end;
	u64 samples;
};

static int add_slice(const struct hfk_thread_tracks *tracks, const char *suffix,
		     struct hfk_slice slice)
{
	const struct hfk_export *export = tracks->export;
	char track[64];

	if (!hfk_selects_task(export->options, slice.process) ||
	    !hfk_selects_time(export->options, &export->report->analysis.capture, slice.begin,
			      slice.end))
		return 0;
	snprintf(track, sizeof(track), "%s %u: %s", slice.process->comm, slice.process->tid,
		 suffix);
	slice.track = track;
	return hfk_timeline_add(tracks->timeline, &slice);
}

static int add_range(void *tracks, const struct hfk_range *range)
{
	const struct hfk_argument unfinished = { "unfinished", NULL, range->is_cut };

	return add_slice(tracks, "ranges",
			 (struct hfk_slice){ .process = range->task,
					     .category = "range",
					     .name = range->name,
					     .begin = range->begin,
					     .end = max_u64(range->begin, range->end),
					     .arguments = &unfinished,
					     .argument_count = 1 });
}

static int add_run(const struct hfk_thread_tracks *tracks, const struct run *run)
{
	const struct hfk_sample_name *name = &run->name;
	struct hfk_long_text code = hfk_sampled_code(name), title = { "" };
	const struct hfk_argument arguments[] = {
		{ "samples", NULL, run->samples },
		{ "function", name->function[0] ? name->function : NULL, HFK_UNKNOWN },
		{ "object", name->object[0] ? name->object : NULL, HFK_UNKNOWN },
		{ "kernel_function", name->kernel[0] ? name->kernel : NULL, HFK_UNKNOWN },
	};

	if (name->kernel[0])
		hfk_append(&title, "%s [kernel]", name->kernel);
	return add_slice(tracks, "samples",
			 (struct hfk_slice){ .process = run->task,
					     .category = "sample",
					     .name = name->kernel[0] ? title.s : code.s,
					     .begin = run->begin,
					     .end = run->end,
					     .arguments = arguments,
					     .argument_count = ARRAY_SIZE(arguments) });
}

static int end_runs(struct hfk_thread_tracks *tracks)
{
	size_t cursor = 0;
	struct run *run;
	int result = 0;

	while ((run = hfk_map_next(&tracks->runs, &cursor))) {
		result = result ?: add_run(tracks, run);
		hfk_put(run->task);
	}
	hfk_map_clear(&tracks->runs, free);
	return result;
}

static bool goes_on(const struct run *run, const struct hfk_event *event,
		    const struct hfk_sample_name *name)
{
	return run->task->start_time == event->task->start_time &&
	       event->time - run->end <= event->sample.ns * 3 / 2 &&
	       !strcmp(run->name.kernel, name->kernel) &&
	       !strcmp(run->name.function, name->function) &&
	       !strcmp(run->name.object, name->object);
}

static struct run *new_run(struct hfk_thread_tracks *tracks, u32 tid)
{
	if (tracks->runs.count == MAX_RUNS && end_runs(tracks))
		return NULL;
	return hfk_map_get_or_add(&tracks->runs, tid, sizeof(struct run));
}

static int add_sample(struct hfk_thread_tracks *tracks, const struct hfk_event *event)
{
	struct run *run = hfk_map_get(&tracks->runs, event->task->host_tid);
	struct hfk_sample_name name;

	if (hfk_name_sample(tracks->export->symbols, event->sample.stack, &name))
		return -1;
	if (!run || !goes_on(run, event, &name)) {
		if (run && add_run(tracks, run))
			return -1;
		run = run ?: new_run(tracks, event->task->host_tid);
		if (!run)
			return -1;
		hfk_put(run->task);
		*run = (struct run){
			.task = hfk_get(event->task),
			.name = name,
			.begin = max_u64(run->end, sub_sat(event->time, event->sample.ns)),
		};
	}
	run->end = event->time;
	run->samples++;
	return 0;
}

int hfk_thread_tracks_add(struct hfk_thread_tracks *tracks, const struct hfk_event *event)
{
	tracks->ranges.on_end = add_range;
	tracks->ranges.owner = tracks;
	return event->type == HFK_EVENT_SAMPLE ? add_sample(tracks, event) :
						 hfk_ranges_add(&tracks->ranges, event);
}

int hfk_thread_tracks_end(struct hfk_thread_tracks *tracks)
{
	int result = hfk_ranges_end(&tracks->ranges, tracks->export->report->analysis.capture.end);

	return end_runs(tracks) ?: result;
}
