// SPDX-License-Identifier: LGPL-2.1
/* explain --json. Its keys are a contract: add to them, and never rename one. */
#include "views/explain/explanation.h"
#include "output/counters.h"
#include "output/json/json.h"
#include "output/gaps.h"
#include "output/json/keys.h"
#include "output/outputs.h"
#include "output/profile.h"
#include "output/stacks.h"

static const char *const state_names[HFK_STATES] = {
	[HFK_STATE_PAGING] = "paging",
	[HFK_STATE_STARTUP] = "startup-paging",
	[HFK_STATE_OTHER_JOB] = "other-job-paging",
	[HFK_STATE_RUNNING] = "running",
	[HFK_STATE_AWAKE] = "awake",
	[HFK_STATE_RUNNABLE] = "runnable",
	[HFK_STATE_ASLEEP] = "asleep",
	[HFK_STATE_DEPENDENCY] = "dependency",
	[HFK_STATE_QUEUED] = "queued",
	[HFK_STATE_BEHIND] = "behind",
	[HFK_STATE_DEVICE] = "device",
	[HFK_STATE_UNSIGNALLED] = "unsignalled",
};

static const char *const place_names[] = {
	[HFK_PLACE_THREAD] = "thread",
	[HFK_PLACE_OTHER_THREADS] = "other-threads",
	[HFK_PLACE_QUEUE] = "queue",
	[HFK_PLACE_ENGINE] = "ring",
};

static const char *const found_by_names[] = {
	[HFK_FOUND_BY_NAME] = "name",
	[HFK_FOUND_IN_PROGRESS] = "in-progress",
	[HFK_FOUND_NEAREST] = "nearest",
};

static json_object *describe_capture(struct hfk_json *json, const struct hfk_analysis *analysis)
{
	json_object *object = json_object_new_object();
	struct hfk_blind_spots spots = { 0 };

	hfk_find_blind_spots(&spots, analysis);
	hfk_json_capture(json, object, &analysis->capture, &spots);
	return object;
}

static json_object *describe_lookup(struct hfk_json *json, const struct hfk_job_lookup *lookup)
{
	json_object *object = json_object_new_object();

	hfk_json_string(json, object, "by", found_by_names[lookup->by]);
	hfk_json_number(json, object, "time_ns",
			lookup->by == HFK_FOUND_BY_NAME ? HFK_UNKNOWN : lookup->time);
	hfk_json_number(json, object, "candidates", lookup->candidates);
	return object;
}

static void add_dependency(struct hfk_json *json, json_object *parent,
			   const struct hfk_job_lookup *lookup)
{
	json_object *object, *causes;
	size_t i;

	if (!lookup->job.dependency_done) {
		hfk_json_number(json, parent, "dependency", HFK_UNKNOWN);
		return;
	}
	object = hfk_json_object(json, parent, "dependency");
	hfk_json_number(json, object, "context", lookup->job.dependency_context);
	hfk_json_number(json, object, "seqno", lookup->job.dependency_seqno);
	hfk_json_number(json, object, "end_ns", lookup->job.dependency_done);
	causes = hfk_json_array(json, object, "causes");
	for (i = 0; i < lookup->path.count; i++)
		if (hfk_is_inherited(&lookup->path.charges[i]))
			hfk_json_charge(json, hfk_json_object(json, causes, NULL),
					&lookup->path.charges[i]);
}

static json_object *describe_job(struct hfk_json *json, const struct hfk_explanation *explanation)
{
	const struct hfk_job_lookup *lookup = &explanation->lookup;
	json_object *object = json_object_new_object();
	const struct hfk_job *job = &lookup->job;

	hfk_json_task(json, object, job->task);
	hfk_json_string(json, object, "driver", hfk_engine_driver_name(job->engine));
	hfk_json_string(json, object, "ring", job->engine->timeline->name);
	hfk_json_call(json, object, job->engine, &job->call);
	hfk_json_string(json, object, "range", job->range ? job->range->text : NULL);
	hfk_json_number(json, object, "context", job->context);
	hfk_json_number(json, object, "seqno", job->seqno);
	hfk_json_number(json, object, "begin_ns", lookup->begin);
	hfk_json_number(json, object, "submit_ns", job->submit);
	hfk_json_number(json, object, "handed_over_ns", job->run ?: HFK_UNKNOWN);
	hfk_json_number(json, object, "end_ns", job->done);
	hfk_json_number(json, object, "paging_ns", lookup->path.paging_ns);
	hfk_json_call_paging(json, object, job->engine, &lookup->path);
	hfk_json_number(json, object, "inherited_ns", lookup->path.inherited_ns);
	hfk_json_number(json, object, "earlier_startup_ns", explanation->earlier_startup_ns);
	hfk_json_bool(json, object, "watched", hfk_was_watched(job, &lookup->path));
	hfk_json_bool(json, object, "inexact", hfk_is_inexact(job, &lookup->path));
	hfk_json_bool(json, object, "estimated", hfk_is_estimate(&explanation->phases));
	hfk_json_bool(json, object, "by_thread", explanation->phases.by_thread);
	add_dependency(json, object, lookup);
	return object;
}

static json_object *add_step(struct hfk_json *json, json_object *steps, enum hfk_state state)
{
	json_object *step = hfk_json_object(json, steps, NULL);

	hfk_json_string(json, step, "state", state_names[state]);
	return step;
}

static json_object *describe_phase(struct hfk_json *json, const struct hfk_phase *phase)
{
	json_object *object = json_object_new_object(), *steps;
	u64 listed_ns = 0;
	size_t i;

	hfk_json_string(json, object, "place", place_names[phase->place.kind]);
	hfk_json_task(json, object, phase->place.task);
	hfk_json_bool(json, object, "after_submit", phase->place.after_submit);
	hfk_json_number(json, object, "begin_ns", phase->begin);
	hfk_json_number(json, object, "end_ns", phase->end);
	hfk_json_number(json, object, "ns", hfk_phase_ns(phase));
	hfk_json_number(json, object, "turns", phase->turns);
	steps = hfk_json_array(json, object, "steps");
	for (i = 0; i < phase->charge_count; i++) {
		hfk_json_charge(json, add_step(json, steps, HFK_STATE_PAGING), &phase->charges[i]);
		listed_ns += phase->charges[i].paging.ns;
	}
	for (i = 0; i < HFK_STATES; i++) {
		u64 ns = phase->ns[i] - (i == HFK_STATE_PAGING ? listed_ns : 0);

		if (ns)
			hfk_json_number(json, add_step(json, steps, i), "ns", ns);
	}
	return object;
}

static int print_counters(struct hfk_json *json, const struct hfk_explanation *explanation)
{
	const struct hfk_counter_sums *sums = &explanation->counters;
	json_object *object;
	size_t i;

	fputs(",\n \"counters\": [", json->out);
	for (i = 0; i < sums->count; i++) {
		object = json_object_new_object();
		hfk_json_counter_sum(json, object, sums->items[i]);
		if (hfk_json_print(json, hfk_json_separator(i), object))
			return -1;
	}
	return hfk_json_print(
		json, "],\n \"absent_counters\": ",
		hfk_json_absent_counters(json, sums, &explanation->lookup.analysis.capture));
}

static int print_gap(struct hfk_json *json, const struct hfk_explanation *explanation)
{
	const struct hfk_sampled samples = hfk_gap_samples(explanation);
	json_object *gap;

	if (!samples.task) {
		fputs(",\n \"gap\": null", json->out);
	} else {
		gap = json_object_new_object();
		hfk_json_gap(json, gap, &explanation->lookup.gap);
		if (hfk_json_print(json, ",\n \"gap\": ", gap))
			return -1;
	}
	return hfk_json_print_profile(json, ",\n \"gap_samples\": ", &samples);
}

static int print(const struct hfk_explanation *explanation, struct hfk_symbols *symbols, FILE *out)
{
	const struct hfk_job_lookup *lookup = &explanation->lookup;
	const struct hfk_sampled samples = hfk_job_samples(explanation);
	struct hfk_json json = { .out = out, .symbols = symbols };
	size_t i;

	fprintf(out, "{\"schema\": %d", HFK_JSON_SCHEMA);
	if (hfk_json_print(&json,
			   ",\n \"capture\": ", describe_capture(&json, &lookup->analysis)) ||
	    hfk_json_print(&json, ",\n \"chosen\": ", describe_lookup(&json, lookup)) ||
	    hfk_json_print(&json, ",\n \"job\": ", describe_job(&json, explanation)))
		return -1;
	fputs(",\n \"phases\": [", out);
	for (i = 0; i < explanation->phases.count; i++)
		if (hfk_json_print(&json, hfk_json_separator(i),
				   describe_phase(&json, &explanation->phases.items[i])))
			return -1;
	fputc(']', out);
	if (hfk_json_print_profile(&json, ",\n \"samples\": ", &samples) ||
	    print_gap(&json, explanation) || print_counters(&json, explanation))
		return -1;
	fputs("}\n", out);
	return 0;
}

int hfk_explain_json(int fd, const char *name, const struct hfk_job_choice *choice, FILE *out)
{
	struct hfk_explanation *explanation = hfk_explain(fd, name, choice);
	struct hfk_symbols *symbols = explanation ? hfk_symbols_new() : NULL;
	int result = symbols ? print(explanation, symbols, out) : -1;

	hfk_symbols_free(symbols);
	hfk_explanation_free(explanation);
	return result;
}
