// SPDX-License-Identifier: LGPL-2.1
/* diff --json. Its keys are a contract: add to them, and never rename one. */
#include "output/json/items.h"
#include "output/outputs.h"
#include "output/verdict.h"

static const char *const side_keys[] = { "before", "after" };

static int print_side(struct hfk_json *json, const char *prefix, const struct hfk_report *report)
{
	json_object *item = json_object_new_object();

	hfk_json_totals(json, item, report);
	hfk_json_number(json, item, "stalls", report->delayed_jobs);
	hfk_json_number(json, item, "ns_per_job",
			hfk_per_job(report->analysis.charged_ns, hfk_report_jobs(report)));
	hfk_json_verdict(json, hfk_json_object(json, item, "verdict"), &report->verdict);
	hfk_json_number(json, item, "wall_ns", report->verdict.wall_ns);
	hfk_json_fraction(json, item, "jobs_per_second",
			  (double)hfk_jobs_per_second(report) / 1000);
	return hfk_json_print(json, prefix, item);
}

static int print_outcome(struct hfk_json *json, const struct hfk_comparison *comparison)
{
	static const char *const trends[] = {
		[HFK_FELL] = "fell",
		[HFK_SAME] = "same",
		[HFK_ROSE] = "rose",
	};
	struct hfk_outcome outcome;
	json_object *item;

	if (!hfk_report_jobs(comparison->reports[HFK_BEFORE]) ||
	    !hfk_report_jobs(comparison->reports[HFK_AFTER])) {
		fputs(",\n \"outcome\": null", json->out);
		return 0;
	}
	outcome = hfk_outcome_of(comparison);
	item = json_object_new_object();
	hfk_json_bool(json, item, "cured", outcome.is_cure);
	hfk_json_string(json, item, "jobs", trends[outcome.jobs]);
	hfk_json_string(json, item, "time", trends[outcome.time]);
	hfk_json_string(json, item, "paging", trends[outcome.paging]);
	return hfk_json_print(json, ",\n \"outcome\": ", item);
}

static int print_change(struct hfk_json *json, const struct hfk_change *change, size_t index)
{
	json_object *item = json_object_new_object(), *figures;
	enum hfk_side side;

	hfk_json_string(json, item, "comm", change->comm);
	hfk_json_string(json, item, "cause", hfk_cause_name(change->cause));
	hfk_json_string(json, item, "mapping", change->mapping);
	for (side = 0; side < HFK_SIDES; side++) {
		figures = hfk_json_object(json, item, side_keys[side]);
		hfk_json_number(json, figures, "ns", change->ns[side]);
		hfk_json_number(json, figures, "jobs", change->jobs[side]);
		hfk_json_number(json, figures, "ns_per_job",
				hfk_per_job(change->ns[side], change->jobs[side]));
	}
	return hfk_json_print(json, hfk_json_separator(index), item);
}

int hfk_diff_json(const struct hfk_comparison *comparison, FILE *out)
{
	struct hfk_json json = { .out = out };
	size_t i;

	fprintf(out, "{\"schema\": %d", HFK_JSON_SCHEMA);
	if (print_side(&json, ",\n \"before\": ", comparison->reports[HFK_BEFORE]) ||
	    print_side(&json, ",\n \"after\": ", comparison->reports[HFK_AFTER]) ||
	    print_outcome(&json, comparison))
		return -1;
	fputs(",\n \"changes\": [", out);
	for (i = 0; i < comparison->count; i++)
		if (print_change(&json, comparison->changes[i], i))
			return -1;
	fputs("]}\n", out);
	return 0;
}
