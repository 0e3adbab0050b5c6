// SPDX-License-Identifier: LGPL-2.1
/* The report on one screen: the verdict first, and the worst first. */
#include <inttypes.h>
#include <string.h>

#include "views/report/advice.h"
#include "views/report/calls.h"
#include "views/report/summary.h"
#include "output/clocks.h"
#include "output/notices.h"
#include "output/outputs.h"
#include "output/print.h"
#include "output/stacks.h"
#include "output/text/report.h"
#include "output/text/rings.h"

#define SHOWN_FINDINGS 3
#define SHOWN_SLOW_JOBS 3
#define SHOWN_COPIES 2
#define SHOWN_FRAMES 6
#define COLUMN_GAP 2
#define LEAST_NAME_WIDTH 7

enum column {
	JOB,
	AT,
	PROCESS,
	TOTAL,
	PAGING,
	OTHER,
	CAUSE,
	COLUMN_COUNT
};

struct row {
	char cells[COLUMN_COUNT][80];
};

static const char *idleness(const struct hfk_report *report, char *text, size_t size)
{
	bool one = report->delayed_jobs == 1;

	if (report->unseen_delay_ns)
		return "";
	if (report->starved_ns >= report->delay_ns / 10 * 9)
		return one ? " Its ring sat idle meanwhile." : " Their rings sat idle meanwhile.";
	if (!report->starved_ns)
		return one ? " Its ring had other work meanwhile." :
			     " Their rings had other work meanwhile.";
	snprintf(text, size, " %s other work for part of that: a fix gives back %s.",
		 one ? "Its ring had" : "Their rings had",
		 hfk_format_duration(report->starved_ns).s);
	return text;
}

/* "1 of 6 traced calls and 0 of 6 GPU jobs", or with no delay "6 traced calls and 6 GPU jobs" */
static struct hfk_long_text jobs_text(const struct hfk_report *report)
{
	u64 calls = report->analysis.watched_calls, others = report->analysis.watched_jobs - calls;
	struct hfk_long_text text = { "" };

	if (calls && report->delayed_jobs)
		hfk_append(&text, "%s of ", hfk_format_count(report->delayed_calls).s);
	if (calls)
		hfk_append(&text, "%s traced call%s%s", hfk_format_count(calls).s,
			   hfk_plural(calls), others ? " and " : "");
	if (others && report->delayed_jobs)
		hfk_append(&text, "%s of ",
			   hfk_format_count(report->delayed_jobs - report->delayed_calls).s);
	if (others)
		hfk_append(&text, "%s GPU job%s", hfk_format_count(others).s, hfk_plural(others));
	return text;
}

static bool lacks_paging(const struct hfk_report *report)
{
	return hfk_capture_fact(&report->analysis.capture, HFK_FACT_ABSENT "paging");
}

struct hfk_long_text hfk_verdict(const struct hfk_report *report)
{
	const struct hfk_analysis *analysis = &report->analysis;
	u64 jobs = analysis->watched_jobs;
	struct hfk_long_text verdict = { "" };
	char text[160];

	if (lacks_paging(report))
		hfk_append(
			&verdict, "Paging was not recorded, so nothing can be said of it. %s",
			analysis->capture.is_from_ftrace ?
				"To record it, use 'sudo hfkread run -- PROGRAM', or load hfkmod and add '-e hfk' to 'trace-cmd record'." :
				"'hfkread doctor' on that machine says why.");
	else if (!jobs)
		hfk_append(
			&verdict,
			"No GPU work was seen%s, so there is nothing to judge. This is not a clean result.",
			report->is_filtered	 ? " within the filters" :
			analysis->unwatched_jobs ? " from a watched process" :
						   "");
	else if (!report->delayed_jobs)
		hfk_append(&verdict, "%s delayed none of %s by %s or more.",
			   hfk_is_incomplete(analysis) ?
				   "The capture has gaps. In what it holds, host paging" :
				   "Host paging",
			   jobs_text(report).s, hfk_format_duration(report->min_stall_ns).s);
	else
		hfk_append(&verdict, "Host paging delayed %s, by %s%s.%s", jobs_text(report).s,
			   hfk_format_duration(report->delay_ns).s,
			   report->delayed_jobs > 1 ? " in all" : "",
			   idleness(report, text, sizeof(text)));
	return verdict;
}

static enum hfk_style verdict_style(const struct hfk_report *report)
{
	if (report->delayed_jobs)
		return HFK_STYLE_BAD;
	return hfk_report_jobs(report) && !hfk_is_incomplete(&report->analysis) ? HFK_STYLE_GOOD :
										  HFK_STYLE_WARNING;
}

static void fill_process(struct row *row, const struct hfk_task *task, size_t width)
{
	size_t pid_width = snprintf(NULL, 0, " %u", task->pid);

	snprintf(
		row->cells[PROCESS], sizeof(row->cells[0]), "%s %u",
		hfk_fitted(task->process_comm, max_u64(sub_sat(width, pid_width), LEAST_NAME_WIDTH))
			.s,
		task->pid);
}

static const struct hfk_stall *stall_of(const struct hfk_shown_stall *shown)
{
	return &shown->report->stalls[shown->index];
}

/* A job's numbers mean something only on its host, so the two share a cell. */
static void fill_row(struct row *row, const struct hfk_shown_stall *shown, int host_width)
{
	const struct hfk_stall *stall = stall_of(shown);
	const struct hfk_charge *worst = &stall->path.charges[0];
	const size_t size = sizeof(row->cells[0]);
	u64 total = stall->end - stall->begin;

	snprintf(row->cells[JOB], size, "%-*s%" PRIu64 ":%" PRIu64, host_width,
		 hfk_fitted(shown->host ?: "", HFK_HOST_WIDTH).s, stall->context, stall->seqno);
	snprintf(row->cells[AT], size, "%s s",
		 hfk_format_seconds(hfk_capture_at(&shown->report->analysis.capture, stall->begin),
				    2)
			 .s);
	fill_process(row, stall->task, size - 1);
	snprintf(row->cells[TOTAL], size, "%s%s", stall->inexact ? "~" : "",
		 hfk_format_duration(total).s);
	if (hfk_is_inherited(worst))
		snprintf(row->cells[PAGING], size, "(%s)",
			 hfk_format_duration(stall->path.inherited_ns).s);
	else
		snprintf(row->cells[PAGING], size, "%s",
			 hfk_format_duration(stall->path.paging_ns).s);
	snprintf(row->cells[OTHER], size, "%s",
		 hfk_format_duration(
			 sub_sat(total, stall->path.paging_ns + stall->path.inherited_ns))
			 .s);
	snprintf(row->cells[CAUSE], size, "%s, %s", hfk_cause_name(worst->paging.cause),
		 hfk_link_name(worst->link));
}

/* What does not fit goes on a second line: the buffer, or the cause and the buffer. */
static void print_row(FILE *out, const struct row *row, const int widths[], int first_line,
		      const struct hfk_stall *stall)
{
	int column;

	if (!stall)
		hfk_set_style(out, HFK_STYLE_HEADING);
	for (column = 0; column < first_line - 1; column++)
		fprintf(out, "%-*s", widths[column] + COLUMN_GAP, row->cells[column]);
	fputs(row->cells[column], out);
	if (!stall)
		hfk_set_style(out, HFK_STYLE_PLAIN);
	fputc('\n', out);
	if (!stall)
		return;
	hfk_print_wrapped(
		out, widths[JOB] + COLUMN_GAP, widths[JOB] + COLUMN_GAP, "%s%sin %s%s",
		first_line > CAUSE ? "" : row->cells[CAUSE], first_line > CAUSE ? "" : ", ",
		hfk_buffer_text(&stall->path.charges[0].paging).s, hfk_range_text(stall->range).s);
}

/* Returns the width of the first @columns. */
static int measure(const struct row rows[], size_t count, int widths[], int columns)
{
	int column, width = -COLUMN_GAP;
	size_t i;

	for (column = 0; column < columns; column++) {
		widths[column] = 0;
		for (i = 0; i < count; i++)
			widths[column] =
				(int)max_u64(widths[column], strlen(rows[i].cells[column]));
		width += widths[column] + COLUMN_GAP;
	}
	return width;
}

/* The width of the hosts' column with the gap after it, and 0 without hosts. */
static int measure_hosts(const struct hfk_shown_stall shown[], size_t count)
{
	size_t width = strlen("HOST"), i;

	for (i = 0; i < count && shown[i].host; i++)
		width = max_u64(width, strlen(hfk_fitted(shown[i].host, HFK_HOST_WIDTH).s));
	return shown[0].host ? (int)width + COLUMN_GAP : 0;
}

void hfk_print_stalls(FILE *out, const struct hfk_shown_stall shown[], size_t count, u64 total)
{
	struct row rows[1 + HFK_SHOWN_STALLS] = {
		{ { "", "AT", "PROCESS", "TOTAL", "PAGING", "OTHER", "CAUSE" } },
	};
	int widths[COLUMN_COUNT], host_width, column = COLUMN_COUNT;
	size_t over, i;

	if (!count)
		return;
	host_width = measure_hosts(shown, count);
	snprintf(rows[0].cells[JOB], sizeof(rows[0].cells[JOB]), "%-*sJOB", host_width,
		 host_width ? "HOST" : "");
	for (i = 0; i < count; i++)
		fill_row(&rows[i + 1], &shown[i], host_width);
	while (column > (host_width ? OTHER : CAUSE) &&
	       measure(rows, 1 + count, widths, column) > HFK_COLUMNS)
		column--;
	over = sub_sat(measure(rows, 1 + count, widths, column), HFK_COLUMNS);
	for (i = 0; i < count; i++)
		fill_process(&rows[i + 1], stall_of(&shown[i])->task,
			     sub_sat(widths[PROCESS], over));
	measure(rows, 1 + count, widths, column);

	fputc('\n', out);
	print_row(out, &rows[0], widths, column, NULL);
	for (i = 0; i < count; i++) {
		const struct hfk_stall *stall = stall_of(&shown[i]);

		print_row(out, &rows[i + 1], widths, column, stall);
		if (stall->engine->call)
			hfk_print_wrapped(out, widths[JOB] + COLUMN_GAP, widths[JOB] + COLUMN_GAP,
					  "%s",
					  hfk_call_text(stall->engine, &stall->call,
							stall->end - stall->submit, &stall->path)
						  .s);
	}
	if (total > count)
		fprintf(out, "and %s more, which --json lists\n",
			hfk_format_count(total - count).s);
}

void hfk_offer_finding(struct hfk_finding_printer *printer, const struct hfk_report *report,
		       size_t index, const char *host)
{
	const struct hfk_capture *capture = &report->analysis.capture;
	const struct hfk_finding *finding = report->findings[index];
	FILE *out = printer->out;

	if (!printer->offered++)
		printer->first_ns = finding->ns;
	/* Beside a large finding, one of under 5% is noise. */
	if (printer->shown == SHOWN_FINDINGS || finding->ns < report->min_stall_ns ||
	    finding->ns < printer->first_ns / 20) {
		printer->left_ns += finding->ns;
		return;
	}
	printer->shown++;
	fputc('\n', out);
	hfk_print_wrapped(out, 0, 0, "%s%s%s%s", host ? "On " : "", host ?: "", host ? ", " : "",
			  hfk_finding_summary(finding, capture).s);
	hfk_print_stack(out, printer->symbols, finding->worst.paging.stack, 4, SHOWN_FRAMES);
	hfk_print_styled(out, HFK_STYLE_ADVICE, 2, 2, "%s", hfk_finding_advice(finding, capture).s);
}

void hfk_end_findings(const struct hfk_finding_printer *printer, const struct hfk_report *report)
{
	size_t left = printer->offered - printer->shown;

	fputc('\n', printer->out);
	if (printer->left_ns >= max_u64(report->min_stall_ns, 1))
		hfk_print_wrapped(printer->out, 0, 2,
				  "Also charged: %s in %s smaller finding%s, which --json lists.",
				  hfk_format_duration(printer->left_ns).s, hfk_format_count(left).s,
				  hfk_plural(left));
}

static void print_worst(const struct hfk_report *report, struct hfk_symbols *symbols, FILE *out)
{
	struct hfk_finding_printer printer = { .out = out, .symbols = symbols };
	struct hfk_shown_stall shown[HFK_SHOWN_STALLS];
	size_t i;

	for (i = 0; i < min_u64(report->stall_count, HFK_SHOWN_STALLS); i++)
		shown[i] = (struct hfk_shown_stall){ .report = report, .index = i };
	hfk_print_stalls(out, shown, i, report->delayed_jobs);
	for (i = 0; i < report->finding_count; i++)
		hfk_offer_finding(&printer, report, i, NULL);
	hfk_end_findings(&printer, report);
}

static void print_copies(const struct hfk_report *report, FILE *out)
{
	size_t shown = min_u64(report->copies_count, SHOWN_COPIES), i;

	for (i = 0; i < shown; i++) {
		hfk_print_wrapped(out, 0, 0, "%s", hfk_copies_summary(&report->copies[i]).s);
		hfk_print_styled(out, HFK_STYLE_ADVICE, 2, 2, "%s",
				 hfk_copies_advice(&report->copies[i]).s);
		fputc('\n', out);
	}
	if (report->copies_count > shown)
		fprintf(out, "Also: %s more such copies, which --json lists.\n",
			hfk_format_count(report->copies_count - shown).s);
}

static void print_slow_jobs(const struct hfk_report *report, FILE *out)
{
	size_t shown = min_u64(report->slow_jobs, SHOWN_SLOW_JOBS);
	char list[512] = "";
	size_t used = 0, i;

	if (!shown)
		return;
	for (i = 0; i < shown; i++) {
		const struct hfk_stall *job = &report->slow[i];

		used += snprintf(list + used, sizeof(list) - used,
				 "%s%" PRIu64 ":%" PRIu64 " (%s%s%.60s)", i ? ", " : "",
				 job->context, job->seqno,
				 hfk_format_duration(job->end - job->start).s,
				 job->engine->call ? " in " : "",
				 hfk_engine_symbol(job->engine)	      ?:
					 job->engine->rules->software ? "" :
									" on the device");
	}
	if (report->slow_jobs > shown)
		snprintf(list + used, sizeof(list) - used, ", and %s more",
			 hfk_format_count(report->slow_jobs - shown).s);
	hfk_print_wrapped(out, 0, 2, "Slow, but not host paging: %s.", list);
}

static void print_uncharged(const struct hfk_report *report, FILE *out)
{
	const struct hfk_analysis *analysis = &report->analysis;
	const struct hfk_unproven *worst = report->unproven[0];
	u64 startup_ns = hfk_startup_ns(analysis), unproven_ns = analysis->walker.unproven.ns;
	u64 other_ns = sub_sat(hfk_uncharged_ns(analysis), startup_ns);

	if (startup_ns)
		fprintf(out, "Start-up: %s of paging%s.\n", hfk_format_duration(startup_ns).s,
			analysis->watched_jobs ? " before the first job" : "");
	if (report->unproven_count && unproven_ns >= report->min_stall_ns) {
		hfk_print_wrapped(
			out, 0, 2,
			"Unproven: %s of paging on other threads, which matters only if the submitter spun or polled for them. The most: %s, %s, %s.",
			hfk_format_duration(unproven_ns).s, hfk_thread_text(worst->task).s,
			hfk_cause_name(worst->cause), hfk_format_duration(worst->ns).s);
		other_ns = sub_sat(other_ns, unproven_ns);
	}
	hfk_print_wrapped(out, 0, 2, "Not charged: %s of paging that no job %s.",
			  hfk_format_duration(other_ns).s,
			  report->blind_spots.count ? "was seen to wait for" : "waited for");
}

int hfk_report_text(const struct hfk_report *report, FILE *out)
{
	const struct hfk_capture *capture = &report->analysis.capture;
	struct hfk_symbols *symbols = hfk_symbols_new();

	if (!symbols)
		return -1;
	hfk_print_styled(out, verdict_style(report), 0, 0, "%s", hfk_verdict(report).s);
	if (lacks_paging(report))
		hfk_print_rings(out, &report->analysis.model);
	print_worst(report, symbols, out);
	hfk_symbols_free(symbols);
	print_copies(report, out);
	print_slow_jobs(report, out);
	hfk_print_notices(out, &report->analysis.model.notices, report->analysis.capture.begin);
	if (!lacks_paging(report))
		print_uncharged(report, out);
	fprintf(out, "Lost: %s of %s events.\n", hfk_format_count(capture->lost).s,
		hfk_format_count(capture->events + capture->lost).s);
	hfk_print_blind_spots(out, &report->blind_spots);
	return 0;
}
