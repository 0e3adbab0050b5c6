// SPDX-License-Identifier: LGPL-2.1
/* The report on one screen: the verdict first, and the worst first. */
#include <inttypes.h>
#include <string.h>

#include "views/remedies/advice.h"
#include "views/report/calls.h"
#include "views/report/summary.h"
#include "output/clocks.h"
#include "output/gaps.h"
#include "output/notices.h"
#include "output/outputs.h"
#include "output/print.h"
#include "output/stacks.h"
#include "output/text/findings.h"
#include "output/text/profilers.h"
#include "output/text/report.h"
#include "output/text/rings.h"
#include "output/verdict.h"

#define SHOWN_UNCHARGED 2
#define SHOWN_SLOW_JOBS 3
#define SHOWN_COPIES 2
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

static bool lacks_paging(const struct hfk_report *report)
{
	return hfk_capture_fact(&report->analysis.capture, HFK_FACT_ABSENT "paging");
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

static void print_worst(const struct hfk_report *report, FILE *out)
{
	struct hfk_shown_stall shown[HFK_SHOWN_STALLS];
	size_t i;

	for (i = 0; i < min_u64(report->stall_count, HFK_SHOWN_STALLS); i++)
		shown[i] = (struct hfk_shown_stall){ .report = report, .index = i };
	hfk_print_stalls(out, shown, i, report->delayed_jobs);
}

static void print_findings(const struct hfk_report *report, struct hfk_symbols *symbols, FILE *out)
{
	struct hfk_finding_printer printer = { .out = out, .symbols = symbols, .whole = report };
	size_t i;

	if (report->verdict.state == HFK_VERDICT_POSSIBLE)
		hfk_print_possible(&printer, report, NULL);
	for (i = 0; i < report->findings.proven.count; i++)
		hfk_offer_finding(&printer, report, i, NULL);
	hfk_end_findings(&printer);
	if (report->verdict.state == HFK_VERDICT_DELAYED)
		hfk_print_possible(&printer, report, NULL);
}

static void print_gaps(const struct hfk_report *report, FILE *out)
{
	const struct hfk_gap *gap = report->gaps.items[0];
	struct hfk_long_text others = hfk_other_reasons_text(report);
	bool shows_gap = report->gaps.count > 1 && hfk_gap_ns(gap) >= HFK_FREEZE_NS &&
			 gap->parts[0].kind != HFK_KIND_PAGING;

	if (others.s[0] || shows_gap)
		fputc('\n', out);
	if (others.s[0])
		hfk_print_wrapped(out, 0, 2, "%s: %s.",
				  report->findings.possible.count &&
						  hfk_is_wide(report->verdict.delay) ?
					  "Between jobs, perhaps in part for such paging" :
					  "Not paging, between jobs",
				  others.s);
	if (shows_gap)
		hfk_print_wrapped(
			out, 0, 2, "The longest gap, of %s at %s s: %s.",
			hfk_format_duration(hfk_gap_ns(gap)).s,
			hfk_format_seconds(hfk_capture_at(&report->analysis.capture, gap->begin), 2)
				.s,
			hfk_parts_text(gap).s);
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

static void print_far_buffer(const struct hfk_report *report, FILE *out)
{
	const struct hfk_far_buffer *largest = &report->far_buffers.items[0];
	const struct hfk_capture *capture = &report->analysis.capture;

	if (!report->far_buffers.count)
		return;
	hfk_print_wrapped(out, 0, 0, "%s", hfk_far_buffer_summary(largest, capture).s);
	hfk_print_styled(out, HFK_STYLE_ADVICE, 2, 2, "%s",
			 hfk_far_buffer_advice(largest, capture).s);
	fputc('\n', out);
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
	const struct hfk_finding_list *list = &report->findings.uncharged;
	const struct hfk_analysis *analysis = &report->analysis;
	u64 startup_ns = hfk_startup_ns(analysis);
	struct hfk_long_text text = { "" };
	size_t i;

	if (startup_ns)
		fprintf(out, "Start-up: %s of paging, which is not counted.\n",
			hfk_format_duration(startup_ns).s);
	for (i = 0; i < min_u64(list->count, SHOWN_UNCHARGED); i++) {
		const struct hfk_finding *sum = list->items[i];
		const struct hfk_paging *paging = &sum->worst.paging;

		if (sum->ns < list->items[0]->ns / 4)
			break;
		hfk_append(&text, "%s%s of %s by %s %u", i ? "; " : "",
			   hfk_format_duration(sum->ns).s, hfk_cause_name(paging->cause),
			   sum->worst.owner->process_comm, sum->worst.owner->pid);
		if (strcmp(paging->mapping->name, HFK_NO_MAPPING) != 0)
			hfk_append(&text, " in %s", paging->mapping->name);
	}
	if (i)
		hfk_print_wrapped(out, 0, 2, "Not charged, since no job %s it: %s%s.",
				  report->blind_spots.count ? "was seen to wait for" : "waited for",
				  text.s, i < list->count ? "; and less elsewhere" : "");
}

void hfk_print_labelled(FILE *out, const struct hfk_labelled *worst,
			const struct hfk_labelled *next, const char *host)
{
	struct hfk_long_text text = hfk_labelled_summary(worst, next, host);

	if (text.s[0])
		hfk_print_wrapped(out, 0, 0, "%s", text.s);
}

int hfk_report_text(const struct hfk_report *report, FILE *out)
{
	const struct hfk_capture *capture = &report->analysis.capture;
	struct hfk_symbols *symbols = hfk_symbols_new();

	if (!symbols)
		return -1;
	hfk_print_styled(out,
			 hfk_verdict_style(&report->verdict, hfk_is_incomplete(&report->analysis)),
			 0, 0, "%s", hfk_headline(report).s);
	if (report->labelled.count)
		hfk_print_labelled(out, report->labelled.items,
				   report->labelled.count > 1 ? report->labelled.items + 1 : NULL,
				   NULL);
	print_findings(report, symbols, out);
	hfk_symbols_free(symbols);
	if (capture->profiled)
		hfk_print_profilers(out, report);
	if (lacks_paging(report)) {
		hfk_print_rings(out, &report->analysis.model);
	} else if (!hfk_has_device_delays(&report->device_delays)) {
		/* The device's own gaps and copies would say the same, and better. */
		print_gaps(report, out);
		print_worst(report, out);
	}
	fputc('\n', out);
	print_copies(report, out);
	print_far_buffer(report, out);
	print_slow_jobs(report, out);
	hfk_print_notices(out, &report->analysis.model.notices, report->analysis.capture.begin);
	if (!lacks_paging(report))
		print_uncharged(report, out);
	fprintf(out, "Lost: %s of %s events.\n", hfk_format_count(capture->lost).s,
		hfk_format_count(capture->events + capture->lost).s);
	hfk_print_blind_spots(out, &report->blind_spots);
	return 0;
}
