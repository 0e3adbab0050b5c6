// SPDX-License-Identifier: LGPL-2.1
/* Feeds an analysis the part of an input that its listener needs. */
#include "file/profiler/join.h"
#include "model/calls.h"
#include "model/selection.h"
#include "verdict/gains.h"
#include "blame/analysis.h"

#define EVENTS_BETWEEN_CHECKS 4096

struct extent {
	struct hfk_analysis *analysis;
	u64 needed_events; /* those up to the last time that is needed */
	u64 early_ends; /* before the selected time, of jobs whose beginning was skipped */
};

static u64 needed_until(const struct hfk_analysis *analysis)
{
	const struct hfk_listener *listener = &analysis->listener;

	if (listener->needed_until)
		return listener->needed_until(listener->owner);
	return listener->selection ? hfk_selected_until(listener->selection, &analysis->capture) :
				     UINT64_MAX;
}

static bool has_job_by(const struct hfk_job_list *list, u64 time)
{
	const struct hfk_job *job;

	TAILQ_FOREACH(job, list, link)
		if (job->submit && job->submit <= time && !job->own)
			return true;
	return false;
}

static u64 ends_without_beginning(const struct hfk_model *model)
{
	return model->unknown_signals + model->calls.unknown_returns;
}

/* A job is submitted after the paging that it is charged, so the margin follows the time too. */
static bool has_enough(struct extent *extent, u64 now)
{
	const struct hfk_analysis *analysis = extent->analysis;
	const struct hfk_capture *capture = &analysis->capture;
	const struct hfk_model *model = &analysis->model;
	u64 until = needed_until(analysis);

	if (capture->read_from &&
	    hfk_capture_at(capture, now) < analysis->listener.selection->from_ns)
		extent->early_ends = ends_without_beginning(model);
	if (now <= until)
		extent->needed_events = capture->events;
	return now > until && now - until > HFK_MARGIN_NS &&
	       capture->events - extent->needed_events > HFK_MARGIN_EVENTS &&
	       !has_job_by(&model->calls.open, until) && !has_job_by(&model->finished, until) &&
	       !has_job_by(&model->synthetic_jobs.open, until) && !has_job_by(&model->live, until);
}

/* 1 if it stops before the end. */
static int read_events(struct extent *extent, struct hfk_input *input)
{
	struct hfk_analysis *analysis = extent->analysis;
	struct hfk_event event;
	int result = hfk_input_next(input, &event);
	u64 count;

	/* The facts precede the first event. */
	hfk_analysis_begin(analysis);
	for (count = 1; result > 0; count++) {
		if (hfk_analysis_add(analysis, &event))
			return -1;
		if (unlikely(!(count % EVENTS_BETWEEN_CHECKS)) && has_enough(extent, event.time)) {
			analysis->capture.end = event.time;
			analysis->capture.was_left_early = true;
			break;
		}
		result = hfk_input_next(input, &event);
	}
	return result;
}

/* The jobs that are under way are not unfinished: the rest of the capture has their ends. */
static int end_early(struct hfk_analysis *analysis)
{
	u64 unfinished_ns = analysis->unfinished_paging_ns;
	u64 unreturned = analysis->model.calls.unreturned;
	int result = hfk_model_end(&analysis->model);
	size_t i;

	analysis->left_out_ns += analysis->unfinished_paging_ns - unfinished_ns;
	analysis->unfinished_paging_ns = unfinished_ns;
	analysis->model.calls.unreturned = unreturned;
	for (i = 0; !analysis->listener.selection && i < analysis->model.engine_count; i++)
		hfk_engine_forget_unfinished(analysis->model.engines[i]);
	return result;
}

static int read_extent(struct hfk_analysis *analysis, struct hfk_input *input)
{
	const struct hfk_read_options *selection = analysis->listener.selection;
	struct extent extent = { .analysis = analysis };
	int result;

	input->from_ns = selection ? selection->from_ns : 0;
	result = read_events(&extent, input);
	hfk_input_end(input);
	if (analysis->capture.read_from) {
		analysis->skipped_jobs =
			ends_without_beginning(&analysis->model) - extent.early_ends;
		analysis->model.unknown_signals = 0;
	}
	return result > 0 ? end_early(analysis) : hfk_model_end(&analysis->model) ?: result;
}

static int on_work(void *analysis, const struct hfk_device_work *work)
{
	return hfk_calls_add_work(&((struct hfk_analysis *)analysis)->model, work);
}

static int on_delay(void *owner, const struct hfk_device_delay *delay)
{
	const struct hfk_analysis *analysis = owner;
	struct hfk_gap reasons;

	if (!analysis->listener.on_delay)
		return 0;
	hfk_gap_trace_delay(&reasons, &analysis->model, delay);
	return analysis->listener.on_delay(analysis->listener.owner, delay, &reasons);
}

int hfk_analyse_input(struct hfk_analysis *analysis, struct hfk_input *input,
		      const struct hfk_listener *listener)
{
	int result;

	hfk_analysis_init(analysis, listener);
	input->with = listener->with;
	input->devices = (struct hfk_device_listener){ on_work, on_delay, analysis };
	if (hfk_input_begin_joined(input, &analysis->capture))
		return -1;
	result = read_extent(analysis, input);
	hfk_gains_sum_up(&analysis->replay);
	return result;
}

int hfk_analyse(struct hfk_analysis *analysis, int fd, const char *name,
		const struct hfk_listener *listener)
{
	struct hfk_input input;
	int result;

	hfk_analysis_init(analysis, listener);
	if (hfk_input_start(&input, fd, name))
		return -1;
	result = hfk_analyse_input(analysis, &input, listener);
	hfk_input_close(&input);
	return result;
}
