// SPDX-License-Identifier: LGPL-2.1
/* These keys are a contract: add to them, and never rename one. */
#include "output/device_delays.h"
#include "output/gaps.h"
#include "output/json/keys.h"
#include "output/json/profilers.h"

#define MAX_LISTED_OPERATORS 1000

/* Fills in @list. The report has profilers' files. */
typedef void list_filler(struct hfk_json *json, json_object *list, const struct hfk_report *report);

static const struct hfk_profiler_totals *totals_of(const struct hfk_report *report)
{
	return &report->analysis.capture.profiled->totals;
}

static void fill_runs(struct hfk_json *json, json_object *list, const struct hfk_report *report)
{
	const struct hfk_profiler_totals *totals = totals_of(report);
	const struct hfk_profiler_run *run;

	for (run = totals->runs; run < totals->runs + totals->run_count; run++) {
		json_object *item = hfk_json_object(json, list, NULL);

		hfk_json_string(json, item, "file", run->name);
		hfk_json_string(json, item, "profiler", hfk_profiler_name(run->profiler));
		hfk_json_number(json, item, "rank", run->rank);
		hfk_json_number(json, item, "begin_ns", run->begin);
		hfk_json_number(json, item, "end_ns", run->end);
		hfk_json_bool(json, item, "joined", run->is_joined);
		hfk_json_signed(json, item, "offset_ns", run->offset);
		hfk_json_number(json, item, "uncertainty_ns",
				run->is_joined ? run->uncertainty_ns : HFK_UNKNOWN);
		hfk_json_number(json, item, "matched_calls", run->matched_calls);
	}
}

static void add_device(struct hfk_json *json, json_object *item,
		       const struct hfk_profiler_totals *totals, size_t device)
{
	const struct hfk_profiler_run *run = &totals->runs[totals->devices[device].run];

	hfk_json_number(json, item, "device", totals->devices[device].number);
	hfk_json_string(json, item, "file", run->name);
	hfk_json_number(json, item, "rank", run->rank);
}

static void fill_devices(struct hfk_json *json, json_object *list, const struct hfk_report *report)
{
	const struct hfk_profiler_totals *totals = totals_of(report);
	size_t i;

	for (i = 0; i < totals->device_count; i++) {
		json_object *item = hfk_json_object(json, list, NULL);

		add_device(json, item, totals, i);
		hfk_json_number(json, item, "busy_ns", totals->devices[i].busy_ns);
		hfk_json_number(json, item, "idle_gaps", totals->devices[i].idle_gaps);
		hfk_json_number(json, item, "idle_gaps_ns", totals->devices[i].idle_gaps_ns);
	}
}

static void add_way(struct hfk_json *json, json_object *item, u8 direction, u8 memory)
{
	hfk_json_string(json, item, "direction", hfk_copy_direction_name(direction));
	hfk_json_string(json, item, "host_memory", hfk_memory_name(memory));
}

static void fill_copies(struct hfk_json *json, json_object *list, const struct hfk_report *report)
{
	const struct hfk_profiler_totals *totals = totals_of(report);
	unsigned int direction, memory;
	json_object *item;

	for (direction = 0; direction < HFK_COPY_DIRECTIONS; direction++) {
		for (memory = 0; memory < ARRAY_SIZE(totals->copies[0]); memory++) {
			const struct hfk_copy_totals *sum = &totals->copies[direction][memory];

			if (!sum->count)
				continue;
			item = hfk_json_object(json, list, NULL);
			add_way(json, item, direction, memory);
			hfk_json_number(json, item, "count", sum->count);
			hfk_json_number(json, item, "bytes", sum->bytes);
			hfk_json_number(json, item, "ns", sum->ns);
		}
	}
}

static void fill_calls(struct hfk_json *json, json_object *list, const struct hfk_report *report)
{
	const struct hfk_profiler_totals *totals = totals_of(report);
	size_t i;

	for (i = 0; i < totals->function_count; i++) {
		json_object *item = hfk_json_object(json, list, NULL);

		hfk_json_string(json, item, "call", totals->functions[i].name);
		hfk_json_number(json, item, "count", totals->functions[i].count);
		hfk_json_number(json, item, "ns", totals->functions[i].ns);
	}
}

static void fill_delays(struct hfk_json *json, json_object *list, const struct hfk_report *report,
			const struct hfk_delay_list *delays)
{
	size_t i;

	for (i = 0; i < delays->count; i++) {
		const struct hfk_device_delay *delay = &delays->items[i]->delay;
		json_object *item = hfk_json_object(json, list, NULL);

		add_device(json, item, totals_of(report), delay->device);
		hfk_json_string(json, item, "call",
				delay->call ? hfk_without_runtime(delay->call->text) : NULL);
		hfk_json_string(json, item, "range", delay->range ? delay->range->text : NULL);
		if (delay->is_copy) {
			add_way(json, item, delay->direction, delay->memory);
			hfk_json_number(json, item, "bytes", delay->bytes);
			hfk_json_number(json, item, "expected_ns", delay->expected_ns);
		} else {
			hfk_json_string(json, item, "next_range",
					delay->next_range ? delay->next_range->text : NULL);
		}
		hfk_json_gap(json, item, &delays->items[i]->reasons);
	}
}

static void fill_idle_gaps(struct hfk_json *json, json_object *list,
			   const struct hfk_report *report)
{
	fill_delays(json, list, report, &report->device_delays.idle_gaps);
}

static void fill_slow_copies(struct hfk_json *json, json_object *list,
			     const struct hfk_report *report)
{
	fill_delays(json, list, report, &report->device_delays.slow_copies);
}

static void fill_operators(struct hfk_json *json, json_object *list,
			   const struct hfk_report *report)
{
	struct hfk_operator_paging *const *sums = report->device_delays.ranked;
	size_t i;

	for (i = 0; i < MAX_LISTED_OPERATORS && sums[i]; i++) {
		json_object *item = hfk_json_object(json, list, NULL);

		hfk_json_number(json, item, "pid", sums[i]->task->pid);
		hfk_json_string(json, item, "comm", sums[i]->task->process_comm);
		hfk_json_string(json, item, "operator", sums[i]->name);
		hfk_json_string(json, item, "range", sums[i]->range->text);
		hfk_json_string(json, item, "cause", hfk_cause_name(sums[i]->cause));
		hfk_json_string(json, item, "mapping", sums[i]->mapping->name);
		hfk_json_number(json, item, "ns", sums[i]->ns);
		hfk_json_number(json, item, "faults", sums[i]->faults);
	}
}

static int print_items(struct hfk_json *json, json_object *list)
{
	size_t i;

	for (i = 0; list && i < json_object_array_length(list); i++)
		if (hfk_json_print(json, hfk_json_separator(i),
				   json_object_get(json_object_array_get_idx(list, i))))
			return -1;
	return json->failed ? hfk_out_of_memory() : 0;
}

int hfk_json_print_profilers(struct hfk_json *json, const struct hfk_report *report)
{
	static const struct {
		const char *key;
		list_filler *fill;
	} lists[] = {
		{ "profilers", fill_runs },	 { "devices", fill_devices },
		{ "copies", fill_copies },	 { "calls", fill_calls },
		{ "idle_gaps", fill_idle_gaps }, { "slow_copies", fill_slow_copies },
		{ "operators", fill_operators },
	};
	int result = 0;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(lists) && !result; i++) {
		json_object *list = json_object_new_array();

		if (report->analysis.capture.profiled)
			lists[i].fill(json, list, report);
		fprintf(json->out, ",\n \"%s\": [", lists[i].key);
		result = print_items(json, list);
		fputc(']', json->out);
		json_object_put(list);
	}
	return result;
}
