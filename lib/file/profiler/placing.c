// SPDX-License-Identifier: LGPL-2.1
#include <stdlib.h>

#include "file/profiler/marks.h"
#include "file/profiler/matching.h"
#include "file/profiler/placing.h"

/* Kineto's base is the wall time, rounded down to this. Before it had one, its times were larger. */
#define KINETO_EPOCH_NS (7889238 * NS_PER_S)
/* What a profiler's own conversion to the wall clock is taken to be good to. */
#define CONVERSION_NS (100 * NS_PER_US)
#define MOST_LATENESS_NS (100 * NS_PER_US)

struct placing {
	struct hfk_profiler_files *files;
	struct hfk_capture_survey survey;
	struct hfk_alignment alignment;
	s64 wall_shift; /* from the capture's clock to the wall clock */
	u64 spread_ns;
};

#define for_each_run(run, files) \
	for ((run) = (files)->runs; (run) < (files)->runs + (files)->totals.run_count; (run)++)

static void show_span(struct hfk_profiled_run *run)
{
	run->shown->begin = hfk_run_place(run, min_u64(run->begin, run->end));
	run->shown->end = hfk_run_place(run, run->end);
	run->shown->offset = run->knots[0].offset;
}

static void set_offset(struct hfk_profiled_run *run, s64 offset)
{
	run->knots[0] = (struct hfk_knot){ 0, offset };
	run->knot_count = 1;
	show_span(run);
}

/* A cut-off trace may have lost its base, which the time of day then gives. */
static u64 base_of(const struct hfk_profiled_run *run, u64 wall_time)
{
	if (run->base != HFK_UNKNOWN || run->shown->profiler != HFK_PROFILER_KINETO)
		return run->base;
	return run->begin > 2 * KINETO_EPOCH_NS ? 0 : wall_time - wall_time % KINETO_EPOCH_NS;
}

static int begin_placing(struct hfk_profiler_files *files)
{
	const struct hfk_profiled_run *run;

	if (files->is_spent)
		return hfk_fail(
			"these profilers' files have served another capture; read them again");
	files->is_spent = true;
	for_each_run(run, files)
		if (run->end)
			return 0;
	return hfk_fail(
		"%s holds no readable call, kernel, copy or range; give rocprofv3's *_trace.csv, as it wrote them",
		files->totals.runs[0].name);
}

int hfk_place_alone(struct hfk_profiler_files *files)
{
	u64 first = HFK_UNKNOWN, base;
	struct hfk_profiled_run *run;

	if (begin_placing(files))
		return -1;
	files->is_alone = true;
	for_each_run(run, files) {
		base = base_of(run, first == HFK_UNKNOWN ? 0 : first);
		first = first == HFK_UNKNOWN ? base : first;
		set_offset(run, base == HFK_UNKNOWN ? 0 : (s64)(base - first));
	}
	files->is_placed = !hfk_invent_tasks(files) && !hfk_make_marks(files, 0, UINT64_MAX);
	return files->is_placed ? 0 : -1;
}

static int place_by_clocks(const struct placing *placing, struct hfk_profiled_run *run)
{
	const struct hfk_capture *capture = &placing->survey.capture;
	u64 base = base_of(run, capture->begin + placing->wall_shift);
	const char *suspended = hfk_capture_fact(capture, HFK_FACT_SUSPENDED);

	if (run->shown->profiler == HFK_PROFILER_ROCPROF) {
		set_offset(run, -(s64)min_u64(strtoull(suspended ?: "0", NULL, 10),
					      HFK_MAX_PROFILED_TIME));
		run->shown->uncertainty_ns = CONVERSION_NS;
		return 0;
	}
	if (base == HFK_UNKNOWN)
		return hfk_fail(
			"%s does not say when it began, so it cannot be placed; export it again, whole",
			run->shown->name);
	if (!capture->clock.count || hfk_capture_fact(capture, HFK_FACT_REPLAYED))
		return hfk_fail(
			"%s has no wall clock by which to place %s; record with 'hfkread record'",
			placing->survey.name, run->shown->name);
	set_offset(run, (s64)(base - placing->wall_shift));
	run->shown->uncertainty_ns = CONVERSION_NS + placing->spread_ns;
	return 0;
}

static struct hfk_text time_text(u64 time, bool is_wall)
{
	struct hfk_text text = hfk_format_seconds(time, 3);
	time_t seconds = (time_t)(time / NS_PER_S);
	char date[24];
	struct tm parts;

	if (is_wall && gmtime_r(&seconds, &parts) && strftime(date, sizeof(date), "%F %T", &parts))
		snprintf(text.s, sizeof(text.s), "%s.%03d", date,
			 (int)(time % NS_PER_S / NS_PER_MS));
	return text;
}

static struct hfk_long_text spans_text(const struct placing *placing,
				       const struct hfk_profiled_run *run)
{
	bool is_wall = run->shown->profiler != HFK_PROFILER_ROCPROF;
	const struct hfk_capture *capture = &placing->survey.capture;
	u64 shift = is_wall ? placing->wall_shift : -run->knots[0].offset;
	u64 own_shift = shift + run->knots[0].offset;
	struct hfk_long_text text = { "" };

	hfk_append(&text, "the file spans %s to %s, and the capture %s to %s, %s",
		   time_text(run->begin + own_shift, is_wall).s,
		   time_text(run->end + own_shift, is_wall).s,
		   time_text(capture->begin + shift, is_wall).s,
		   time_text(capture->end + shift, is_wall).s,
		   is_wall ? "in UTC" : "in seconds after the boot");
	return text;
}

static bool overlaps(const struct hfk_profiler_run *run, const struct hfk_capture *capture)
{
	return run->begin <= capture->end && run->end >= capture->begin;
}

/* Sets the error, for a run that cannot be joined. */
static void refuse(const struct placing *placing, const struct hfk_profiled_run *run)
{
	const char *name = run->shown->name, *capture = placing->survey.name;

	if (!overlaps(run->shown, &placing->survey.capture))
		hfk_fail("%s and %s do not overlap in time: %s; record both in one run", name,
			 capture, spans_text(placing, run).s);
	else if (!run->pid && !run->pid_in_name)
		hfk_fail(
			"%s and %s share no process, for the file names none: %s; give rocprofv3's hip_api_trace.csv too",
			name, capture, spans_text(placing, run).s);
	else
		hfk_fail(
			"%s and %s share no process, for the capture watched none with the id %u: %s; record the profiled program, on the same host",
			name, capture, run->pid ?: run->pid_in_name, spans_text(placing, run).s);
}

static int refine(const struct placing *placing, struct hfk_profiled_run *run)
{
	struct hfk_profiler_files *files = placing->files;
	struct hfk_fit fit;

	if (hfk_alignment_fit(&placing->alignment, files, run, &fit))
		return -1;
	if (fit.knot_count) {
		memcpy(run->knots, fit.knots, sizeof(run->knots));
		run->knot_count = fit.knot_count;
		run->shown->matched_calls = fit.calls;
		run->shown->uncertainty_ns = fit.uncertainty_ns;
		show_span(run);
	}
	files->lateness_ns =
		max_u64(files->lateness_ns, min_u64(run->shown->uncertainty_ns, MOST_LATENESS_NS));
	if (run->shown->begin + NS_PER_MS < placing->survey.capture.begin ||
	    run->shown->end > placing->survey.capture.end + NS_PER_MS)
		hfk_add_notice(
			files,
			"The capture covers only a part of %.100s. The gaps and slow copies of the rest are left out.",
			run->shown->name);
	return 0;
}

/* The ranks of other hosts may be among the files, and are left out. */
static int conclude(const struct placing *placing)
{
	struct hfk_profiler_files *files = placing->files;
	const struct hfk_profiled_run *refused = NULL;
	struct hfk_profiled_run *run;
	bool has_match = false;

	for_each_run(run, files) {
		run->shown->is_joined = run->has_match;
		has_match |= run->has_match;
		if (run->has_match && refine(placing, run))
			return -1;
		if (run->has_match || !run->end)
			continue;
		refused = refused ?: run;
		hfk_add_notice(
			files, "%.100s is left out, since it %s the capture.", run->shown->name,
			overlaps(run->shown, &placing->survey.capture) ? "shares no process with" :
									 "does not overlap");
	}
	if (has_match)
		return hfk_make_marks(files, placing->survey.capture.begin,
				      placing->survey.capture.end);
	if (refused)
		refuse(placing, refused);
	return -1;
}

static int place(struct placing *placing)
{
	const struct hfk_capture *capture = &placing->survey.capture;
	struct hfk_profiler_files *files = placing->files;
	struct hfk_profiled_run *run;

	if (begin_placing(files) || hfk_survey_threads(&placing->survey, files))
		return -1;
	placing->wall_shift = hfk_clock_pairs_shift(&capture->clock, &placing->spread_ns);
	for_each_run(run, files) {
		if (place_by_clocks(placing, run))
			return -1;
		run->shown->is_joined = run->end && overlaps(run->shown, capture);
	}
	if (placing->survey.has_calls &&
	    (hfk_alignment_sample(&placing->alignment, files, capture->begin, capture->end) ||
	     hfk_survey_calls(&placing->survey, &placing->alignment)))
		return -1;
	return hfk_match_tasks(files, &placing->survey, &placing->alignment) ?: conclude(placing);
}

int hfk_place_beside(struct hfk_profiler_files *files, int fd, off_t start, const char *name)
{
	struct placing placing = { files, .survey = { .fd = fd, .start = start, .name = name } };

	files->is_placed = !place(&placing);
	hfk_alignment_release(&placing.alignment);
	hfk_capture_survey_release(&placing.survey);
	return files->is_placed ? 0 : -1;
}
