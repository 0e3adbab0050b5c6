// SPDX-License-Identifier: LGPL-2.1
#include <inttypes.h>

#include "views/report/summary.h"
#include "output/verdict.h"

/* "2.5 s of 3.3 s (76%)" */
static struct hfk_long_text share_text(u64 ns, u64 span_ns)
{
	u64 percent = (mul_div(ns, 200, span_ns) + 1) / 2;
	struct hfk_long_text text = { "" };

	hfk_append(&text, "%s of %s (%s%" PRIu64 "%%)", hfk_format_duration(ns).s,
		   hfk_format_duration(span_ns).s, percent ? "" : "under ", percent ?: 1);
	return text;
}

struct hfk_long_text hfk_cost_text(const struct hfk_report *report, const char *whom)
{
	const struct hfk_verdict *verdict = &report->verdict;
	struct hfk_bounds delay = verdict->delay;
	u64 noise_ns = max_u64(report->min_stall_ns, 1), jobs = hfk_report_jobs(report);
	struct hfk_long_text text = { "" };

	if (verdict->state == HFK_VERDICT_DELAYED) {
		hfk_append(&text, "Host paging cost %s %s", whom,
			   share_text(delay.least, verdict->span_ns).s);
		if (hfk_is_wide(delay))
			hfk_append(&text, ", and possibly up to %s",
				   hfk_format_duration(delay.most).s);
	} else if (verdict->state == HFK_VERDICT_POSSIBLE) {
		hfk_append(&text, "Host paging may have cost %s up to %s", whom,
			   share_text(delay.most, verdict->span_ns).s);
		if (delay.least >= max_u64(noise_ns, delay.most / 100))
			hfk_append(&text, ". Only %s of that is certain",
				   hfk_format_duration(delay.least).s);
	} else if (delay.most >= noise_ns) {
		hfk_append(&text, "Host paging cost %s little: at most %s", whom,
			   share_text(delay.most, verdict->span_ns).s);
	} else if (verdict->state == HFK_VERDICT_MINOR) {
		hfk_append(&text, "Host paging held up %s of %s job%s, but cost %s no time",
			   hfk_format_count(report->delayed_jobs).s, hfk_format_count(jobs).s,
			   hfk_plural(jobs), whom);
	} else {
		hfk_append(&text, "Host paging delayed none of %s job%s by %s or more",
			   hfk_format_count(jobs).s, hfk_plural(jobs),
			   hfk_format_duration(report->min_stall_ns).s);
	}
	hfk_append(&text, ".");
	return text;
}

struct hfk_long_text hfk_headline(const struct hfk_report *report)
{
	const struct hfk_analysis *analysis = &report->analysis;
	const struct hfk_task *task = analysis->replay.most_delayed;
	struct hfk_long_text text = { "" };

	if (analysis->capture.profiled && analysis->capture.profiled->is_alone) {
		hfk_append(
			&text,
			"Paging was not recorded: a profiler's file has none. `hfkread report --with FILE run.hfk` gives the reasons, once both are recorded in one run.");
	} else if (hfk_capture_fact(&analysis->capture, HFK_FACT_ABSENT "paging")) {
		hfk_append(
			&text, "Paging was not recorded, so nothing can be said of it. %s",
			analysis->capture.is_from_ftrace ?
				"To record it, use 'sudo hfkread run -- PROGRAM', or load hfkmod and add '-e hfk' to 'trace-cmd record'." :
				"'hfkread doctor' on that machine says why.");
	} else if (!analysis->watched_jobs) {
		hfk_append(
			&text,
			"No GPU work was seen%s, so there is nothing to judge. This is not a clean result.",
			report->is_filtered	 ? " within the filters" :
			analysis->unwatched_jobs ? " from a watched process" :
						   "");
	} else {
		text = hfk_cost_text(report, task ? task->process_comm : "the run");
		if (report->verdict.state != HFK_VERDICT_DELAYED && hfk_is_incomplete(analysis))
			hfk_append(&text, " The capture is incomplete, as its blind spots say.");
	}
	return text;
}

enum hfk_style hfk_verdict_style(const struct hfk_verdict *verdict, bool is_incomplete)
{
	if (verdict->state == HFK_VERDICT_DELAYED)
		return HFK_STYLE_BAD;
	return is_incomplete || verdict->state == HFK_VERDICT_UNKNOWN ||
			       verdict->state == HFK_VERDICT_POSSIBLE ?
		       HFK_STYLE_WARNING :
		       HFK_STYLE_GOOD;
}

struct hfk_long_text hfk_unseen_text(const struct hfk_report *report)
{
	const u64 *doubt_ns = report->analysis.replay.total.doubt_ns;
	const struct hfk_bounds *delay = &report->verdict.delay;
	enum hfk_doubt doubt, largest = HFK_DOUBT_READS;
	struct hfk_long_text text = { "" };
	u64 ns;

	for (doubt = HFK_DOUBT_READS; doubt < HFK_DOUBTS; doubt++)
		if (doubt_ns[doubt] > doubt_ns[largest])
			largest = doubt;
	ns = min_u64(doubt_ns[largest], delay->most - delay->least);
	if (report->verdict.state >= HFK_VERDICT_POSSIBLE && ns > delay->most / 10)
		hfk_append(&text, "Possibly %s that hfk could not see. %s",
			   hfk_format_duration(ns).s, hfk_doubt_text(largest));
	return text;
}

void hfk_json_verdict(struct hfk_json *json, json_object *object, const struct hfk_verdict *verdict)
{
	hfk_json_string(json, object, "state", hfk_verdict_state_name(verdict->state));
	hfk_json_number(json, object, "delay_ns", verdict->delay.least);
	hfk_json_number(json, object, "delay_max_ns", verdict->delay.most);
	hfk_json_number(json, object, "span_ns", verdict->span_ns);
}
