// SPDX-License-Identifier: LGPL-2.1
/* Did the fix work? The answer first, and then what changed most. */
#include <string.h>

#include "views/report/summary.h"
#include "output/outputs.h"
#include "output/verdict.h"
#include "output/print.h"

#define SHOWN_CHANGES 10
#define FIGURES "%-6s  %10s  %9s  %8s  %-8s  %s\n"
#define ROW "%-15s  %-13s  %9s  %9s  %s\n"

static const char *const side_names[] = { "before", "after" };

static struct hfk_text time_text(u64 ns)
{
	return ns == HFK_UNKNOWN ? (struct hfk_text){ "no jobs" } : hfk_format_duration(ns);
}

static const char *verb(enum hfk_trend trend)
{
	static const char *const verbs[] = {
		[HFK_FELL] = "fell",
		[HFK_SAME] = "stayed about the same,",
		[HFK_ROSE] = "rose",
	};

	return verbs[trend];
}

static struct hfk_text rate_text(const struct hfk_report *report)
{
	u64 rate = hfk_jobs_per_second(report);

	return rate < 100000 ? hfk_format_seconds(rate * NS_PER_MS, rate < 10000 ? 2 : 1) :
			       hfk_format_count(rate / 1000);
}

static const char *outcome_text(const struct hfk_outcome *outcome)
{
	if (outcome->is_cure)
		return "The change worked.";
	if (outcome->paging == HFK_FELL && outcome->time != HFK_FELL)
		return "The change saved no time: it has only moved, or the program was waiting anyway.";
	if (outcome->paging == HFK_FELL)
		return "The change saved some time, but most of the paging's time has only moved.";
	if (outcome->time == HFK_SAME)
		return "The program is as fast as before.";
	return outcome->time == HFK_FELL ? "The program is faster." : "The program is slower.";
}

static void print_figures(const struct hfk_comparison *comparison, FILE *out)
{
	enum hfk_side side;

	fputc('\n', out);
	fprintf(out, FIGURES, "", "WALL TIME", "JOBS", "JOBS/S", "VERDICT", "COST OF PAGING");
	for (side = 0; side < HFK_SIDES; side++) {
		const struct hfk_report *report = comparison->reports[side];

		fprintf(out, FIGURES, side_names[side],
			hfk_format_duration(report->verdict.wall_ns).s,
			hfk_format_count(hfk_report_jobs(report)).s, rate_text(report).s,
			hfk_verdict_state_name(report->verdict.state),
			hfk_bounds_text(report->verdict.delay).s);
	}
}

static void print_verdict(const struct hfk_comparison *comparison, FILE *out)
{
	const struct hfk_report *before = comparison->reports[HFK_BEFORE];
	const struct hfk_report *after = comparison->reports[HFK_AFTER];
	enum hfk_style style = HFK_STYLE_HEADING;
	struct hfk_outcome outcome;
	enum hfk_side side;

	for (side = 0; side < HFK_SIDES; side++) {
		if (hfk_report_jobs(comparison->reports[side]))
			continue;
		hfk_print_styled(out, HFK_STYLE_WARNING, 0, 0,
				 "The two cannot be compared. In the capture from %s: %s",
				 side_names[side], hfk_headline(comparison->reports[side]).s);
		return;
	}
	outcome = hfk_outcome_of(comparison);
	if (outcome.is_cure)
		style = HFK_STYLE_GOOD;
	else if (outcome.time == HFK_ROSE || outcome.paging == HFK_ROSE)
		style = HFK_STYLE_BAD;
	hfk_print_styled(
		out, style, 0, 0, "%s%s",
		outcome.jobs == HFK_SAME ?
			"" :
			"The runs differ in their number of jobs, so this holds only if each job does the same work. ",
		outcome_text(&outcome));
	fprintf(out, "Time per job %s from %s to %s.\nPaging per job %s from %s to %s.\n",
		verb(outcome.time),
		hfk_format_duration(hfk_per_job(before->verdict.wall_ns, hfk_report_jobs(before)))
			.s,
		hfk_format_duration(hfk_per_job(after->verdict.wall_ns, hfk_report_jobs(after))).s,
		verb(outcome.paging), hfk_format_duration(hfk_paging_per_job(before)).s,
		hfk_format_duration(hfk_paging_per_job(after)).s);
	print_figures(comparison, out);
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

static void print_blind_spots(const struct hfk_comparison *comparison, FILE *out)
{
	const char *gap = "\n";
	enum hfk_side side;
	size_t i;

	for (side = 0; side < HFK_SIDES; side++) {
		const struct hfk_blind_spots *spots = &comparison->reports[side]->blind_spots;

		for (i = 0; i < spots->count; i++) {
			bool in_both = hfk_has_blind_spot(&comparison->reports[!side]->blind_spots,
							  spots->sentences[i]);

			if (in_both && side == HFK_AFTER)
				continue;
			fputs(gap, out);
			gap = "";
			hfk_print_styled(out, HFK_STYLE_WARNING, 0, 2, "Blind spot %s: %s",
					 in_both ? "in both" : side_names[side],
					 spots->sentences[i]);
		}
	}
}

int hfk_diff_text(const struct hfk_comparison *comparison, FILE *out)
{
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
	print_blind_spots(comparison, out);
	return 0;
}
