// SPDX-License-Identifier: LGPL-2.1
/* report --json of a merged capture: the keys of any report, over all hosts, and then more. */
#include <stdlib.h>

#include "output/clocks.h"
#include "output/hosts.h"
#include "output/json/profilers.h"
#include "output/outputs.h"
#include "output/stacks.h"
#include "output/verdict.h"

struct sentences {
	struct hfk_json *json;
	json_object *array;
};

static void add_sentence(void *owner, const char *sentence)
{
	struct sentences *sentences = owner;

	hfk_json_string(sentences->json, sentences->array, NULL, sentence);
}

/* An item of "hosts". Its capture is as in its own report. */
static json_object *describe_host(struct hfk_json *json, const struct hfk_host_report *host)
{
	const struct hfk_member *member = host->member;
	json_object *item = json_object_new_object();

	hfk_json_string(json, item, "host", member->name);
	hfk_json_number(json, item, "at_ns", member->at);
	hfk_json_number(json, item, "realtime_ns", member->realtime);
	hfk_json_signed(json, item, "offset_ns", member->offset);
	hfk_json_number(json, item, "spread_ns", member->spread);
	hfk_json_number(json, item, "clock_error_ns", member->error);
	hfk_json_number(json, item, "uncertainty_ns", hfk_member_uncertainty(member));
	hfk_json_number(json, item, "stalls", host->report->delayed_jobs);
	hfk_json_number(json, item, "paging_ns", host->report->stall_paging_ns);
	hfk_json_verdict(json, hfk_json_object(json, item, "verdict"), &host->report->verdict);
	hfk_json_totals(json, hfk_json_object(json, item, "capture"), host->report);
	return item;
}

static json_object *sum_captures(struct hfk_json *json, const struct hfk_report *report)
{
	static const char *const keys[] = {
		"events",     "lost",	      "unreadable", "watched_jobs", "watched_calls",
		"charged_ns", "uncharged_ns", "startup_ns", "unproven_ns",  "device_events",
	};
	json_object *capture = json_object_new_object(), *own;
	const struct hfk_host_report *host;
	u64 sums[ARRAY_SIZE(keys)] = { 0 };
	bool truncated = false;
	size_t i;

	hfk_for_each_host(host, report->hosts) {
		own = json_object_new_object();
		hfk_json_totals(json, own, host->report);
		for (i = 0; i < ARRAY_SIZE(keys); i++)
			sums[i] += json_object_get_uint64(hfk_json_member(own, keys[i]));
		json_object_put(own);
		truncated |= host->report->analysis.capture.truncated;
	}
	hfk_json_string(json, capture, "source", "merged");
	hfk_json_string(json, capture, "kernel", NULL);
	hfk_json_number(json, capture, "begin_ns", HFK_UNKNOWN);
	hfk_json_number(json, capture, "end_ns", HFK_UNKNOWN);
	for (i = 0; i < ARRAY_SIZE(keys); i++)
		hfk_json_number(json, capture, keys[i], sums[i]);
	hfk_json_bool(json, capture, "truncated", truncated);
	hfk_each_hosts_spot(
		report, add_sentence,
		&(struct sentences){ json, hfk_json_array(json, capture, "blind_spots") });
	return capture;
}

static json_object *describe_clock(struct hfk_json *json, const struct hfk_merged *merged)
{
	json_object *clock = json_object_new_object();

	hfk_json_number(json, clock, "realtime_ns", merged->origin);
	hfk_json_number(json, clock, "span_ns", merged->span);
	hfk_json_number(json, clock, "uncertainty_ns", hfk_merged_uncertainty(merged));
	hfk_json_string(json, clock, "summary", hfk_clock_text(merged).s);
	return clock;
}

static void place_item(struct hfk_json *json, json_object *item, const struct hfk_host_report *host)
{
	json_object *time = hfk_json_member(item, "begin_ns") ?: hfk_json_member(item, "time_ns");

	hfk_json_string(json, item, "host", host->member->name);
	if (time)
		hfk_json_number(json, item, "at_ns",
				hfk_capture_at(&host->report->analysis.capture,
					       json_object_get_uint64(time)));
}

static int print_list(struct hfk_json *json, const struct hfk_report *report, enum hfk_list list)
{
	size_t count, printed = 0, i;
	struct hfk_ranked *items = hfk_rank_items(report, list, &count);
	int result = items ? 0 : -1;
	json_object *item;

	fprintf(json->out, ",\n \"%s\": [", hfk_list_key(list));
	for (i = 0; !result && i < count; i++) {
		item = json_object_new_object();
		if (hfk_report_item(json, item, items[i].host->report, list, items[i].index)) {
			place_item(json, item, items[i].host);
			result = hfk_json_print(json, hfk_json_separator(printed++), item);
		} else {
			json_object_put(item);
		}
	}
	fputc(']', json->out);
	free(items);
	return result;
}

static int print_all(struct hfk_json *json, const struct hfk_report *report)
{
	const struct hfk_hosts *hosts = report->hosts;
	enum hfk_list list;
	size_t i;

	fprintf(json->out, "{\"schema\": %d", HFK_JSON_SCHEMA);
	if (hfk_json_print(json, ",\n \"capture\": ", sum_captures(json, report)) ||
	    hfk_json_print_verdict(json, report) ||
	    hfk_json_print(json, ",\n \"clock\": ", describe_clock(json, &hosts->merged)))
		return -1;
	fputs(",\n \"hosts\": [", json->out);
	for (i = 0; i < hosts->count; i++)
		if (hfk_json_print(json, hfk_json_separator(i),
				   describe_host(json, &hosts->items[i])))
			return -1;
	fputc(']', json->out);
	for (list = 0; list < HFK_LISTS; list++)
		if (print_list(json, report, list))
			return -1;
	if (hfk_json_print_profilers(json, report))
		return -1;
	fputs("}\n", json->out);
	return 0;
}

int hfk_hosts_json(const struct hfk_report *report, FILE *out)
{
	struct hfk_json json = { .out = out, .symbols = hfk_symbols_new() };
	int result;

	if (!json.symbols)
		return -1;
	result = print_all(&json, report);
	hfk_symbols_free(json.symbols);
	return result;
}
