// SPDX-License-Identifier: LGPL-2.1
/* One job on one screen: the verdict, its path in order, and what qualifies it. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "views/explain/explanation.h"
#include "views/report/calls.h"
#include "views/report/summary.h"
#include "output/counters.h"
#include "output/outputs.h"
#include "output/print.h"
#include "output/profile.h"
#include "output/stacks.h"
#include "output/text/gap.h"

#define SCREEN_LINES 23
#define MOST_THREADS 6
#define MOST_STACKS 2
#define MOST_FRAMES 12
#define TIME_WIDTH 9
#define STEP_COLUMN 20
#define WORD_WIDTH (HFK_COLUMNS - STEP_COLUMN)

/* What gets a row of its own. */
struct detail {
	size_t buffers; /* in each phase */
	unsigned int least_percent;
};

static const struct detail details[] = {
	{ 6, 0 }, { 4, 1 }, { 2, 2 }, { 1, 4 }, { 1, 10 }, { 1, 25 }, { 0, 100 },
};

#define FINE_DETAILS 4

struct table {
	FILE *out;
	const struct hfk_explanation *explanation;
	const struct hfk_job_choice *choice;
	const struct hfk_job *job;
	u64 total_ns;
	struct detail detail;
};

static struct hfk_text job_name(u64 context, u64 seqno)
{
	struct hfk_text text;

	snprintf(text.s, sizeof(text.s), "%" PRIu64 ":%" PRIu64, context, seqno);
	return text;
}

/* From the start of the capture, and finely enough for the length of the job. */
static struct hfk_text time_text(const struct table *table, u64 time)
{
	return hfk_format_seconds(sub_sat(time, table->explanation->lookup.analysis.capture.begin),
				  table->total_ns >= 20 * NS_PER_MS ? 3 : 6);
}

static __printf(3, 4) void print_heading(const struct table *table, u64 time, const char *format,
					 ...)
{
	int width = (int)strlen(time_text(table, table->job->done).s);
	va_list arguments;
	char text[512];

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	hfk_print_wrapped(table->out, 0, width + 4, "%*s s  %s", width, time_text(table, time).s,
			  text);
}

static void print_step(const struct table *table, u64 ns, bool is_paging, const char *what)
{
	u64 percent = (mul_div(ns, 200, table->total_ns) + 1) / 2;

	hfk_print_styled(table->out, is_paging ? HFK_STYLE_BAD : HFK_STYLE_PLAIN,
			 STEP_COLUMN - TIME_WIDTH - 7, STEP_COLUMN, "%*s %s%*" PRIu64 "%%  %s",
			 TIME_WIDTH, hfk_format_duration(ns).s, percent ? "" : " <",
			 percent ? 3 : 1, max_u64(percent, 1), what);
}

/* A word that is too long for a line keeps its end, which in a path says the most. */
static struct hfk_long_text shortened(const char *words)
{
	struct hfk_long_text text = { "" };

	while (*words) {
		const char *end = strchrnul(words + 1, ' ');

		if (end - words > WORD_WIDTH) {
			hfk_append(&text, "%s...", *words == ' ' ? " " : "");
			for (words = end - WORD_WIDTH + 3; (*words & 0xc0) == 0x80; words++)
				continue;
		}
		hfk_append(&text, "%.*s", (int)(end - words), words);
		words = end;
	}
	return text;
}

/* "swap-in in the submit, 512 faults in [anon] 0x7f3a12000000, 2 MiB" */
static struct hfk_long_text paging_text(const struct hfk_charge *charge, const struct hfk_task *on)
{
	const struct hfk_paging *paging = &charge->paging;
	struct hfk_long_text detail = hfk_cause_detail(paging), text = { "" };
	bool for_device = paging->via == HFK_VIA_DEVICE;
	bool is_pause = for_device && paging->cause == HFK_CAUSE_INVALIDATION;

	hfk_append(&text, "%s", hfk_cause_name(paging->cause));
	if (detail.s[0])
		hfk_append(&text, " (%s)", detail.s);
	if (charge->link == HFK_LINK_SUBMIT)
		hfk_append(&text, " in the submit");
	else if (for_device && !is_pause && paging->cause != HFK_CAUSE_BUFFER_MOVE)
		hfk_append(&text, " for the device");
	if (!for_device && !hfk_same_thread(charge->task, on))
		hfk_append(&text, " on %s", hfk_thread_text(charge->task).s);
	if (paging->faults)
		hfk_append(&text, ", %s fault%s", hfk_format_count(paging->faults).s,
			   hfk_plural(paging->faults));
	else if (paging->calls > 1)
		hfk_append(&text, ", %s %s", hfk_format_count(paging->calls).s,
			   is_pause ? "pauses" : "calls");
	if (!hfk_is_placeless(paging->mapping))
		hfk_append(&text, "%s in %s", paging->faults || paging->calls > 1 ? "" : ",",
			   hfk_buffer_text(paging).s);
	return shortened(hfk_printable(text.s).s);
}

static void print_state(const struct table *table, enum hfk_state state, u64 ns)
{
	char dependency[96];
	const char *const words[HFK_STATES] = {
		[HFK_STATE_PAGING] = "paging in smaller steps, which --json lists",
		[HFK_STATE_STARTUP] = "paging for start-up, not charged",
		[HFK_STATE_OTHER_JOB] = "paging that is charged to another job",
		[HFK_STATE_RUNNING] = "running",
		[HFK_STATE_AWAKE] = "running or runnable",
		[HFK_STATE_RUNNABLE] = "runnable, waiting for a CPU",
		[HFK_STATE_ASLEEP] = "asleep",
		[HFK_STATE_DEPENDENCY] = dependency,
		[HFK_STATE_QUEUED] = "queued",
		[HFK_STATE_BEHIND] = "behind an earlier job",
		[HFK_STATE_DEVICE] = table->job->synthetic ? "between its faults" : "on the device",
		[HFK_STATE_UNSIGNALLED] = "waiting for its signal",
	};

	snprintf(dependency, sizeof(dependency), "queued, waiting for job %s",
		 job_name(table->job->dependency_context, table->job->dependency_seqno).s);
	print_step(table, ns, state == HFK_STATE_PAGING, words[state]);
}

static bool is_small(const struct table *table, u64 ns)
{
	return ns < mul_div(table->total_ns, table->detail.least_percent, 100);
}

/* Two or more small steps share a row. */
static void print_states(const struct table *table, const u64 ns[HFK_STATES])
{
	u64 small_ns = 0, small_count = 0;
	int state;

	for (state = 0; state < HFK_STATES; state++)
		small_count += ns[state] && is_small(table, ns[state]);
	for (state = 0; state < HFK_STATES; state++) {
		if (small_count > 1 && is_small(table, ns[state]))
			small_ns += ns[state];
		else if (ns[state])
			print_state(table, state, ns[state]);
	}
	if (small_ns)
		print_step(table, small_ns, false,
			   ns[HFK_STATE_PAGING] && is_small(table, ns[HFK_STATE_PAGING]) ?
				   "smaller steps, some of them paging" :
				   "smaller steps");
}

static void print_place(const struct table *table, const struct hfk_phase *phase)
{
	const struct hfk_engine *engine = table->job->engine;
	const struct hfk_place *place = &phase->place;
	struct hfk_task_text who = { "Other threads" };
	const char *role = "which the submitter waited for";
	char turns[64] = "";

	if (phase->turns > 1)
		snprintf(turns, sizeof(turns), ", %s times", hfk_format_count(phase->turns).s);
	if (table->job->synthetic) {
		if (table->job->handler)
			print_heading(table, phase->begin, "On a device whose faults %s serves",
				      table->job->handler->driver);
		else
			print_heading(table, phase->begin, "On a device, with no job in flight");
		return;
	}
	if (place->kind == HFK_PLACE_QUEUE || place->kind == HFK_PLACE_ENGINE) {
		print_heading(table, phase->begin, "%s %s %s%s",
			      place->kind == HFK_PLACE_QUEUE ? "In the queue for" : "On",
			      hfk_engine_driver_name(engine), engine->timeline->name, turns);
		return;
	}
	if (place->task)
		who = hfk_thread_text(place->task);
	if (engine->call && hfk_same_thread(place->task, table->job->task))
		role = place->after_submit ? "inside the call" : "before the call";
	else if (engine->call)
		role = "which the caller waited for";
	else if (place->after_submit)
		role = "between submit and signal";
	else if (hfk_same_thread(place->task, table->job->task))
		role = "before the submit";
	print_heading(table, phase->begin, "%s, %s%s", who.s, role, turns);
}

static void print_phase(const struct table *table, const struct hfk_phase *phase)
{
	u64 rest_ns[HFK_STATES];
	size_t i;

	memcpy(rest_ns, phase->ns, sizeof(rest_ns));
	print_place(table, phase);
	for (i = 0; i < min_u64(phase->charge_count, table->detail.buffers); i++) {
		const struct hfk_charge *charge = &phase->charges[i];

		/* The job's main cause is named, even where little of its time was paging. */
		if (is_small(table, charge->paging.ns) &&
		    charge->paging.ns <= table->explanation->lookup.path.paging_ns / 2)
			break;
		print_step(table, charge->paging.ns, true,
			   paging_text(charge, phase->place.task).s);
		rest_ns[HFK_STATE_PAGING] -= charge->paging.ns;
	}
	print_states(table, rest_ns);
}

static void print_table(const struct table *table)
{
	const struct hfk_phases *phases = &table->explanation->phases;
	size_t i;

	for (i = 0; i < phases->count; i++)
		print_phase(table, &phases->items[i]);
	if (table->job->engine->call)
		print_heading(table, table->job->done, "Returned");
	else
		print_heading(table, table->job->done, "Done%s",
			      !table->job->inexact ? "" :
			      table->job->untimed  ? ", or later" :
						     ", or earlier");
}

static void print_lookup(const struct table *table)
{
	const struct hfk_job_lookup *lookup = &table->explanation->lookup;
	char when[128];

	snprintf(when, sizeof(when), "%s s %s", hfk_format_seconds(table->choice->time_ns, 3).s,
		 lookup->time_was_monotonic ? "on CLOCK_MONOTONIC" : "into the capture");
	if (lookup->by == HFK_FOUND_NEAREST)
		hfk_print_wrapped(table->out, 0, 0,
				  "No job was in progress at %s. This is the nearest.", when);
	else if (lookup->by == HFK_FOUND_IN_PROGRESS && lookup->candidates == 1)
		hfk_print_wrapped(table->out, 0, 0, "This job was in progress at %s.", when);
	else if (lookup->by == HFK_FOUND_IN_PROGRESS)
		hfk_print_wrapped(table->out, 0, 0,
				  "Of %s jobs in progress at %s, this had the most paging.",
				  hfk_format_count(lookup->candidates).s, when);
	else if (lookup->candidates > 1)
		hfk_print_wrapped(table->out, 0, 0,
				  "Of %s jobs with these numbers, this had the most paging.",
				  hfk_format_count(lookup->candidates).s);
}

static void print_verdict(const struct table *table)
{
	const struct hfk_job_lookup *lookup = &table->explanation->lookup;
	const struct hfk_job *job = table->job;
	char paging[128] = "with no host paging of its own";

	if (!hfk_was_watched(job, &lookup->path))
		strcpy(paging, "and its process's paging was not watched");
	else if (hfk_capture_fact(&lookup->analysis.capture, HFK_FACT_ABSENT "paging"))
		strcpy(paging, "and paging was not recorded");
	else if (lookup->path.paging_ns)
		snprintf(paging, sizeof(paging), "of which %s was host paging",
			 hfk_format_duration(lookup->path.paging_ns).s);
	hfk_print_styled(table->out, HFK_STYLE_HEADING, 0, 0, "Job %s of %s%s%s took %s%s, %s.",
			 job_name(job->context, job->seqno).s, hfk_thread_text(job->task).s,
			 hfk_range_text(job->range).s, job->range ? "," : "",
			 hfk_is_inexact(job, &lookup->path) ? "about " : "",
			 hfk_format_duration(table->total_ns).s, paging);
	if (job->engine->call)
		hfk_print_wrapped(table->out, 0, 0, "%s.",
				  hfk_call_text(job->engine, &job->call, job->done - job->submit,
						&lookup->path)
					  .s);
}

/* The largest charge under @below, of those that are inherited or those that are not. Or NULL. */
static const struct hfk_charge *largest(const struct hfk_path *path, bool inherited, u64 below)
{
	const struct hfk_charge *charge, *best = NULL;
	size_t i;

	for (i = 0; i < path->count; i++) {
		charge = &path->charges[i];
		if (hfk_is_inherited(charge) == inherited && charge->paging.ns < below &&
		    (!best || charge->paging.ns > best->paging.ns))
			best = charge;
	}
	return best;
}

static __printf(3, 4) void note(FILE *out, bool *any, const char *format, ...)
{
	va_list arguments;
	char text[512];

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	if (!*any)
		fputc('\n', out);
	*any = true;
	hfk_print_wrapped(out, 0, 2, "%s", text);
}

static bool has_state(const struct hfk_phases *phases, enum hfk_state state)
{
	size_t i;

	for (i = 0; i < phases->count; i++)
		if (phases->items[i].ns[state])
			return true;
	return false;
}

static void print_notes(const struct hfk_explanation *explanation, FILE *out)
{
	const struct hfk_job_lookup *lookup = &explanation->lookup;
	const struct hfk_charge *inherited = largest(&lookup->path, true, UINT64_MAX);
	const struct hfk_job *job = &lookup->job;
	struct hfk_text dependency = job_name(job->dependency_context, job->dependency_seqno);
	bool any = false;

	if (inherited)
		note(out, &any,
		     "Inherited: %s of paging delayed job %s, most of all %s. Explain that job to see it.",
		     hfk_format_duration(lookup->path.inherited_ns).s, dependency.s,
		     hfk_cause_name(inherited->paging.cause));
	if (explanation->earlier_startup_ns)
		note(out, &any, "Start-up: %s of paging came earlier on this path, uncharged.",
		     hfk_format_duration(explanation->earlier_startup_ns).s);
	if (job->in_call)
		note(out, &any, "A traced call submitted it, and is charged the paging before it.");
	if (job->inexact && job->engine->call)
		note(out, &any, "Inexact: its return is only a bound on when its work was done.");
	else if (job->inexact)
		note(out, &any, "Inexact: its signal is only a bound on when it was done.");
	if (lookup->path.cut)
		note(out, &any,
		     "Inexact: part of its path is missing, so there may have been more paging.");
	if (lookup->path.ambiguous)
		note(out, &any, "Inexact: the device's faults may have been another job's.");
	if (lookup->path.before_exec_ns >= NS_PER_MS)
		note(out, &any, "Inexact: %s of paging came before an exec, and is not charged.",
		     hfk_format_duration(lookup->path.before_exec_ns).s);
	if (explanation->phases.by_thread)
		note(out, &any, "Its many phases are summed by thread, each at its first time.");
	if (hfk_is_estimate(&explanation->phases))
		note(out, &any, "The paging is exact, but the split of the rest is an estimate.");
	if (hfk_capture_fact(&lookup->analysis.capture, HFK_FACT_ABSENT "sleeps"))
		note(out, &any, "Sleeps were not recorded, so they count as running.");
	else if (has_state(&explanation->phases, HFK_STATE_AWAKE))
		note(out, &any, "In this capture, running and runnable cannot be told apart.");
}

/* The stacks of the paging that matters. */
static void print_stacks(const struct hfk_job_lookup *lookup, struct hfk_symbols *symbols,
			 FILE *out)
{
	const struct hfk_charge *charge;
	u64 below = UINT64_MAX;
	size_t shown = 0;

	while (shown < MOST_STACKS && (charge = largest(&lookup->path, false, below)) &&
	       charge->paging.ns >= lookup->path.paging_ns / 10) {
		below = charge->paging.ns;
		if (!charge->paging.stack)
			continue;
		fputc('\n', out);
		hfk_print_wrapped(out, 0, 2,
				  "The %s of %s came from:", hfk_format_duration(below).s,
				  hfk_cause_name(charge->paging.cause));
		hfk_print_stack(out, symbols, charge->paging.stack, 4, MOST_FRAMES);
		shown++;
	}
}

static void print_page(const struct table *table)
{
	print_lookup(table);
	print_verdict(table);
	fputc('\n', table->out);
	print_table(table);
	print_notes(table->explanation, table->out);
}

/* 1 if the text fits the screen, 0 if not, -1 on failure. */
static int fits(struct table table)
{
	size_t length, lines = 0;
	char *text;

	table.out = open_memstream(&text, &length);
	if (!table.out)
		return hfk_out_of_memory();
	print_page(&table);
	if (fclose(table.out))
		return hfk_out_of_memory();
	while (length)
		lines += text[--length] == '\n';
	free(text);
	return lines <= SCREEN_LINES;
}

/* The first of the @count finest details that fits, or else the last of them. */
static int fit_detail(struct table *table, size_t count)
{
	int result = 0;
	size_t i;

	for (i = 0; i < count && !result; i++) {
		table->detail = details[i];
		result = fits(*table);
	}
	return result;
}

/* Gives up the small steps first, then the order, then the lesser threads, and last large steps. */
static int fit_screen(struct table *table, struct hfk_phases *phases)
{
	size_t threads = MOST_THREADS;
	int result;

	while (!(result = fit_detail(table, threads ? FINE_DETAILS : ARRAY_SIZE(details))) &&
	       threads)
		if (hfk_phases_condense(phases, threads--))
			return -1;
	return result < 0 ? -1 : 0;
}

static int print(struct hfk_explanation *explanation, const struct hfk_job_choice *choice,
		 FILE *out)
{
	const struct hfk_job_lookup *lookup = &explanation->lookup;
	struct table table = {
		.out = out,
		.explanation = explanation,
		.choice = choice,
		.job = &lookup->job,
		.total_ns = lookup->job.done - lookup->begin,
	};
	const struct hfk_sampled samples = hfk_job_samples(explanation);
	struct hfk_symbols *symbols;
	int result;

	if (hfk_gap_says_more(lookup))
		return hfk_explain_gap_text(explanation, out);
	if (fit_screen(&table, &explanation->phases))
		return -1;
	symbols = hfk_symbols_new();
	if (!symbols)
		return -1;
	print_page(&table);
	print_stacks(lookup, symbols, out);
	result = hfk_print_profile(out, symbols, &samples);
	hfk_print_counters(out, &explanation->counters, &lookup->analysis.capture);
	hfk_symbols_free(symbols);
	return result;
}

int hfk_explain_text(int fd, const char *name, const struct hfk_job_choice *choice, FILE *out)
{
	struct hfk_explanation *explanation = hfk_explain(fd, name, choice);
	int result = explanation ? print(explanation, choice, out) : -1;

	hfk_explanation_free(explanation);
	return result;
}
