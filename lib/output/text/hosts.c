// SPDX-License-Identifier: LGPL-2.1
/* The report of a merged capture: the hosts side by side, and then the worst of them all. */
#include <stdlib.h>
#include <string.h>

#include "views/report/stall_histogram.h"
#include "output/clocks.h"
#include "output/hosts.h"
#include "output/outputs.h"
#include "output/print.h"
#include "output/stacks.h"
#include "output/text/findings.h"
#include "output/text/report.h"
#include "output/verdict.h"

#define SHOWN_HOSTS 16
#define SHOWN_SPOTS 8

struct spot_printer {
	FILE *out;
	size_t count;
};

static char mark_of(const struct hfk_host_report *host, size_t bin, u64 width)
{
	if (host->bins[bin])
		return host->bins[bin] >= width / 2 ? '#' : '+';
	return host->member->at / width <= bin && bin <= hfk_member_until(host->member) / width ?
		       '.' :
		       ' ';
}

static void print_host(FILE *out, const struct hfk_host_report *host, int name_width, u64 span)
{
	const struct hfk_report *report = host->report;
	bool was_judged = hfk_report_jobs(report);
	char histogram[HFK_HOST_BINS];
	int length = 0, bin;

	for (bin = 0; bin < HFK_HOST_BINS; bin++) {
		histogram[bin] =
			mark_of(host, bin, hfk_stall_histogram_bin_ns(span, HFK_HOST_BINS));
		length = histogram[bin] == ' ' ? length : bin + 1;
	}
	fprintf(out, "%-*s  %9s  %9s  %.*s\n", name_width,
		hfk_fitted(host->member->name, HFK_HOST_WIDTH).s,
		was_judged ? hfk_format_count(report->delayed_jobs).s : "unknown",
		was_judged ? hfk_format_duration(report->stall_paging_ns).s : "unknown", length,
		histogram);
}

/* The most delayed are shown, in the order in which they were merged. */
static bool is_shown(const struct hfk_hosts *hosts, const struct hfk_host_report *host)
{
	const struct hfk_host_report *other;
	size_t worse = 0;

	hfk_for_each_host(other, hosts)
		worse += other->report->stall_paging_ns > host->report->stall_paging_ns ||
			 (other->report->stall_paging_ns == host->report->stall_paging_ns &&
			  other < host);
	return worse < SHOWN_HOSTS;
}

static void print_hosts(FILE *out, const struct hfk_hosts *hosts)
{
	int width = hfk_host_column_width(&hosts->merged);
	const struct hfk_host_report *host;

	fputc('\n', out);
	hfk_set_style(out, HFK_STYLE_HEADING);
	fprintf(out, "%-*s  %9s  %9s  0 s%*s s", width, "HOST", "STALLS", "PAGING",
		HFK_HOST_BINS - (int)strlen("0 s s"), hfk_format_seconds(hosts->merged.span, 2).s);
	hfk_set_style(out, HFK_STYLE_PLAIN);
	fputc('\n', out);
	hfk_for_each_host(host, hosts)
		if (is_shown(hosts, host))
			print_host(out, host, width, hosts->merged.span);
	if (hosts->count > SHOWN_HOSTS)
		fprintf(out, "and %zu more with no more paging, which --json lists\n",
			hosts->count - SHOWN_HOSTS);
	fputs("(. recorded   + a stall paged   # for half of that time or more)\n", out);
}

static const struct hfk_labelled *labelled_at(const struct hfk_ranked *item)
{
	return &item->host->report->labelled.items[item->index];
}

static int print_late_rank(FILE *out, const struct hfk_report *report)
{
	size_t count;
	struct hfk_ranked *items = hfk_rank_items(report, HFK_LIST_LABELLED, &count);

	if (!items)
		return -1;
	if (count)
		hfk_print_labelled(out, labelled_at(items),
				   count > 1 ? labelled_at(items + 1) : NULL,
				   items->host->member->name);
	free(items);
	return 0;
}

static int print_stalls(FILE *out, const struct hfk_report *report)
{
	struct hfk_shown_stall shown[HFK_SHOWN_STALLS];
	size_t count, i;
	struct hfk_ranked *items = hfk_rank_items(report, HFK_LIST_STALLS, &count);

	if (!items)
		return -1;
	for (i = 0; i < min_u64(count, HFK_SHOWN_STALLS); i++)
		shown[i] = (struct hfk_shown_stall){ items[i].host->report, items[i].index,
						     items[i].host->member->name };
	hfk_print_stalls(out, shown, i, report->delayed_jobs);
	free(items);
	return 0;
}

static int print_findings(FILE *out, const struct hfk_report *report)
{
	struct hfk_finding_printer printer = { .out = out,
					       .symbols = hfk_symbols_new(),
					       .whole = report };
	struct hfk_ranked *items;
	size_t count, i;

	if (!printer.symbols)
		return -1;
	items = hfk_rank_items(report, HFK_LIST_FINDINGS, &count);
	for (i = 0; items && i < count; i++)
		hfk_offer_finding(&printer, items[i].host->report, items[i].index,
				  items[i].host->member->name);
	hfk_end_findings(&printer);
	if (report->verdict.state >= HFK_VERDICT_POSSIBLE)
		hfk_print_possible(&printer, hfk_worst_host(report)->report,
				   hfk_worst_host(report)->member->name);
	fputc('\n', out);
	hfk_symbols_free(printer.symbols);
	free(items);
	return items ? 0 : -1;
}

static void print_spot(void *owner, const char *sentence)
{
	struct spot_printer *printer = owner;

	if (printer->count++ < SHOWN_SPOTS)
		hfk_print_styled(printer->out, HFK_STYLE_WARNING, 0, 2, "Blind spot: %s", sentence);
}

static void print_rest(FILE *out, const struct hfk_report *report)
{
	struct spot_printer spots = { .out = out };
	const struct hfk_host_report *host;
	u64 lost = 0, events = 0;

	hfk_for_each_host(host, report->hosts) {
		lost += host->report->analysis.capture.lost;
		events += host->report->analysis.capture.events;
	}
	hfk_print_wrapped(out, 0, 2, "%s", hfk_clock_text(&report->hosts->merged).s);
	fputs("For the rest of one host's report, or to explain its job, add --host NAME.\n", out);
	fprintf(out, "Lost: %s of %s events.\n", hfk_format_count(lost).s,
		hfk_format_count(events + lost).s);
	hfk_each_hosts_spot(report, print_spot, &spots);
	if (spots.count > SHOWN_SPOTS)
		fprintf(out, "Blind spots: %zu more, which --json lists.\n",
			spots.count - SHOWN_SPOTS);
}

int hfk_hosts_text(const struct hfk_report *report, FILE *out)
{
	hfk_print_styled(out, hfk_verdict_style(&report->verdict, hfk_hosts_are_incomplete(report)),
			 0, 0, "%s", hfk_hosts_verdict(report).s);
	if (print_late_rank(out, report))
		return -1;
	print_hosts(out, report->hosts);
	if (print_stalls(out, report) || print_findings(out, report))
		return -1;
	print_rest(out, report);
	return 0;
}
