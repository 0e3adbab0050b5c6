// SPDX-License-Identifier: LGPL-2.1
/* Did the fix work? The answer first, and then what changed most. */
#include <string.h>

#include "output/outputs.h"
#include "output/print.h"

#define SHOWN_CHANGES 10
/* Two runs of one program differ by about this much. */
#define NOISE_PERCENT 10
#define ROW "%-15s  %-13s  %9s  %9s  %s\n"

static const char *const side_names[] = { "before", "after" };

static u64 per_job(const struct hfk_report *report)
{
	return hfk_per_job(report->analysis.charged_ns, hfk_report_jobs(report));
}

static struct hfk_text time_text(u64 ns)
{
	return ns == HFK_UNKNOWN ? (struct hfk_text){ "no jobs" } : hfk_format_duration(ns);
}

struct direction {
	const char *words;
	enum hfk_style style;
};

static struct direction direction(u64 before, u64 after)
{
	u64 noise = max_u64(mul_div(max_u64(before, after), NOISE_PERCENT, 100), NS_PER_US);

	if (before > after + noise)
		return (struct direction){ "fell", HFK_STYLE_GOOD };
	if (after > before + noise)
		return (struct direction){ "rose", HFK_STYLE_BAD };
	return (struct direction){ "stayed about the same,", HFK_STYLE_HEADING };
}

static void print_verdict(const struct hfk_comparison *comparison, FILE *out)
{
	const struct hfk_report *before = comparison->reports[HFK_BEFORE];
	const struct hfk_report *after = comparison->reports[HFK_AFTER];
	struct direction change;
	enum hfk_side side;

	for (side = 0; side < HFK_SIDES; side++) {
		if (hfk_report_jobs(comparison->reports[side]))
			continue;
		hfk_print_styled(out, HFK_STYLE_WARNING, 0, 0,
				 "The two cannot be compared. In the capture from %s: %s",
				 side_names[side], hfk_verdict(comparison->reports[side]).s);
		return;
	}
	change = direction(per_job(before), per_job(after));
	hfk_print_styled(
		out, change.style, 0, 0,
		"Paging per job %s from %s to %s. It delayed %s of %s jobs before, and %s of %s after.",
		change.words, hfk_format_duration(per_job(before)).s,
		hfk_format_duration(per_job(after)).s, hfk_format_count(before->delayed_jobs).s,
		hfk_format_count(hfk_report_jobs(before)).s,
		hfk_format_count(after->delayed_jobs).s,
		hfk_format_count(hfk_report_jobs(after)).s);
}

static void print_change(const struct hfk_change *change, FILE *out)
{
	struct hfk_long_text mapping = hfk_printable(change->mapping);
	struct hfk_long_text comm = hfk_fitted(change->comm, HFK_COMM_SIZE - 1);
	const size_t room = 26;
	bool fits = strlen(mapping.s) <= room;

	fprintf(out, ROW, comm.s, hfk_cause_name(change->cause),
		time_text(hfk_per_job(change->ns[HFK_BEFORE], change->jobs[HFK_BEFORE])).s,
		time_text(hfk_per_job(change->ns[HFK_AFTER], change->jobs[HFK_AFTER])).s,
		fits ? mapping.s : "in:");
	if (!fits)
		hfk_print_wrapped(out, 2, 2, "%s", change->mapping);
}

int hfk_diff_text(const struct hfk_comparison *comparison, FILE *out)
{
	enum hfk_side side;
	size_t i;

	print_verdict(comparison, out);
	if (comparison->count) {
		fputs("\nPaging charged, per job:\n", out);
		fprintf(out, ROW, "PROCESS", "CAUSE", "BEFORE", "AFTER", "MAPPING");
	}
	for (i = 0; i < min_u64(comparison->count, SHOWN_CHANGES); i++)
		print_change(comparison->changes[i], out);
	if (comparison->count > SHOWN_CHANGES)
		fprintf(out, "and %s more, which --json lists\n",
			hfk_format_count(comparison->count - SHOWN_CHANGES).s);
	for (side = 0; side < HFK_SIDES; side++) {
		const struct hfk_blind_spots *spots = &comparison->reports[side]->blind_spots;

		for (i = 0; i < spots->count; i++) {
			fputs(i ? "" : "\n", out);
			hfk_print_styled(out, HFK_STYLE_WARNING, 0, 2, "Blind spot %s: %s",
					 side_names[side], spots->sentences[i]);
		}
	}
	return 0;
}
