// SPDX-License-Identifier: LGPL-2.1
#include <string.h>

#include "views/report/summary.h"
#include "output/remedies.h"
#include "output/stacks.h"
#include "output/text/findings.h"
#include "output/verdict.h"

#define SHOWN_POSSIBLE 2
#define SHOWN_STACKS 3
#define SHOWN_FRAMES 6
#define TIME_WIDTH 9
#define INDENT (TIME_WIDTH + 2)

/* One fix may be needed at several places in the code. */
static void print_stacks(const struct hfk_finding_printer *printer,
			 struct hfk_finding *const *findings, const struct hfk_finding_group *group,
			 int indent)
{
	const struct hfk_note *shown[SHOWN_STACKS];
	size_t shown_count = 0, i, earlier;

	for (i = 0; i < group->count && shown_count < SHOWN_STACKS; i++) {
		const struct hfk_note *stack = findings[i]->worst.paging.stack;

		if (!stack || (i && findings[i]->gain.most < group->sum.gain.most / 10))
			continue;
		shown[shown_count] = stack;
		for (earlier = 0; strcmp(shown[earlier]->text, stack->text) != 0; earlier++)
			continue;
		if (earlier < shown_count)
			continue;
		if (shown_count++)
			hfk_print_wrapped(printer->out, indent, indent, "And here:");
		hfk_print_stack(printer->out, printer->symbols, stack, indent + 2, SHOWN_FRAMES);
	}
}

/* The first fix also gets the best remedy for the other audience. */
static void print_fix(struct hfk_finding_printer *printer, struct hfk_finding *const *findings,
		      const struct hfk_finding_group *group, const struct hfk_capture *capture,
		      int indent)
{
	const struct hfk_subject subject = hfk_subject_of(group, capture, printer->symbols);
	const struct hfk_remedy *best = hfk_next_remedy(&group->sum.circumstances, NULL),
				*other = best;
	struct hfk_long_text text = hfk_remedy_text(best, &subject);
	u64 before = printer->last_remedy;

	if (subject.place.s[0])
		hfk_print_wrapped(printer->out, indent, indent, "In %s:", subject.place.s);
	print_stacks(printer, findings, group, indent);
	printer->last_remedy = hfk_hash_string(0, text.s);
	hfk_print_styled(printer->out, HFK_STYLE_ADVICE, indent, indent, "Fix: %s",
			 printer->last_remedy == before ? "The same." : text.s);
	while (other && other->audience == best->audience)
		other = hfk_next_remedy(&group->sum.circumstances, other);
	if (other && !before)
		hfk_print_styled(printer->out, HFK_STYLE_ADVICE, indent, indent,
				 "Or, %s the program: %s",
				 other->audience == HFK_FOR_ADMIN ? "with no change to" : "in",
				 hfk_remedy_text(other, &subject).s);
}

static struct hfk_long_text on_host(const char *host)
{
	struct hfk_long_text text = { "" };

	if (host)
		hfk_append(&text, "On %s, ", host);
	return text;
}

static struct hfk_long_text hidden_text(const struct hfk_finding *sum)
{
	struct hfk_long_text text = { "" };

	if (sum->gain.most < sum->ns / 10 * 9)
		hfk_append(&text, " That took %s, but %s hid %s.", hfk_format_duration(sum->ns).s,
			   sum->starved_ns < sum->ns / 10 * 9 ? "the GPU's other work" :
								"other waits",
			   sum->gain.most ? "the rest" : "it");
	return text;
}

void hfk_offer_finding(struct hfk_finding_printer *printer, const struct hfk_report *report,
		       size_t index, const char *host)
{
	const struct hfk_finding_list *list = &report->findings.proven;
	const struct hfk_capture *capture = &report->analysis.capture;
	const struct hfk_verdict *verdict = &printer->whole->verdict;
	struct hfk_finding_group group;
	u64 ns;

	if (index && list->items[index - 1]->fix == list->items[index]->fix)
		return;
	group = hfk_finding_group_at(list, index);
	ns = max_u64(group.sum.gain.least, verdict->state == HFK_VERDICT_MINOR ? group.sum.ns : 0);
	printer->first_ns = printer->first_ns ?: max_u64(ns, verdict->delay.most / 2);
	/* Beside a large delay, a fix of under 5% is noise. */
	if (printer->shown == (verdict->state == HFK_VERDICT_DELAYED ? HFK_SHOWN_FIXES : 1) ||
	    ns < max_u64(report->min_stall_ns, 1) || ns < printer->first_ns / 20) {
		printer->left += group.count;
		printer->left_ns += group.sum.gain.least;
		return;
	}
	printer->first_of[printer->shown] = list->items[index];
	if (!printer->shown++)
		fputc('\n', printer->out);
	hfk_print_wrapped(printer->out, 0, INDENT, "%*s  %s%s%s", TIME_WIDTH,
			  hfk_format_duration(group.sum.gain.least).s, on_host(host).s,
			  hfk_group_summary(&group, capture).s, hidden_text(&group.sum).s);
	print_fix(printer, list->items + index, &group, capture, INDENT);
}

void hfk_end_findings(const struct hfk_finding_printer *printer)
{
	if (printer->shown &&
	    printer->left_ns >= max_u64(printer->whole->min_stall_ns, printer->first_ns / 100 + 1))
		hfk_print_wrapped(printer->out, 0, INDENT,
				  "%*s  in %s smaller finding%s, which --json lists.", TIME_WIDTH,
				  hfk_format_duration(printer->left_ns).s,
				  hfk_format_count(printer->left).s, hfk_plural(printer->left));
}

static bool was_shown(const struct hfk_finding_printer *printer, const struct hfk_finding *finding)
{
	size_t i;

	for (i = 0; i < printer->shown; i++)
		if (printer->first_of[i]->fix == finding->fix)
			return true;
	return false;
}

void hfk_print_possible(struct hfk_finding_printer *printer, const struct hfk_report *report,
			const char *host)
{
	const struct hfk_finding_list *list = &report->findings.possible;
	const struct hfk_capture *capture = &report->analysis.capture;
	struct hfk_long_text unseen = hfk_unseen_text(report);
	struct hfk_finding_group group;
	size_t shown, next = 0;
	FILE *out = printer->out;

	if (unseen.s[0]) {
		fputc('\n', out);
		hfk_print_wrapped(out, 0, 2, "%s", unseen.s);
	}
	for (shown = 0; shown < SHOWN_POSSIBLE && next < list->count;
	     shown++, next += group.count) {
		const struct hfk_bounds *gain = &group.sum.gain;

		group = hfk_finding_group_at(list, next);
		if (gain->most - gain->least < report->verdict.delay.most / 10)
			break;
		fputc('\n', out);
		if (was_shown(printer, &group.sum)) {
			hfk_print_wrapped(out, 0, 2, "Possibly %s more of that %s. %s",
					  hfk_format_duration(gain->most - gain->least).s,
					  hfk_cause_name(group.sum.worst.paging.cause),
					  hfk_doubt_text(group.sum.doubt));
			continue;
		}
		hfk_print_wrapped(out, 0, 2, "Possibly %s%s: %s%s %s",
				  hfk_format_duration(gain->most - gain->least).s,
				  report->verdict.delay.least >= report->min_stall_ns ? " more" :
											"",
				  on_host(host).s, hfk_group_summary(&group, capture).s,
				  hfk_doubt_text(group.sum.doubt));
		print_fix(printer, list->items + next, &group, capture, 2);
	}
}
