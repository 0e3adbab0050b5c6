// SPDX-License-Identifier: LGPL-2.1
#include <inttypes.h>

#include "views/fence_list.h"
#include "output/outputs.h"
#include "output/print.h"

#define INDENT 15
#define SHOWN_OVERLAPS 4

struct printer {
	FILE *out;
	u64 count;
};

static struct hfk_task_text signaller_text(const struct hfk_fence *fence)
{
	return fence->is_signaller_known ?
		       hfk_thread_text(fence->signaller) :
		       (struct hfk_task_text){ "an unknown thread or interrupt" };
}

static void print_lifetime(FILE *out, const struct hfk_fence *fence, u64 origin)
{
	if (fence->timeline)
		hfk_print_styled(out, HFK_STYLE_HEADING, 0, INDENT,
				 "%" PRIu64 ":%" PRIu64 " on %s %s, created at %s s by %s",
				 fence->context, fence->seqno, fence->timeline->driver,
				 fence->timeline->name,
				 hfk_format_seconds(sub_sat(fence->init, origin), 6).s,
				 hfk_thread_text(fence->creator).s);
	else
		hfk_print_styled(out, HFK_STYLE_HEADING, 0, INDENT,
				 "%" PRIu64 ":%" PRIu64 ", whose creation is not in the capture",
				 fence->context, fence->seqno);

	if (fence->signal && fence->init)
		hfk_print_wrapped(out, 2, INDENT, "signalled    after %s, by %s",
				  hfk_format_duration(fence->signal - fence->init).s,
				  signaller_text(fence).s);
	else if (fence->signal)
		hfk_print_wrapped(out, 2, INDENT, "signalled    at %s s, by %s",
				  hfk_format_seconds(sub_sat(fence->signal, origin), 6).s,
				  signaller_text(fence).s);
	else if (fence->destroy)
		fprintf(out, "  destroyed    at %s s, with no signal\n",
			hfk_format_seconds(sub_sat(fence->destroy, origin), 6).s);
	else
		fputs("  unsignalled  as far as the capture shows\n", out);
}

static void print_waiter(FILE *out, const struct hfk_waiter *waiter)
{
	char waits[80] = "";

	if (waiter->waits > 1)
		snprintf(waits, sizeof(waits), ", in %s waits", hfk_format_count(waiter->waits).s);
	hfk_print_wrapped(out, 2, INDENT, "waited       %s, by %s%s%s%s",
			  hfk_format_duration(waiter->ns).s, hfk_thread_text(waiter->task).s, waits,
			  waiter->syncobj ? ", on a syncobj" : "",
			  waiter->waiting_since ? ", and a wait whose end is not seen" : "");
}

/* @link is NULL for faults that only overlap. */
static void print_faults(FILE *out, const struct hfk_task *task, const struct hfk_paging *paging,
			 const char *link)
{
	if (!paging->ns)
		return;
	hfk_print_styled(out, link ? HFK_STYLE_BAD : HFK_STYLE_PLAIN, 2, INDENT,
			 "%-11s  %s, %s%s%s, by %s", link ? "charged" : "overlapping",
			 hfk_format_duration(paging->ns).s, hfk_cause_name(paging->cause),
			 link ? ", " : "", link ?: "", hfk_thread_text(task).s);
	hfk_print_wrapped(out, INDENT, INDENT, "%s %s%s in %s",
			  hfk_format_count(paging->faults ?: paging->calls).s,
			  paging->faults || !paging->calls ? "fault" : "call",
			  hfk_plural(paging->faults ?: paging->calls), hfk_buffer_text(paging).s);
}

static bool is_among_largest(const struct hfk_fence *fence, size_t index)
{
	u64 ns = fence->overlaps[index].paging.ns;
	size_t larger = 0, i;

	for (i = 0; i < fence->overlap_count && larger < SHOWN_OVERLAPS; i++)
		larger += fence->overlaps[i].paging.ns + (i < index) > ns;
	return larger < SHOWN_OVERLAPS;
}

static void print_overlaps(FILE *out, const struct hfk_fence *fence)
{
	u64 other_ns = fence->other_overlap_ns;
	size_t i;

	for (i = 0; i < fence->overlap_count; i++) {
		const struct hfk_overlap *overlap = &fence->overlaps[i];

		if (is_among_largest(fence, i))
			print_faults(out, overlap->task, &overlap->paging, NULL);
		else
			other_ns += overlap->paging.ns;
	}
	if (other_ns)
		fprintf(out, "  overlapping  %s more, in other threads and buffers\n",
			hfk_format_duration(other_ns).s);
}

static int print_fence(void *owner, const struct hfk_fence *fence,
		       const struct hfk_capture *capture)
{
	struct printer *printer = owner;
	FILE *out = printer->out;
	size_t i;

	printer->count++;
	print_lifetime(out, fence, capture->begin);
	for (i = 0; i < fence->waiter_count; i++)
		print_waiter(out, &fence->waiters[i]);
	if (fence->other_waits)
		fprintf(out, "  waited       %s more time%s, by other threads\n",
			hfk_format_count(fence->other_waits).s, hfk_plural(fence->other_waits));
	for (i = 0; i < fence->charged.count; i++) {
		const struct hfk_charge *charge = &fence->charged.charges[i];

		print_faults(out, charge->task, &charge->paging, hfk_link_name(charge->link));
	}
	print_overlaps(out, fence);
	fputc('\n', out);
	return hfk_check_output(out, false);
}

static int print_end(void *owner, const struct hfk_capture *capture,
		     const struct hfk_blind_spots *spots)
{
	const struct printer *printer = owner;

	fprintf(printer->out, "%s fence%s. Lost: %s of %s events.\n",
		printer->count ? hfk_format_count(printer->count).s : "No",
		hfk_plural(printer->count), hfk_format_count(capture->lost).s,
		hfk_format_count(capture->events + capture->lost).s);
	hfk_print_blind_spots(printer->out, spots);
	return 0;
}

int hfk_fences_text(int fd, const char *name, const struct hfk_read_options *options, FILE *out)
{
	struct printer printer = { .out = out };

	return hfk_fence_list_print(
		fd, name, options, &(struct hfk_fence_printer){ print_fence, print_end, &printer });
}
