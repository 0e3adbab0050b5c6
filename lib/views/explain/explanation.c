// SPDX-License-Identifier: LGPL-2.1
/* Runs explain's passes over a capture: the job's lookup, its threads' states, and the counters. */
#include <stdlib.h>
#include <unistd.h>

#include "views/explain/explanation.h"
#include "views/explain/thread_states.h"
#include "file/input.h"

static int compare_entries(const void *first, const void *second)
{
	const struct hfk_path_paging *a = first, *b = second;

	return descending(a->paging.ns, b->paging.ns) ?: descending(b->paging.end, a->paging.end);
}

static int place_paging(struct hfk_explanation *explanation)
{
	const struct hfk_job_lookup *lookup = &explanation->lookup;
	struct hfk_path_paging *entries;
	size_t count, i;

	if (!lookup->path.detail || !lookup->path.detail->entry_count)
		return 0;
	entries = lookup->path.detail->entries;
	count = lookup->path.detail->entry_count;
	for (i = 0; i < count; i++) {
		struct hfk_paging *paging = &entries[i].paging;

		if (entries[i].charged)
			continue;
		if (entries[i].startup)
			explanation->earlier_startup_ns +=
				hfk_paging_within(paging, 0, lookup->begin).ns;
		*paging = hfk_paging_within(paging, lookup->begin, lookup->job.done);
	}
	/* The largest first, since a phase lists at most HFK_MAX_PHASE_CHARGES. */
	qsort(entries, count, sizeof(*entries), compare_entries);
	return hfk_phases_place(&explanation->phases, entries, count);
}

/* A sample counts whole, since nothing says when within the sample the counter rose. */
static bool is_around(const struct hfk_counter_event *sample, const struct hfk_job_lookup *lookup)
{
	u64 end = sample->end;

	/* This includes the last level before the job. */
	if (sample->kind == HFK_COUNTER_LEVEL)
		end += sample->end - sample->begin;
	return sample->begin < lookup->job.done && end > lookup->begin;
}

static bool ran_in_gap(const struct hfk_gap *gap, const struct hfk_task *task)
{
	size_t i;

	for (i = 0; i < gap->count; i++)
		if ((gap->parts[i].kind == HFK_KIND_RUNNING ||
		     gap->parts[i].kind == HFK_KIND_LOCK) &&
		    hfk_same_thread(gap->parts[i].by ?: gap->task, task))
			return true;
	return false;
}

static int add_event(struct hfk_explanation *explanation, const struct hfk_event *event)
{
	const struct hfk_gap *gap = &explanation->lookup.gap;

	if (event->type == HFK_EVENT_COUNTER)
		return is_around(&event->counter, &explanation->lookup) ?
			       hfk_counter_sums_add(&explanation->counters, &event->counter, NULL) :
			       0;
	if (event->time < gap->begin || event->time > gap->end)
		return 0;
	if (event->type == HFK_EVENT_SAMPLES_LOST)
		explanation->gap_profile.lost += event->lost.count;
	if (!event->task || !ran_in_gap(gap, event->task))
		return 0;
	if (hfk_profile_add(&explanation->gap_profile, event))
		return -1;
	hfk_profile_sweep(&explanation->gap_profile, event->task, UINT64_MAX);
	return 0;
}

/* The counters around the job, and the CPU samples of the threads that ran in the gap. */
static int read_annotations(struct hfk_explanation *explanation, const struct hfk_reread *file)
{
	const struct hfk_job_lookup *lookup = &explanation->lookup;
	const char *interval =
		hfk_capture_fact(&lookup->analysis.capture, HFK_FACT_COUNTER_INTERVAL);
	u64 interval_ns = interval ? strtoull(interval, NULL, 10) : 0;
	u64 until = max_u64(lookup->analysis.capture.end, lookup->gap.end);
	struct hfk_capture capture = { 0 };
	struct hfk_input input;
	struct hfk_event event;
	int result;

	if (!hfk_capture_fact(&lookup->analysis.capture, HFK_FACT_COUNTERS) &&
	    !(lookup->gap.task && hfk_capture_fact(&lookup->analysis.capture, HFK_FACT_SAMPLE_HZ)))
		return 0;
	result = hfk_rewind(file) ?: hfk_input_open(&input, file->fd, file->name, &capture);
	if (!result) {
		while (!result && (result = hfk_input_next(&input, &event)) > 0 &&
		       sub_sat(event.time, until) / 2 <= interval_ns)
			result = add_event(explanation, &event);
		hfk_input_close(&input);
	}
	hfk_capture_release(&capture);
	return result < 0 ? -1 : 0;
}

static int explain(struct hfk_explanation *explanation, int fd, const char *name,
		   const struct hfk_job_choice *choice)
{
	struct hfk_reread file = { fd, lseek(fd, 0, SEEK_CUR), name };

	if (hfk_job_lookup_run(&explanation->lookup, &file, choice) ||
	    hfk_thread_states_sweep(&explanation->lookup, &file, &explanation->phases,
				    &explanation->profile) ||
	    read_annotations(explanation, &file))
		return -1;
	return place_paging(explanation);
}

struct hfk_explanation *hfk_explain(int fd, const char *name, const struct hfk_job_choice *choice)
{
	struct hfk_explanation *explanation = hfk_zalloc(sizeof(*explanation));

	if (explanation && !explain(explanation, fd, name, choice))
		return explanation;
	hfk_explanation_free(explanation);
	return NULL;
}

void hfk_explanation_free(struct hfk_explanation *explanation)
{
	if (!explanation)
		return;
	hfk_counter_sums_release(&explanation->counters);
	hfk_profile_release(&explanation->profile);
	hfk_profile_release(&explanation->gap_profile);
	hfk_phases_release(&explanation->phases);
	hfk_job_lookup_release(&explanation->lookup);
	free(explanation);
}
