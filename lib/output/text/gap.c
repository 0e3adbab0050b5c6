// SPDX-License-Identifier: LGPL-2.1
#include <inttypes.h>

#include "output/gaps.h"
#include "output/print.h"
#include "output/profile.h"
#include "output/stacks.h"
#include "output/text/gap.h"

#define SHOWN_PARTS 8
#define TIME_WIDTH 9
#define INDENT (TIME_WIDTH + 7)

bool hfk_gap_says_more(const struct hfk_job_lookup *lookup)
{
	return lookup->gap.task &&
	       (lookup->by == HFK_FOUND_NEAREST ||
		lookup->job.done - lookup->begin < hfk_gap_ns(&lookup->gap) / 2);
}

static void print_part(FILE *out, const struct hfk_gap *gap, u64 ns, const char *text)
{
	hfk_print_wrapped(out, 0, INDENT, "%*s %3" PRIu64 "%%  %s", TIME_WIDTH,
			  hfk_format_duration(ns).s, (mul_div(ns, 200, hfk_gap_ns(gap)) + 1) / 2,
			  text);
}

static void print_notes(FILE *out, const struct hfk_job_lookup *lookup)
{
	const struct hfk_gap *gap = &lookup->gap;
	size_t i;

	fputc('\n', out);
	for (i = 0; i < gap->count && gap->parts[i].ns >= hfk_gap_ns(gap) / 10; i++) {
		if (gap->parts[i].kind != HFK_KIND_UNWATCHED)
			continue;
		fputs("Record with --all to see what the unwatched process was doing.\n", out);
		break;
	}
	if (gap->inexact)
		fputs("Inexact: events were lost in this gap, and their time counts as running.\n",
		      out);
	fprintf(out, "The nearest job is %" PRIu64 ":%" PRIu64 ".\n", lookup->job.context,
		lookup->job.seqno);
}

int hfk_explain_gap_text(const struct hfk_explanation *explanation, FILE *out)
{
	const struct hfk_sampled samples = hfk_gap_samples(explanation);
	const struct hfk_gap *gap = &explanation->lookup.gap;
	struct hfk_symbols *symbols = hfk_symbols_new();
	u64 rest_ns = hfk_gap_ns(gap);
	int result;
	size_t i;

	if (!symbols)
		return -1;
	if (explanation->lookup.time_was_monotonic)
		fprintf(out, "%s s is taken to be on CLOCK_MONOTONIC.\n",
			hfk_format_seconds(explanation->lookup.time, 3).s);
	hfk_print_styled(
		out, HFK_STYLE_HEADING, 0, 0,
		"From %s s into the capture, %s went %s without giving the GPU a job. It spent:",
		hfk_format_seconds(hfk_capture_at(samples.capture, gap->begin), 2).s,
		hfk_thread_text(gap->task).s, hfk_format_duration(hfk_gap_ns(gap)).s);
	fputc('\n', out);
	for (i = 0; i < min_u64(gap->count, SHOWN_PARTS); i++) {
		if (gap->parts[i].ns < hfk_gap_ns(gap) / 100)
			break;
		print_part(out, gap, gap->parts[i].ns, hfk_part_text(&gap->parts[i]).s);
		rest_ns -= gap->parts[i].ns;
	}
	if (rest_ns >= hfk_gap_ns(gap) / 200)
		print_part(out, gap, rest_ns, "on smaller parts, which --json lists");
	print_notes(out, &explanation->lookup);
	result = hfk_print_profile(out, symbols, &samples);
	hfk_symbols_free(symbols);
	return result;
}
