// SPDX-License-Identifier: LGPL-2.1
/* Analyses a capture to find one job, by its fence's numbers or by a time. */
#include <inttypes.h>
#include <unistd.h>

#include "base/text.h"
#include "views/explain/job_lookup.h"

/*
 * The report rounds its times down to this grain, so a multiple of it stands for all times up to
 * the next.
 */
#define REPORT_GRAIN_NS (10 * NS_PER_MS)

struct candidate {
	u64 context;
	u64 seqno;
	u64 submit;
	u64 distance; /* from the time that was asked for; 0 if the job was in progress then */
	u64 paging_ns;
	u64 total_ns;
};

/*
 * The search on one of the two clocks. Which clock the user meant shows only at the capture's end.
 */
struct reading {
	struct candidate best;
	u64 in_progress;
	struct hfk_gap gap;
};

struct time_search {
	const struct hfk_capture *capture;
	u64 time;
	struct reading from_start;
	struct reading monotonic;
};

struct name_search {
	struct hfk_job_lookup *lookup;
	u64 context;
	u64 seqno;
	u64 submit; /* or 0 for any */
	bool created;
	bool signalled;
};

int hfk_rewind(const struct hfk_reread *file)
{
	if (lseek(file->fd, file->start, SEEK_SET) >= 0)
		return 0;
	return hfk_fail("%s cannot be read twice, as an explanation needs; save it to a file",
			hfk_printable(file->name).s);
}

static u64 delay_of(const struct hfk_path *path)
{
	return path->paging_ns + path->inherited_ns;
}

static bool is_better(const struct candidate *a, const struct candidate *b)
{
	if (!b->submit)
		return true;
	if (a->distance != b->distance)
		return a->distance < b->distance;
	return a->paging_ns != b->paging_ns ? a->paging_ns > b->paging_ns :
					      a->total_ns > b->total_ns;
}

static void consider(struct reading *reading, const struct hfk_job *job,
		     const struct hfk_path *path, u64 from, u64 to)
{
	u64 begin = hfk_path_begin(job, path);
	struct candidate candidate = {
		.context = job->context,
		.seqno = job->seqno,
		.submit = job->submit,
		.distance = max_u64(sub_sat(begin, to), sub_sat(from, job->done)),
		.paging_ns = delay_of(path),
		.total_ns = job->done - begin,
	};

	reading->in_progress += !candidate.distance;
	if (is_better(&candidate, &reading->best))
		reading->best = candidate;
}

/* Of several threads' gaps, the shortest freeze: the longer ones are of threads that are idle. */
static void consider_gap_at(struct hfk_gap *best, const struct hfk_gap *gap, u64 from, u64 to)
{
	bool are_freezes = min_u64(hfk_gap_ns(gap), hfk_gap_ns(best)) >= HFK_FREEZE_NS;
	bool is_same_thread = best->task && best->task->host_tid == gap->task->host_tid;

	if (gap->end <= from || gap->begin > to ||
	    (hfk_gap_ns(gap) > hfk_gap_ns(best)) == (are_freezes && !is_same_thread))
		return;
	hfk_gap_drop(best);
	*best = *gap;
	hfk_gap_hold(best);
}

static u64 last_time_from_start(const struct time_search *search)
{
	return search->capture->begin + search->time +
	       (search->time % REPORT_GRAIN_NS ? 0 : REPORT_GRAIN_NS - 1);
}

static int consider_gap(void *owner, const struct hfk_gap *gap)
{
	struct time_search *search = owner;

	consider_gap_at(&search->from_start.gap, gap, search->capture->begin + search->time,
			last_time_from_start(search));
	consider_gap_at(&search->monotonic.gap, gap, search->time, search->time);
	return 0;
}

static int consider_job(void *owner, const struct hfk_job *job, struct hfk_path *path)
{
	struct time_search *search = owner;

	if (!hfk_was_watched(job, path))
		return 0;
	consider(&search->from_start, job, path, search->capture->begin + search->time,
		 last_time_from_start(search));
	consider(&search->monotonic, job, path, search->time, search->time);
	return 0;
}

/* Without a job in progress or a gap, the nearest job may be the capture's last. */
static u64 last_time_needed(void *owner)
{
	const struct time_search *search = owner;
	bool is_monotonic =
		search->time >= search->capture->begin && search->time % REPORT_GRAIN_NS;
	const struct reading *reading = is_monotonic ? &search->monotonic : &search->from_start;

	if (!reading->in_progress && !reading->gap.task)
		return UINT64_MAX;
	return is_monotonic ? search->time : last_time_from_start(search);
}

static int analyse(struct hfk_job_lookup *lookup, const struct hfk_reread *file,
		   struct hfk_listener listener)
{
	listener.with = lookup->with;
	if (hfk_rewind(file))
		return -1;
	if (lookup->analysed)
		hfk_analysis_release(&lookup->analysis);
	lookup->analysed = true;
	return hfk_analyse(&lookup->analysis, file->fd, file->name, &listener);
}

static int choose_by_time(struct name_search *found, const struct hfk_reread *file,
			  const struct time_search *search)
{
	struct hfk_job_lookup *lookup = found->lookup;
	const struct hfk_capture *capture = search->capture;
	bool fits_from_start, fits_monotonic;
	const struct reading *reading;
	u64 time = search->time;

	fits_from_start = time <= capture->end - capture->begin;
	fits_monotonic = time >= capture->begin && time <= capture->end;
	if (!fits_from_start && !fits_monotonic)
		return hfk_fail(
			"%s s is outside %s; give a time up to %s s, or from %s to %s s on CLOCK_MONOTONIC",
			hfk_format_seconds(time, 3).s, hfk_printable(file->name).s,
			hfk_format_seconds(capture->end - capture->begin, 3).s,
			hfk_format_seconds(capture->begin + NS_PER_MS - 1, 3).s,
			hfk_format_seconds(capture->end, 3).s);
	/* Soon after a boot, both clocks can fit. A round time is then taken to be the report's. */
	lookup->time_was_monotonic = fits_monotonic && (!fits_from_start || time % REPORT_GRAIN_NS);
	lookup->time = lookup->time_was_monotonic ? time : capture->begin + time;
	reading = lookup->time_was_monotonic ? &search->monotonic : &search->from_start;
	if (!reading->best.submit)
		return hfk_fail(
			"%s holds no finished job of a watched process; 'hfkread report' says what it could not see",
			hfk_printable(file->name).s);
	lookup->by = reading->in_progress ? HFK_FOUND_IN_PROGRESS : HFK_FOUND_NEAREST;
	lookup->candidates = reading->in_progress;
	found->context = reading->best.context;
	found->seqno = reading->best.seqno;
	found->submit = reading->best.submit;
	lookup->gap = reading->gap;
	hfk_gap_hold(&lookup->gap);
	return 0;
}

/* A pass of its own, so that no detail need be kept for the jobs that lose. */
static int find_by_time(struct name_search *found, const struct hfk_reread *file, u64 time)
{
	struct time_search search = { .capture = &found->lookup->analysis.capture, .time = time };
	const struct hfk_listener listener = { .on_job = consider_job,
					       .on_gap = consider_gap,
					       .needed_until = last_time_needed,
					       .owner = &search };
	int result = analyse(found->lookup, file, listener) ?: choose_by_time(found, file, &search);

	hfk_gap_drop(&search.from_start.gap);
	hfk_gap_drop(&search.monotonic.gap);
	return result;
}

static bool is_wanted(void *owner, const struct hfk_job *job)
{
	const struct name_search *search = owner;

	return job->context == search->context && job->seqno == search->seqno &&
	       (!search->submit || job->submit == search->submit);
}

static int note_event(void *owner, const struct hfk_event *event)
{
	enum hfk_event_shape shape = hfk_event_types[event->type].shape;
	struct name_search *search = owner;

	search->lookup->shows_runs |= event->type == HFK_RECORD_RUN;
	if ((shape == HFK_SHAPE_FENCE_START || event->type == HFK_RECORD_FENCE_SIGNAL) &&
	    event->fence.context == search->context && event->fence.seqno == search->seqno) {
		search->created |= shape == HFK_SHAPE_FENCE_START;
		search->signalled |= shape != HFK_SHAPE_FENCE_START;
	}
	return 0;
}

static void release_job(struct hfk_job_lookup *lookup)
{
	hfk_put(lookup->job.task);
	hfk_put(lookup->job.range);
	hfk_path_release(&lookup->path);
}

/* A driver may give two fences the same numbers. Then the job with more paging stays. */
static int keep_job(void *owner, const struct hfk_job *job, struct hfk_path *path)
{
	struct hfk_job_lookup *lookup = ((struct name_search *)owner)->lookup;

	if (!is_wanted(owner, job))
		return 0;
	lookup->candidates += lookup->by == HFK_FOUND_BY_NAME;
	if (lookup->job.submit && delay_of(path) <= delay_of(&lookup->path))
		return 0;
	release_job(lookup);
	lookup->job = *job;
	hfk_get(job->task);
	hfk_get(job->range);
	lookup->begin = hfk_path_begin(job, path);
	lookup->path = *path;
	*path = (struct hfk_path){ 0 };
	return 0;
}

static u64 end_of_job(void *owner)
{
	return ((const struct name_search *)owner)->lookup->job.done ?: UINT64_MAX;
}

static const char *why_missing(const struct name_search *search)
{
	if (search->created && search->signalled)
		return "is a driver's own fence, and no job of a program; 'hfkread fences' shows it";
	if (search->created)
		return "did not finish in the capture, so it has no path; record for longer";
	if (search->signalled)
		return "was submitted before the capture, or in a gap; start recording earlier";
	return "is not in the capture; 'hfkread report' lists the stalls, and 'hfkread fences' every fence";
}

int hfk_job_lookup_run(struct hfk_job_lookup *lookup, const struct hfk_reread *file,
		       const struct hfk_job_choice *choice)
{
	struct name_search search = {
		.lookup = lookup,
		.context = choice->context,
		.seqno = choice->seqno,
	};
	const struct hfk_listener listener = {
		.on_event = note_event,
		.on_job = keep_job,
		.wants_detail = is_wanted,
		.needed_until = end_of_job,
		.owner = &search,
	};

	lookup->with = choice->size >= sizeof(*choice) ? choice->with : NULL;
	if ((choice->by_time && find_by_time(&search, file, choice->time_ns)) ||
	    analyse(lookup, file, listener))
		return -1;
	if (lookup->job.submit)
		return 0;
	return hfk_fail("%s: %" PRIu64 ":%" PRIu64 " %s", hfk_printable(file->name).s,
			search.context, search.seqno, why_missing(&search));
}

void hfk_job_lookup_release(struct hfk_job_lookup *lookup)
{
	release_job(lookup);
	hfk_gap_drop(&lookup->gap);
	if (lookup->analysed)
		hfk_analysis_release(&lookup->analysis);
}
