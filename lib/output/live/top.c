// SPDX-License-Identifier: LGPL-2.1
#include <inttypes.h>

#include "views/report/summary.h"
#include "output/gaps.h"
#include "output/print.h"
#include "output/live/top.h"

/* The name comes last, so that no width of it can shift a column. */
#define PROCESS_ROW "%7s %6s %8s %9s %6s %4s %4s %-13s %s\n"
#define STALL_ROW "%-14s %10s %9s %10s  %s%s%s\n"

static struct hfk_text number(u64 value, const char *unit)
{
	struct hfk_text text;

	snprintf(text.s, sizeof(text.s), "%" PRIu64 "%s", value, unit);
	return text;
}

/* In at most four characters. */
static struct hfk_text brief(u64 count)
{
	static const char *const units[] = { "", "k", "M", "G", "T", "P", "E" };
	size_t i = 0;

	for (; count >= (i ? 1000 : 10000); i++)
		count /= 1000;
	return number(count, units[i]);
}

static struct hfk_text age(u64 ns)
{
	u64 seconds = ns / NS_PER_S;

	if (seconds < 120)
		return number(seconds, "s");
	return seconds < 7200 ? number(seconds / 60, "m") : number(seconds / 3600, "h");
}

static struct hfk_text rate(u64 count, u64 ns)
{
	u64 tenths = (mul_div(count, 20 * NS_PER_S, ns) + 1) / 2;

	return tenths < 100 ? hfk_format_seconds(tenths * (NS_PER_S / 10), 1) :
			      brief((tenths + 5) / 10);
}

void hfk_top_summary(const struct hfk_live_analysis *live, FILE *out)
{
	const struct hfk_capture *capture = &live->analysis.capture;
	const struct hfk_sums *host = &live->totals.host;

	fprintf(out, "At %s s: ", hfk_format_seconds(sub_sat(live->now, capture->begin), 1).s);
	if (hfk_capture_fact(capture, HFK_FACT_ABSENT "paging"))
		fprintf(out, "%s job%s; paging is not recorded", hfk_format_count(host->jobs).s,
			hfk_plural(host->jobs));
	else if (!host->jobs)
		fputs("no GPU work has been seen", out);
	else
		fprintf(out, "%s job%s, %s stall%s, %s of paging", hfk_format_count(host->jobs).s,
			hfk_plural(host->jobs), hfk_format_count(host->stalls).s,
			hfk_plural(host->stalls), hfk_format_duration(live->analysis.charged_ns).s);
	fprintf(out, "; lost %s of %s events.\n", hfk_format_count(capture->lost).s,
		hfk_format_count(capture->events + capture->lost).s);
	if (host->delay.most >= max_u64(live->min_stall_ns, 1))
		fprintf(out, "Host paging has cost these programs %s.\n",
			hfk_bounds_text(host->delay).s);
}

static void print_process(const struct hfk_live_analysis *live, const struct hfk_figures *figures,
			  FILE *out)
{
	bool lacks_paging = hfk_capture_fact(&live->analysis.capture, HFK_FACT_ABSENT "paging");
	const struct hfk_activity *activity = &live->activity;

	fprintf(out, PROCESS_ROW, number(figures->pid, "").s,
		rate(figures->interval_jobs, activity->interval_ns).s,
		hfk_format_duration(figures->p99_ns).s,
		lacks_paging ? "-" : hfk_format_duration(figures->paging_ns).s,
		lacks_paging ? "-" : brief(figures->stalls).s,
		figures->stalls ? age(sub_sat(activity->sampled_at, figures->last_stall)).s : "-",
		brief(figures->cut_jobs).s,
		figures->paging_ns ? hfk_cause_name(figures->cause) : "-",
		hfk_printable(figures->name).s);
}

size_t hfk_top_processes(const struct hfk_live_analysis *live, bool only_busy, pid_t *pids,
			 FILE *out)
{
	const struct hfk_activity *activity = &live->activity;
	size_t count = 0, i;

	for (i = 0; i < activity->sample_count; i++) {
		if (only_busy && !activity->sample[i].interval_jobs)
			continue;
		if (!count)
			fprintf(out, PROCESS_ROW, "PID", "JOBS/S", "P99", "PAGING", "STALLS", "AGO",
				"CUT", "CAUSE", "PROCESS");
		print_process(live, &activity->sample[i], out);
		if (pids)
			pids[count] = (pid_t)activity->sample[i].pid;
		count++;
	}
	return count;
}

static void print_stall(const struct hfk_latest_stall *stall, u64 origin, FILE *out)
{
	const struct hfk_stall *job = &stall->job;
	struct hfk_text name, at, total, paging;

	snprintf(name.s, sizeof(name.s), "%" PRIu64 ":%" PRIu64, job->context, job->seqno);
	snprintf(at.s, sizeof(at.s), "%s s", hfk_format_seconds(sub_sat(job->begin, origin), 2).s);
	snprintf(total.s, sizeof(total.s), "%s%s", job->inexact ? "~" : "",
		 hfk_format_duration(job->end - job->begin).s);
	if (hfk_is_inherited(&stall->worst))
		snprintf(paging.s, sizeof(paging.s), "(%s)",
			 hfk_format_duration(job->path.inherited_ns).s);
	else
		paging = hfk_format_duration(job->path.paging_ns);
	fprintf(out, STALL_ROW, name.s, at.s, total.s, paging.s,
		hfk_cause_name(stall->worst.paging.cause), ", ", hfk_link_name(stall->worst.link));
	fprintf(out, "    in %s\n", hfk_buffer_text(&stall->worst.paging).s);
}

static void print_verdict(const struct hfk_live_analysis *live, const struct hfk_figures *figures,
			  FILE *out)
{
	struct hfk_gap sums = { 0 };
	enum hfk_kind kind;

	if (figures->delay.most >= max_u64(live->min_stall_ns, 1))
		fprintf(out, "Host paging has cost it %s.\n", hfk_bounds_text(figures->delay).s);
	for (kind = 0; kind < HFK_KINDS; kind++) {
		hfk_gap_add(&sums, (struct hfk_gap_part){ figures->gap_ns[kind], .kind = kind });
		sums.end += figures->gap_ns[kind];
	}
	hfk_gap_sort(&sums);
	if (sums.count)
		hfk_print_wrapped(out, 0, 2, "Between its jobs: %s.", hfk_parts_text(&sums).s);
}

void hfk_top_stalls(const struct hfk_live_analysis *live, u32 pid, FILE *out)
{
	const struct hfk_active_process *process = hfk_activity_find(&live->activity, pid);
	u64 stalls = process ? process->figures.stalls : 0, i;

	if (!stalls) {
		fprintf(out, "No stall of process %u is known.\n", pid);
		if (process)
			print_verdict(live, &process->figures, out);
		return;
	}
	fprintf(out, "%s %u has had %s stall%s. The latest first:\n",
		hfk_printable(process->figures.name).s, pid, hfk_format_count(stalls).s,
		hfk_plural(stalls));
	fprintf(out, STALL_ROW, "JOB", "AT", "TOTAL", "PAGING", "CAUSE", "", "");
	for (i = 1; i <= min_u64(stalls, HFK_LATEST_STALLS); i++)
		print_stall(&process->stalls[(stalls - i) % HFK_LATEST_STALLS],
			    live->analysis.capture.begin, out);
	print_verdict(live, &process->figures, out);
}
