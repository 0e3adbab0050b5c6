// SPDX-License-Identifier: LGPL-2.1
/* Words a blind spot for each thing that the capture or the analysis missed. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "views/report/blind_spots.h"

/* Every attach has this, so it is said once and briefly. */
#define BEGAN_LATE "Work that was under way as recording began is missing."

bool hfk_has_blind_spot(const struct hfk_blind_spots *spots, const char *sentence)
{
	size_t i;

	for (i = 0; i < spots->count; i++)
		if (!strcmp(spots->sentences[i], sentence))
			return true;
	return false;
}

void hfk_add_blind_spot(struct hfk_blind_spots *spots, const char *format, ...)
{
	va_list arguments;

	if (spots->count == ARRAY_SIZE(spots->sentences))
		return;
	va_start(arguments, format);
	vsnprintf(spots->sentences[spots->count], sizeof(spots->sentences[0]), format, arguments);
	va_end(arguments);
	if (!hfk_has_blind_spot(spots, spots->sentences[spots->count]))
		spots->count++;
}

static const char *remedy_for_loss(const struct hfk_capture *capture)
{
	if (capture->damaged_chunks)
		return "";
	return hfk_capture_fact(capture, "libhfk") || !capture->is_from_ftrace ?
		       " Record with a larger --ring-size." :
		       " Record with larger buffers: trace-cmd's -b, or buffer_size_kb.";
}

static void check_capture(struct hfk_blind_spots *spots, const struct hfk_capture *capture)
{
	const size_t prefix = strlen(HFK_FACT_ABSENT);
	u64 lost = capture->lost - capture->missed;
	size_t i;

	if (capture->truncated)
		hfk_add_blind_spot(spots, "The capture is cut off: what came later is missing.");
	if (capture->damaged_chunks)
		hfk_add_blind_spot(spots, "%s damaged part%s of the file could not be read.",
				   hfk_format_count(capture->damaged_chunks).s,
				   hfk_plural(capture->damaged_chunks));
	if (capture->repeated_chunks)
		hfk_add_blind_spot(
			spots,
			"%s part%s of the file came again or out of order, and did not count.",
			hfk_format_count(capture->repeated_chunks).s,
			hfk_plural(capture->repeated_chunks));
	if (lost)
		hfk_add_blind_spot(spots, "Lost events may hide jobs and paging.%s",
				   remedy_for_loss(capture));
	if (capture->missed)
		hfk_add_blind_spot(
			spots,
			"%s fault%s or call%s went untimed: too many were under way at once.",
			hfk_format_count(capture->missed).s, hfk_plural(capture->missed),
			hfk_plural(capture->missed));
	if (hfk_capture_has_source(capture, "paging") &&
	    !hfk_capture_has_source(capture, "reads") &&
	    !hfk_capture_fact(capture, HFK_FACT_ABSENT "reads"))
		hfk_add_blind_spot(
			spots,
			"This capture cannot show paging in read calls, drivers' own buffers, munmap or fork, or tell a page that came back from the GPU. The current hfkmod does.");
	for (i = 0; i < capture->fact_count; i++)
		if (!strncmp(capture->facts[i].key, HFK_FACT_UNSEEN, strlen(HFK_FACT_UNSEEN)))
			hfk_add_blind_spot(spots, "%s", capture->facts[i].value);
	for (i = 0; i < capture->fact_count; i++)
		if (!strncmp(capture->facts[i].key, HFK_FACT_ABSENT, prefix))
			hfk_add_blind_spot(spots, "The source '%s' was not recorded: %s.",
					   capture->facts[i].key + prefix, capture->facts[i].value);
}

static void check_extent(struct hfk_blind_spots *spots, const struct hfk_analysis *analysis)
{
	const struct hfk_capture *capture = &analysis->capture;

	if (capture->read_from || capture->was_left_early)
		hfk_add_blind_spot(
			spots,
			"Only the part from %s to %s s was read. The counts of events, and what is lost or not charged, are of that part.%s",
			hfk_format_seconds(
				hfk_capture_at(capture, capture->read_from ?: capture->begin), 2)
				.s,
			hfk_format_seconds(hfk_capture_at(capture, capture->end), 2).s,
			capture->read_from && analysis->model.synthetic_jobs.count ?
				" So are the calls' numbers: give explain a time, with --at." :
				"");
	if (analysis->skipped_jobs)
		hfk_add_blind_spot(
			spots,
			"%s job%s began before that part, and went unjudged. Give an earlier --from.",
			hfk_format_count(analysis->skipped_jobs).s,
			hfk_plural(analysis->skipped_jobs));
}

static void check_driver(struct hfk_blind_spots *spots, const struct hfk_engine *engine)
{
	const struct hfk_timeline *timeline = engine->hardware ?: engine->timeline;
	const struct hfk_fence_rules *rules =
		hfk_fence_rules_find(timeline->driver, timeline->name);

	if (rules->blind_spot)
		hfk_add_blind_spot(spots, "%s", rules->blind_spot);
	else if (!rules->name)
		hfk_add_blind_spot(
			spots,
			"hfk has no rules for the driver %s. Its own work may count as jobs, and its moves of buffers may not show.",
			timeline->driver);
}

static void check_engines(struct hfk_blind_spots *spots, const struct hfk_model *model)
{
	u64 unfinished = 0, inexact = 0;
	size_t i;

	for (i = 0; i < model->engine_count; i++) {
		const struct hfk_engine *engine = model->engines[i];

		if (engine->call)
			continue;
		if (engine->has_programs_fences)
			check_driver(spots, engine);
		unfinished += engine->unfinished - engine->unfinished_own;
		inexact += engine->inexact - engine->untimed;
	}
	if (unfinished)
		hfk_add_blind_spot(spots,
				   "%s job%s did not finish in the capture, and went unjudged.",
				   hfk_format_count(unfinished).s, hfk_plural(unfinished));
	if (model->uncovered_jobs)
		hfk_add_blind_spot(
			spots,
			"Only the last %s is known to be covered by every CPU's buffer. %s earlier job%s no end in the capture, and went unjudged.",
			hfk_format_duration(sub_sat(model->capture->end, model->covered_since)).s,
			hfk_format_count(model->uncovered_jobs).s,
			model->uncovered_jobs == 1 ? " has" : "s have");
	if (inexact)
		hfk_add_blind_spot(spots, "%s job%s signalled lazily, and may have ended earlier.",
				   hfk_format_count(inexact).s, hfk_plural(inexact));
	if (model->unknown_signals && model->began_late && !model->trusted_since)
		hfk_add_blind_spot(spots, BEGAN_LATE);
	else if (model->unknown_signals)
		hfk_add_blind_spot(
			spots,
			"%s fence%s signalled whose creation is not in the capture. That work is left out.",
			hfk_format_count(model->unknown_signals).s,
			hfk_plural(model->unknown_signals));
	if (model->scheduler.is_used && !model->scheduler.has_events)
		hfk_add_blind_spot(
			spots,
			"The GPU scheduler's events were not recorded, so queueing and dependencies are not seen.");
	if (model->scheduler.unpaired_jobs)
		hfk_add_blind_spot(
			spots,
			"The GPU scheduler's events are missing for %s job%s, which went unjudged.",
			hfk_format_count(model->scheduler.unpaired_jobs).s,
			hfk_plural(model->scheduler.unpaired_jobs));
	if (model->dropped_jobs)
		hfk_add_blind_spot(
			spots,
			"%s job%s went unjudged, past the limit of %s in flight or %s rings.",
			hfk_format_count(model->dropped_jobs).s, hfk_plural(model->dropped_jobs),
			hfk_format_count(HFK_MAX_LIVE_JOBS).s, hfk_format_count(HFK_MAX_ENGINES).s);
}

static void add_library_gap(struct hfk_blind_spots *spots, const struct hfk_library_gap *gap)
{
	static const struct {
		u32 flag;
		const char *words;
	} gaps[] = {
		{ HFK_LIBRARY_NOT_HELD,
		  "was probed late, since the recorder or another process that maps it was held up: early calls may be missing" },
		{ HFK_LIBRARY_CHANGED,
		  "was replaced in place during the recording, so its calls were not traced" },
		{ HFK_LIBRARY_PAST_LIMIT,
		  "came past the limit of libraries or of probes, so its calls are missing" },
		{ HFK_LIBRARY_DEBUGGED,
		  "was not traced, since breakpoints would upset the debugger or valgrind. libhfk-preload.so does not" },
		{ HFK_LIBRARY_TOO_BUSY,
		  "was called so often that its breakpoints were taken out, and later calls are missing. libhfk-preload.so has no such limit" },
		{ HFK_LIBRARY_NO_PRELOAD,
		  "was not traced: the process lacks libhfk-preload.so, or has a seccomp filter of its own, and the recording placed no breakpoints" },
		{ HFK_LIBRARY_STRIPPED,
		  "lacks the symbols to be traced: it is stripped, or has been replaced. Those calls are missing" },
		{ HFK_LIBRARY_UNREADABLE,
		  "cannot be read as a 64-bit library of this machine, so its calls were not traced" },
		{ HFK_LIBRARY_FORBIDDEN, "was not traced: placing probes takes CAP_SYS_ADMIN" },
		{ HFK_LIBRARY_PARTLY_PROBED,
		  "has functions that could not be probed, whose calls are missing" },
		{ HFK_LIBRARY_REWRITTEN,
		  "was not traced: NVIDIA's GL driver may rewrite its code, which probes would corrupt" },
		{ HFK_LIBRARY_SILENT,
		  "was traced, but no call came. Either it did no such work, or it goes through other entry points, or it polls" },
		{ HFK_LIBRARY_SPINS,
		  "is for collectives, which spin and are not traced: a wait for another rank's paging does not show" },
	};
	char others[64] = "";
	size_t i;

	if (gap->flag == HFK_LIBRARY_IN_USE)
		hfk_add_blind_spot(spots, BEGAN_LATE);
	if (gap->processes > 1)
		snprintf(others, sizeof(others), " and %s more",
			 hfk_format_count(gap->processes - 1).s);
	for (i = 0; i < ARRAY_SIZE(gaps); i++)
		if (gaps[i].flag == gap->flag)
			hfk_add_blind_spot(spots, "%.63s, in %s %u%s, %s.",
					   gap->library ? hfk_without_runtime(gap->library->text) :
							  "A library",
					   gap->process->process_comm, gap->process->pid, others,
					   gaps[i].words);
}

static bool was_called(const struct hfk_model *model, const char *symbol)
{
	size_t i;

	for (i = 0; i < model->engine_count; i++)
		if (model->engines[i]->call &&
		    !strcmp(hfk_engine_symbol(model->engines[i]), symbol))
			return true;
	return false;
}

static void check_requested_calls(struct hfk_blind_spots *spots,
				  const struct hfk_analysis *analysis)
{
	size_t i;

	for (i = 0; i < analysis->capture.fact_count; i++) {
		const struct hfk_fact *fact = &analysis->capture.facts[i];
		const char *colon = strrchr(fact->value, ':');

		if (!strncmp(fact->key, HFK_FACT_CALL, strlen(HFK_FACT_CALL)) && colon &&
		    !was_called(&analysis->model, colon + 1))
			hfk_add_blind_spot(
				spots,
				"No watched process was seen to call %.100s, outside other traced calls.",
				fact->value);
	}
}

static void check_calls(struct hfk_blind_spots *spots, const struct hfk_analysis *analysis)
{
	const struct hfk_calls *calls = &analysis->model.calls;
	size_t i;

	for (i = 0; i < calls->gap_count; i++)
		add_library_gap(spots, &calls->gaps[i]);
	check_requested_calls(spots, analysis);
	if (!analysis->watched_calls &&
	    (analysis->capture.is_sampled || hfk_capture_fact(&analysis->capture, HFK_FACT_CALLS)))
		hfk_add_blind_spot(
			spots,
			"No call came through libhfk-preload.so. It reaches no static or setuid program, and none whose environment was cleared.");
	if (calls->untimed)
		hfk_add_blind_spot(
			spots,
			"%s call%s went untimed: the thread had no hardware breakpoint to spare, as under a debugger.",
			hfk_format_count(calls->untimed).s, hfk_plural(calls->untimed));
	if (calls->unreturned)
		hfk_add_blind_spot(
			spots,
			"%s call%s went unjudged, with no return in the capture: still under way, or left by an exception, a longjmp or an exit.",
			hfk_format_count(calls->unreturned).s, hfk_plural(calls->unreturned));
	if (calls->doubtful)
		hfk_add_blind_spot(
			spots,
			"%s call%s returned on another stack, as Go's and coroutines' may, so the end is in doubt.",
			hfk_format_count(calls->doubtful).s, hfk_plural(calls->doubtful));
}

void hfk_find_blind_spots(struct hfk_blind_spots *spots, const struct hfk_analysis *analysis)
{
	size_t i;

	if (!analysis->watched_jobs &&
	    !(analysis->capture.profiled && analysis->capture.profiled->is_alone))
		hfk_add_blind_spot(
			spots,
			"No GPU job of a watched process was seen. Work that makes neither a fence nor a traced call is invisible, as is work that a daemon does for the program.");
	if (analysis->client &&
	    strcmp(hfk_capture_fact(&analysis->capture, HFK_FACT_WATCH) ?: "", "all") != 0)
		hfk_add_blind_spot(
			spots,
			"%s is only a client: the work that it starts is not its child, and was not watched. Record that work with --cgroup, on the machine where it runs.",
			analysis->client);
	check_capture(spots, &analysis->capture);
	check_extent(spots, analysis);
	check_calls(spots, analysis);
	if (analysis->before_exec_ns >= NS_PER_MS)
		hfk_add_blind_spot(
			spots,
			"A path led back to an exec. The %s of paging before it, in the earlier program, is left out.",
			hfk_format_duration(analysis->before_exec_ns).s);
	if (analysis->ambiguous_jobs)
		hfk_add_blind_spot(
			spots,
			"For %s job%s, a device's faults may have been those of the process's job on another ring or stream.",
			hfk_format_count(analysis->ambiguous_jobs).s,
			hfk_plural(analysis->ambiguous_jobs));
	if (analysis->cut_jobs)
		hfk_add_blind_spot(
			spots,
			"For %s job%s, part of the path is missing, so there may have been more paging.",
			hfk_format_count(analysis->cut_jobs).s, hfk_plural(analysis->cut_jobs));
	if (analysis->unwatched_jobs)
		hfk_add_blind_spot(
			spots,
			"%s job%s came from processes whose paging was not watched; --all watches every process.",
			hfk_format_count(analysis->unwatched_jobs).s,
			hfk_plural(analysis->unwatched_jobs));
	if (analysis->model.worker_paging_ns >= NS_PER_MS)
		hfk_add_blind_spot(
			spots,
			"Kernel workers or other processes spent %s paging in watched memory. That was for no device, and is not traced to jobs.",
			hfk_format_duration(analysis->model.worker_paging_ns).s);
	if (analysis->model.handler_calls.ownerless_ns >= NS_PER_MS)
		hfk_add_blind_spot(
			spots,
			"%s spent %s serving a device's faults, for a process that was not watched or could not be told. No job is charged for it.",
			analysis->model.handler_calls.ownerless_driver ?: "More than one driver",
			hfk_format_duration(analysis->model.handler_calls.ownerless_ns).s);
	if (analysis->lost_samples)
		hfk_add_blind_spot(
			spots,
			"%s CPU sample%s of any process went missing, which changes no blame. Sample at a lower rate.",
			hfk_format_count(analysis->lost_samples).s,
			hfk_plural(analysis->lost_samples));
	if (analysis->model.ranges.cut)
		hfk_add_blind_spot(
			spots,
			"The end of a range may have been lost or unreadable, so some jobs may lack their range's name.");
	check_engines(spots, &analysis->model);
	for (i = 0; i < analysis->model.drivers.gap_count; i++)
		hfk_add_blind_spot(spots, "%s", analysis->model.drivers.gaps[i]);
	if (analysis->unfinished_paging_ns >= NS_PER_MS)
		hfk_add_blind_spot(
			spots,
			"%s of paging lay on the paths of unfinished jobs. Record for longer to have it charged.",
			hfk_format_duration(analysis->unfinished_paging_ns).s);
}
