// SPDX-License-Identifier: LGPL-2.1
#include <inttypes.h>
#include <stdio.h>

#include "views/report/calls.h"

/* A smaller or quicker copy is slow for its wait behind earlier work, if at all. */
#define LEAST_STAGED_BYTES (UINT64_C(1) << 20)
#define LEAST_STAGED_NS NS_PER_MS
#define MOST_PAGING_PERCENT 5

struct hfk_call_paging hfk_call_paging(const struct hfk_path *path)
{
	struct hfk_call_paging sums = { 0 };
	size_t i;

	for (i = 0; i < path->count; i++) {
		const struct hfk_charge *charge = &path->charges[i];

		if (!hfk_is_inside_call(charge))
			continue;
		sums.inside_ns += charge->paging.ns;
		sums.faults_inside += charge->paging.faults;
	}
	sums.before_ns = path->paging_ns - sums.inside_ns;
	return sums;
}

struct hfk_long_text hfk_call_text(const struct hfk_engine *engine, const struct hfk_call *call,
				   u64 ns, const struct hfk_path *path)
{
	struct hfk_call_paging paging = hfk_call_paging(path);
	struct hfk_long_text text = { "" };

	hfk_append(&text, "%s", hfk_engine_symbol(engine));
	if (call->bytes != HFK_UNKNOWN)
		hfk_append(&text, " of %s", hfk_format_size(call->bytes).s);
	hfk_append(&text, " took %s; paging: %s inside, %s before", hfk_format_duration(ns).s,
		   paging.inside_ns ? hfk_format_duration(paging.inside_ns).s : "none",
		   paging.before_ns ? hfk_format_duration(paging.before_ns).s : "none");
	return text;
}

bool hfk_is_staged_copy(const struct hfk_job *job, const struct hfk_path *path)
{
	const struct hfk_call *call = &job->call;
	u64 ns = job->done - job->submit;

	return (call->kind == HFK_CALL_COPY || call->kind == HFK_CALL_ASYNC_COPY) &&
	       call->memory == HFK_MEMORY_PAGEABLE && call->bytes != HFK_UNKNOWN &&
	       call->bytes >= LEAST_STAGED_BYTES && ns >= LEAST_STAGED_NS && !path->cut_inside &&
	       hfk_call_paging(path).inside_ns < mul_div(ns, MOST_PAGING_PERCENT, 100);
}

struct hfk_long_text hfk_copies_summary(const struct hfk_copies *copies)
{
	const struct hfk_stall *slowest = &copies->slowest;
	struct hfk_long_text text = { "" };

	hfk_append(&text, "%s %u spent %s in ", slowest->task->process_comm, slowest->task->pid,
		   hfk_format_duration(copies->ns).s);
	if (copies->calls > 1)
		hfk_append(&text, "%s calls of ", hfk_format_count(copies->calls).s);
	hfk_append(&text, "%s (%s%" PRIu64 ":%" PRIu64 "), on %s of pageable memory: ",
		   hfk_engine_symbol(slowest->engine), copies->calls > 1 ? "the slowest is " : "",
		   slowest->context, slowest->seqno, hfk_format_size(copies->bytes).s);
	if (copies->faults_inside)
		hfk_append(&text, "only %s of paging inside",
			   hfk_format_duration(copies->inside_ns).s);
	else
		hfk_append(&text, "no faults inside");
	hfk_append(&text, "; pinned memory avoids the staging copy.");
	return text;
}

struct hfk_long_text hfk_copies_advice(const struct hfk_copies *copies)
{
	bool is_hip = hfk_is_of_runtime(copies->slowest.engine->call->text, HFK_RUNTIME_HIP);
	struct hfk_long_text text = { "" };

	hfk_append(
		&text,
		"Allocate the buffer at 0x%" PRIx64
		" with %s, or register it once with %s; in PyTorch, pin_memory(). That time includes any wait for earlier work.",
		copies->slowest.call.address, is_hip ? "hipHostMalloc" : "cudaHostAlloc",
		is_hip ? "hipHostRegister" : "cudaHostRegister");
	return text;
}

static void add_gap(struct hfk_blind_spots *spots, const struct hfk_library_gap *gap)
{
	static const struct {
		u32 flag;
		const char *words;
	} gaps[] = {
		{ HFK_LIBRARY_IN_USE,
		  "was in use before its probes were placed: calls that had begun by then are missing" },
		{ HFK_LIBRARY_NOT_HELD,
		  "was probed late, since the recorder was held up: early calls may be missing" },
		{ HFK_LIBRARY_CHANGED,
		  "was replaced in place during the recording, so its calls were not traced" },
		{ HFK_LIBRARY_PAST_LIMIT, "came past the limit of libraries, and was not traced" },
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
		  "had its probes, but none ever fired. Either it did no such work, or it goes through other entry points, or it polls" },
		{ HFK_LIBRARY_SPINS,
		  "does collectives, which spin and are not traced: a wait for another rank's paging does not show" },
	};
	char others[64] = "";
	size_t i;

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

void hfk_find_call_spots(struct hfk_blind_spots *spots, const struct hfk_analysis *analysis)
{
	const struct hfk_calls *calls = &analysis->model.calls;
	size_t i;

	for (i = 0; i < calls->gap_count; i++)
		add_gap(spots, &calls->gaps[i]);
	check_requested_calls(spots, analysis);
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
