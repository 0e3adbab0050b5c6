// SPDX-License-Identifier: LGPL-2.1
/*
 * One page that needs nothing else. The report goes in as JSON, and html/page.js shows it as text.
 */
#include <stdlib.h>
#include <string.h>

#include "model/selection.h"
#include "views/report/stall_histogram.h"
#include "views/report/summary.h"
#include "output/export/counter_plots.h"
#include "output/export/exports.h"
#include "output/export/page.h"
#include "output/gaps.h"
#include "output/json/items.h"
#include "output/outputs.h"
#include "output/remedies.h"
#include "output/verdict.h"

#define HISTOGRAM_BINS 240
#define LATENCY_BINS 64
#define MAX_CAUSES 12
#define MAX_FIXES 12

/* Each list ends at the first of its two limits, which together keep the page under 5 MB. */
static const struct list {
	enum hfk_list list;
	const char *key;
	size_t most_items;
	size_t most_bytes;
} lists[] = {
	{ HFK_LIST_STALLS, "stalls", 200, 3000000 },
	{ HFK_LIST_UNCHARGED, "uncharged", 3, 50000 },
	{ HFK_LIST_GAPS, "gaps", 10, 150000 },
	{ HFK_LIST_RINGS, "rings", 100, 300000 },
	{ HFK_LIST_COPIES, "pageable_copies", 10, 100000 },
	{ HFK_LIST_FAR_BUFFERS, "far_buffers", 4, 20000 },
	{ HFK_LIST_SLOW, "slow", 10, 100000 },
};

/* Bin n has the jobs that took from 2^n ns to twice that, from their first paging to their end. */
struct latencies {
	u64 jobs[LATENCY_BINS];
	u64 stalls[LATENCY_BINS];
};

struct writer {
	const struct hfk_export *export;
	struct hfk_json json;
	struct hfk_map latencies; /* by ring */
	struct hfk_counter_plots counters;
	const struct list *list;
	size_t items;
	size_t bytes;
};

static int on_event(void *owner, const struct hfk_event *event)
{
	struct writer *writer = owner;

	if (!hfk_export_takes_counter(writer->export, event))
		return 0;
	return hfk_counter_plots_add(&writer->counters, &writer->export->report->analysis.capture,
				     &event->counter);
}

static int on_job(void *owner, const struct hfk_job *job, struct hfk_path *path)
{
	struct writer *writer = owner;
	struct latencies *latencies = hfk_map_get(&writer->latencies, (uintptr_t)job->engine);
	int bin = LATENCY_BINS - 1 -
		  __builtin_clzll(sub_sat(job->done, hfk_path_begin(job, path)) | 1);

	if (!latencies) {
		latencies = hfk_zalloc(sizeof(*latencies));
		if (!latencies ||
		    hfk_map_put(&writer->latencies, (uintptr_t)job->engine, latencies)) {
			free(latencies);
			return -1;
		}
	}
	latencies->jobs[bin]++;
	latencies->stalls[bin] += hfk_is_stall(writer->export->report, path);
	return 0;
}

static void add_numbers(struct hfk_json *json, json_object *parent, const char *key,
			const u64 numbers[], size_t count)
{
	json_object *array = hfk_json_array(json, parent, key);
	size_t i;

	for (i = 0; i < count; i++)
		hfk_json_number(json, array, NULL, numbers[i]);
}

static void add_latencies(struct writer *writer, json_object *item, const struct hfk_engine *engine)
{
	static const struct latencies none;
	const struct latencies *latencies =
		hfk_map_get(&writer->latencies, (uintptr_t)engine) ?: &none;

	add_numbers(&writer->json, item, "job_bins", latencies->jobs, LATENCY_BINS);
	add_numbers(&writer->json, item, "stall_bins", latencies->stalls, LATENCY_BINS);
}

/* Times from the stall's own beginning, since a script's numbers are exact only up to 104 days. */
static void add_path(struct writer *writer, json_object *item, const struct hfk_stall *stall)
{
	json_object *causes = hfk_json_member(item, "causes"), *cause;
	size_t count = stall->path.count, i;
	struct hfk_json *json = &writer->json;

	hfk_json_number(json, item, "at_ns",
			sub_sat(stall->begin, writer->export->report->analysis.capture.begin));
	hfk_json_number(json, item, "total_ns", stall->end - stall->begin);
	hfk_json_number(json, item, "submit_after_ns", stall->submit - stall->begin);
	hfk_json_number(json, item, "start_after_ns",
			sub_sat(min_u64(stall->start, stall->end), stall->begin));
	hfk_json_number(json, item, "more_causes", sub_sat(count, MAX_CAUSES));
	if (json->failed)
		return;
	if (count > MAX_CAUSES)
		json_object_array_del_idx(causes, MAX_CAUSES, count - MAX_CAUSES);
	for (i = 0; i < min_u64(count, MAX_CAUSES); i++) {
		const struct hfk_paging *paging = &stall->path.charges[i].paging;

		cause = json_object_array_get_idx(causes, i);
		hfk_json_number(json, cause, "begin_after_ns",
				sub_sat(paging->begin, stall->begin));
		hfk_json_number(json, cause, "end_after_ns", sub_sat(paging->end, stall->begin));
	}
}

/* "<" is only ever inside a string, where its escape means the same and can end no element. */
static size_t put_text(FILE *out, const char *text)
{
	size_t length = 0;

	for (; *text; text++) {
		length += *text == '<' ? strlen("\\u003c") : 1;
		if (out && *text == '<')
			fputs("\\u003c", out);
		else if (out)
			fputc(*text, out);
	}
	return length;
}

static const char *text_of(struct writer *writer, json_object *object)
{
	const char *text = writer->json.failed ?
				   NULL :
				   json_object_to_json_string_ext(object, JSON_C_TO_STRING_PLAIN);

	if (!text)
		hfk_out_of_memory();
	return text;
}

static int put_item(void *owner, json_object *item, size_t index)
{
	struct writer *writer = owner;
	const struct hfk_report *report = writer->export->report;
	const char *text;

	if (writer->list->list == HFK_LIST_STALLS)
		add_path(writer, item, &report->stalls[index]);
	if (writer->list->list == HFK_LIST_GAPS) {
		const struct hfk_gap *gap = report->gaps.items[index];

		hfk_json_number(&writer->json, item, "at_ns",
				sub_sat(gap->begin, report->analysis.capture.begin));
		hfk_json_number(&writer->json, item, "total_ns", hfk_gap_ns(gap));
		json_object_object_del(item, "parts");
	}
	if (writer->list->list == HFK_LIST_RINGS)
		add_latencies(writer, item, report->analysis.model.engines[index]);
	text = text_of(writer, item);
	if (!text)
		return -1;
	writer->bytes += put_text(NULL, text);
	if (writer->items == writer->list->most_items || writer->bytes > writer->list->most_bytes)
		return 1;
	fputs(writer->items++ ? ",\n" : "\n", writer->export->out);
	put_text(writer->export->out, text);
	return 0;
}

/* How much of each part of the capture lay in the paging of stalls, listed on the page or not. */
static void add_stall_histogram(struct hfk_json *json, json_object *object,
				const struct hfk_report *report)
{
	const struct hfk_capture *capture = &report->analysis.capture;
	u64 bins[HISTOGRAM_BINS] = { 0 };

	hfk_stall_histogram_fill(report, sub_sat(capture->end, capture->begin), bins,
				 HISTOGRAM_BINS);
	add_numbers(json, object, "strip", bins, HISTOGRAM_BINS);
}

/* One paragraph for each fix, as in the text report. */
static void add_fixes(struct hfk_json *json, json_object *object, const char *key,
		      const struct hfk_report *report, const struct hfk_finding_list *list)
{
	const struct hfk_capture *capture = &report->analysis.capture;
	json_object *fixes = hfk_json_array(json, object, key), *item;
	struct hfk_finding_group group;
	size_t next = 0, count;

	for (count = 0; count < MAX_FIXES && next < list->count; count++, next += group.count) {
		group = hfk_finding_group_at(list, next);
		item = hfk_json_object(json, fixes, NULL);
		hfk_json_number(json, item, "findings", group.count);
		hfk_json_number(json, item, "ns", group.sum.ns);
		hfk_json_number(json, item, "gain_ns", group.sum.gain.least);
		hfk_json_number(json, item, "gain_max_ns", group.sum.gain.most);
		hfk_json_string(json, item, "summary", hfk_group_summary(&group, capture).s);
		hfk_json_string(json, item, "doubt", hfk_doubt_text(group.sum.doubt));
		hfk_json_remedies(json, item, &group, capture);
	}
}

/* Arguments often hold tokens and passwords. */
static void add_command(struct writer *writer, json_object *object, const char *command)
{
	struct hfk_long_text program = { "" };

	if (command && !(hfk_read_flags(writer->export->options) & HFK_WITH_ARGUMENTS)) {
		hfk_append(&program, "%.*s", (int)strcspn(command, " "), command);
		command = program.s;
	}
	hfk_json_string(&writer->json, object, "command", command);
}

static int put_summary(struct writer *writer)
{
	const struct hfk_report *report = writer->export->report;
	const struct hfk_capture *capture = &report->analysis.capture;
	json_object *object = json_object_new_object();
	struct hfk_json *json = &writer->json;
	const char *text;

	hfk_json_totals(json, object, report);
	hfk_json_string(json, object, "verdict", hfk_headline(report).s);
	add_command(writer, object, hfk_capture_fact(capture, HFK_FACT_COMMAND));
	hfk_json_string(json, object, "release", hfk_version());
	hfk_json_number(json, object, "span_ns", sub_sat(capture->end, capture->begin));
	hfk_json_number(json, object, "stall_count", report->delayed_jobs);
	hfk_json_number(json, object, "finding_count", report->findings.proven.count);
	hfk_json_number(json, object, "delay_max_ns", report->verdict.delay.most);
	hfk_json_string(json, object, "unseen", hfk_unseen_text(report).s);
	hfk_json_string(json, object, "not_paging", hfk_other_reasons_text(report).s);
	add_fixes(json, object, "fixes", report, &report->findings.proven);
	add_fixes(json, object, "possible", report, &report->findings.possible);
	add_stall_histogram(json, object, report);
	hfk_json_counter_plots(json, object, &writer->counters, capture);
	text = text_of(writer, object);
	if (text)
		put_text(writer->export->out, text);
	json_object_put(object);
	return text ? 0 : -1;
}

/* Copies the page up to a comment that holds a place, and returns what follows that. */
static const char *put_until(FILE *out, const char *page, const char *comment, const char *filling)
{
	const char *place = strstr(page, comment);

	fprintf(out, "%.*s%s", (int)(place - page), page, filling);
	return place + strlen(comment);
}

static int put_page(struct writer *writer)
{
	FILE *out = writer->export->out;
	const char *rest = put_until(out, hfk_page_html, "/* page.css */", hfk_page_css);

	rest = put_until(out, rest, "/* REPORT */", "{\"capture\": ");
	if (put_summary(writer))
		return -1;
	for (writer->list = lists; writer->list < lists + ARRAY_SIZE(lists); writer->list++) {
		writer->items = 0;
		writer->bytes = 0;
		fprintf(out, ",\n\"%s\": [", writer->list->key);
		if (hfk_report_items(&writer->json, writer->export->report, writer->list->list,
				     put_item, writer))
			return -1;
		fputc(']', out);
	}
	fputc('}', out);
	fputs(put_until(out, rest, "/* page.js */", hfk_page_js), out);
	return 0;
}

int hfk_export_html(const struct hfk_export *export)
{
	struct writer writer = { .export = export, .json.symbols = export->symbols };
	const struct hfk_listener listener = { on_event, on_job, &writer, .wants_every_job = true };
	int result = hfk_export_read(export, &listener) ?: put_page(&writer);

	hfk_map_clear(&writer.latencies, free);
	hfk_counter_plots_release(&writer.counters);
	return result;
}
