// SPDX-License-Identifier: LGPL-2.1
#include <inttypes.h>

#include "output/device_delays.h"
#include "output/gaps.h"
#include "output/print.h"
#include "output/text/profilers.h"

#define SHOWN_DEVICES 4
#define SHOWN_ROWS 3
#define TIME_WIDTH 9
#define INDENT (TIME_WIDTH + 2)

static void print_devices(FILE *out, const struct hfk_profiler_totals *totals)
{
	size_t i;

	if (!totals->device_count)
		hfk_print_wrapped(out, 0, 2, "The profiler recorded no work of a GPU.");
	for (i = 0; i < min_u64(totals->device_count, SHOWN_DEVICES); i++) {
		const struct hfk_device_totals *device = &totals->devices[i];
		const struct hfk_profiler_run *run = &totals->runs[device->run];

		hfk_print_wrapped(out, 0, 2, "%s was busy for %s of %s.",
				  hfk_device_text(totals, i).s,
				  hfk_format_duration(device->busy_ns).s,
				  hfk_format_duration(run->end - run->begin).s);
	}
	if (totals->device_count > i)
		fprintf(out, "and %zu more, which --json lists\n", totals->device_count - i);
}

static void print_copies(FILE *out, const struct hfk_profiler_totals *totals)
{
	struct hfk_long_text text = { "" };
	unsigned int direction, memory;
	bool lacks_sizes = false;

	for (direction = 0; direction < HFK_COPY_DIRECTIONS; direction++) {
		for (memory = 0; memory < ARRAY_SIZE(totals->copies[0]); memory++) {
			const struct hfk_copy_totals *sum = &totals->copies[direction][memory];
			bool has_size = sum->bytes != HFK_UNKNOWN;

			if (!sum->count)
				continue;
			lacks_sizes |= !has_size;
			hfk_append(&text, "%s%s %s, %s%sin %s", text.s[0] ? "; " : "",
				   hfk_format_count(sum->count).s,
				   hfk_copy_way_text(direction, memory).s,
				   has_size ? hfk_format_size(sum->bytes).s : "",
				   has_size ? " " : "", hfk_format_duration(sum->ns).s);
		}
	}
	if (text.s[0])
		hfk_print_wrapped(
			out, 0, 2, "Copies: %s.%s", text.s,
			lacks_sizes ? " A copy whose size the file lacks cannot be called slow." :
				      "");
}

static void print_delays(FILE *out, const struct hfk_report *report,
			 const struct hfk_delay_list *list, const char *one, const char *many)
{
	const struct hfk_capture *capture = &report->analysis.capture;
	struct hfk_long_text paging = { "" };
	size_t i;

	if (!list->count)
		return;
	if (!capture->profiled->is_alone)
		hfk_append(&paging, ", of which %s was paging",
			   list->kind_ns[HFK_KIND_PAGING] ?
				   hfk_format_duration(list->kind_ns[HFK_KIND_PAGING]).s :
				   "none");
	fputc('\n', out);
	hfk_print_styled(out, HFK_STYLE_HEADING, 0, 2, "%s %s took %s%s%s",
			 hfk_format_count(list->total).s, list->total == 1 ? one : many,
			 hfk_format_duration(list->ns).s, paging.s,
			 list->total > SHOWN_ROWS ? ". The longest:" : ":");
	for (i = 0; i < min_u64(list->count, SHOWN_ROWS); i++) {
		const struct hfk_explained_delay *item = list->items[i];

		hfk_print_wrapped(
			out, 0, INDENT, "%*s  At %s s, %s%s%s.", TIME_WIDTH,
			hfk_format_duration(hfk_delay_ns(&item->delay)).s,
			hfk_format_seconds(hfk_capture_at(capture, item->delay.begin), 2).s,
			hfk_delay_text(&capture->profiled->totals, &item->delay).s,
			item->reasons.count ? ": " : "",
			item->reasons.count ? hfk_parts_text(&item->reasons).s : "");
	}
}

static void print_operators(FILE *out, const struct hfk_report *report)
{
	struct hfk_operator_paging *const *sums = report->device_delays.ranked;
	size_t i;

	for (i = 0; i < SHOWN_ROWS && sums[i]; i++) {
		bool has_buffer = strcmp(sums[i]->mapping->name, HFK_NO_MAPPING) != 0;

		if (sums[i]->ns < max_u64(report->min_stall_ns, sums[0]->ns / 20))
			break;
		if (!i) {
			fputc('\n', out);
			hfk_print_styled(out, HFK_STYLE_HEADING, 0, 2,
					 "Paging by operator, whether or not it delayed a job:");
		}
		hfk_print_wrapped(out, 0, INDENT, "%*s  %s: %s%s%s%s.", TIME_WIDTH,
				  hfk_format_duration(sums[i]->ns).s, sums[i]->name,
				  hfk_cause_name(sums[i]->cause), has_buffer ? " in " : "",
				  has_buffer ? sums[i]->mapping->name : "",
				  strcmp(sums[i]->range->text, sums[i]->name) ?
					  hfk_range_text(sums[i]->range).s :
					  "");
	}
}

static void print_clock(FILE *out, const struct hfk_profiler_totals *totals)
{
	const struct hfk_profiler_run *run, *worst = NULL;
	u64 calls = 0;

	for (run = totals->runs; run < totals->runs + totals->run_count; run++) {
		calls += run->matched_calls;
		if (run->is_joined && (!worst || run->uncertainty_ns > worst->uncertainty_ns))
			worst = run;
	}
	fputc('\n', out);
	if (worst && worst->matched_calls)
		hfk_print_wrapped(out, 0, 2,
				  "The two clocks agree to within %s, by %s call%s that both saw.",
				  hfk_format_duration(worst->uncertainty_ns).s,
				  hfk_format_count(calls).s, hfk_plural(calls));
	else if (worst)
		hfk_print_wrapped(
			out, 0, 2,
			"The two clocks should agree to within %s. No call that both saw confirms that.",
			hfk_format_duration(worst->uncertainty_ns).s);
}

void hfk_print_profilers(FILE *out, const struct hfk_report *report)
{
	const struct hfk_profiled *profiled = report->analysis.capture.profiled;
	const struct hfk_device_delays *delays = &report->device_delays;

	if (profiled->is_alone)
		fprintf(out, "  %s\n", hfk_record_both_text(profiled->totals.runs[0].profiler));
	fputc('\n', out);
	print_devices(out, &profiled->totals);
	print_copies(out, &profiled->totals);
	print_delays(out, report, &delays->idle_gaps, "idle gap", "idle gaps");
	print_delays(out, report, &delays->slow_copies, "slow copy", "slow copies");
	if (!hfk_has_device_delays(delays))
		print_operators(out, report);
	if (!profiled->is_alone)
		print_clock(out, &profiled->totals);
}
