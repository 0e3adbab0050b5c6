// SPDX-License-Identifier: LGPL-2.1
/* Every event on a line of its own, between comments on the capture. */
#include <inttypes.h>

#include "hfk/hfk.h"

#include "base/recent.h"
#include "event/decoder.h"
#include "file/input.h"
#include "event/stack_text.h"
#include "model/selection.h"
#include "output/print.h"

#define MAX_SELECTED_FENCES (1U << 18)

struct printer {
	const struct hfk_read_options *options;
	struct hfk_decoder decoder;
	struct hfk_recent selected_fences;
};

static void print_task(FILE *out, const struct hfk_task *task)
{
	fprintf(out, "%u/%u \"%s\"", task->pid, task->tid, hfk_printable(task->comm).s);
}

static void print_fence(FILE *out, const struct hfk_fence_event *fence)
{
	fprintf(out, " fence=%" PRIu64 ":%" PRIu64 " id=%016" PRIx64, fence->context, fence->seqno,
		fence->id);
	if (fence->timeline)
		fprintf(out, " driver=%s timeline=%s", hfk_printable(fence->timeline->driver).s,
			hfk_printable(fence->timeline->name).s);
	if (fence->ioctl)
		fprintf(out, " ioctl=%#x", fence->ioctl);
	if (fence->flags & HFK_FENCE_LAZY)
		fputs(" lazy", out);
	if (fence->flags & HFK_FENCE_UNASKED)
		fputs(" unasked", out);
}

static void print_paging(FILE *out, const struct hfk_paging *paging)
{
	fprintf(out, " cause=%s via=%s ns=%" PRIu64 " faults=%u major=%u begin=%s",
		hfk_cause_name(paging->cause), hfk_via_name(paging->via), paging->ns,
		paging->faults, paging->major, hfk_format_seconds(paging->begin, 9).s);
	if (paging->ioctl)
		fprintf(out, " ioctl=%#x", paging->ioctl);
	if (paging->calls)
		fprintf(out, " calls=%u failures=%u", paging->calls, paging->failures);
	if (paging->cause == HFK_CAUSE_INVALIDATION)
		fprintf(out, " reason=%s", hfk_reason_name(paging->detail) ?: "unknown");
	else if (hfk_is_refault(paging))
		fputs(" refault", out);
	else if (paging->detail)
		fprintf(out, " order=%u", paging->detail);
	if (paging->limit)
		fprintf(out, " cgroup=%s", hfk_printable(paging->limit->cgroup).s);
	if (paging->stack)
		fputs(" with-stack", out);
	fprintf(out, " address=0x%" PRIx64 " length=%" PRIu64 " mode=%s mapping=%s",
		paging->address, paging->length, hfk_mode_text(paging->mapping).s,
		hfk_printable(paging->mapping->name).s);
}

static void print_call(FILE *out, const struct hfk_call_event *call)
{
	if (call->name)
		fprintf(out, " symbol=%s", hfk_printable(hfk_without_runtime(call->name->text)).s);
	if (call->address)
		fprintf(out, " address=0x%" PRIx64, call->address);
	if (call->bytes != HFK_UNKNOWN)
		fprintf(out, " bytes=%" PRIu64, call->bytes);
	if (hfk_memory_name(call->memory))
		fprintf(out, " memory=%s", hfk_memory_name(call->memory));
	if (call->node_number)
		fprintf(out, " node=%u", call->node_number - 1U);
	if (call->launches)
		fprintf(out, " launches=%u first_launch_ns=%" PRIu64 " last_launch_ns=%" PRIu64,
			call->launches, call->first_launch_ns, call->last_launch_ns);
	fprintf(out, " serial=%u flags=%#x", call->serial, call->flags);
}

static void print_library(FILE *out, const struct hfk_library_event *library)
{
	fputs(" target=", out);
	print_task(out, library->process);
	fprintf(out, " flags=%#x", library->flags);
	if (library->name)
		fprintf(out, " file=%s", hfk_printable(hfk_without_runtime(library->name->text)).s);
}

static void print_counter(FILE *out, const struct hfk_counter_event *counter)
{
	fprintf(out, " name=%s %s=%" PRIu64 " unit=%s begin=%s end=%s",
		hfk_printable(counter->name->text).s, hfk_counter_kind_name(counter->kind),
		counter->value, hfk_unit_name(counter->unit),
		hfk_format_seconds(counter->begin, 9).s, hfk_format_seconds(counter->end, 9).s);
	if (counter->of)
		fprintf(out, " of=%s", hfk_printable(counter->of->text).s);
}

static void print_range(FILE *out, const struct hfk_range_event *range)
{
	if (range->edge == HFK_RANGE_BEGIN)
		fprintf(out, " begin name=%s", hfk_printable(range->name->text).s);
	else
		fputs(range->edge == HFK_RANGE_END ? " end" : " unread", out);
}

static void print_sample(FILE *out, const struct hfk_sample_event *sample)
{
	const char *cursor = sample->stack->text;
	struct hfk_stack_line line;

	fprintf(out, " ns=%" PRIu64, sample->ns);
	while (hfk_stack_next_line(&cursor, &line))
		if (line.kind == HFK_LINE_KERNEL)
			fprintf(out, " kernel=%s", hfk_printable(line.name).s);
		else if (line.kind != HFK_LINE_GAP)
			fprintf(out, " code=%s+0x%" PRIx64, hfk_printable(line.name).s,
				line.offset);
}

static int print_module(FILE *out, struct hfk_decoder *decoder,
			const struct hfk_module_event *module)
{
	char text[HFK_MODULE_DATA_SIZE];
	struct hfk_decoded decoded;
	const char *field;
	size_t i = 0;
	u64 number;

	if (hfk_decode(decoder, module, &decoded))
		return -1;
	fprintf(out, " event=%s", hfk_printable(decoded.name).s);
	while ((field = hfk_field_name(&decoded, i++))) {
		fprintf(out, " %s=", hfk_printable(field).s);
		if (hfk_field_text(&decoded, field, text, sizeof(text)))
			fputs(hfk_printable(text).s, out);
		else if (hfk_field_number(&decoded, field, &number))
			fprintf(out, number >> 48 ? "%016" PRIx64 : "%" PRIu64, number);
	}
	return 0;
}

static int print_event(FILE *out, struct hfk_decoder *decoder, const struct hfk_event *event)
{
	const struct hfk_event_type *type = &hfk_event_types[event->type];

	fprintf(out, "%s [%03u] %-13s ", hfk_format_seconds(event->time, 9).s, event->cpu,
		type->name);
	if (event->task)
		print_task(out, event->task);
	else
		fputs(event->flags & HFK_CONTEXT_INTERRUPT ? "interrupt" : "-", out);

	switch (type->shape) {
	case HFK_SHAPE_LOSS:
	case HFK_SHAPE_SAMPLE_LOSS:
		fprintf(out, " count=%" PRIu64 " until=%s", event->lost.count,
			hfk_format_seconds(event->lost.until, 9).s);
		break;
	case HFK_SHAPE_FENCE_START:
	case HFK_SHAPE_FENCE:
		print_fence(out, &event->fence);
		break;
	case HFK_SHAPE_PAGING:
		if (event->work)
			fprintf(out, " work=%" PRIu64, event->work);
		print_paging(out, &event->paging);
		break;
	case HFK_SHAPE_TARGET:
	case HFK_SHAPE_SERVICE:
		fputs(" target=", out);
		print_task(out, event->target);
		if (type->shape == HFK_SHAPE_SERVICE)
			fprintf(out, " mapping=%s", hfk_printable(event->served->name).s);
		break;
	case HFK_SHAPE_WORK:
		fprintf(out, " work=%" PRIu64, event->work);
		break;
	case HFK_SHAPE_MODULE:
		if (print_module(out, decoder, &event->module))
			return -1;
		break;
	case HFK_SHAPE_CALL:
	case HFK_SHAPE_RETURN:
		print_call(out, &event->call);
		break;
	case HFK_SHAPE_LIBRARY:
		print_library(out, &event->library);
		break;
	case HFK_SHAPE_RANGE:
		print_range(out, &event->range);
		break;
	case HFK_SHAPE_SAMPLE:
		print_sample(out, &event->sample);
		break;
	case HFK_SHAPE_COUNTER:
		print_counter(out, &event->counter);
		break;
	case HFK_SHAPE_THREAD:
	case HFK_SHAPE_UNKNOWN:
		break;
	}
	fputc('\n', out);
	return hfk_check_output(out, false);
}

/* A fence's later events go with its creation, in whichever thread or interrupt they happen. */
static int is_selected(struct printer *printer, const struct hfk_event *event)
{
	const struct hfk_read_options *options = printer->options;
	enum hfk_event_shape shape = hfk_event_types[event->type].shape;
	bool is_fence = shape == HFK_SHAPE_FENCE || shape == HFK_SHAPE_FENCE_START;

	if (shape == HFK_SHAPE_LOSS || !(options->process || options->driver || options->ring))
		return 1;
	if (event->type == HFK_RECORD_FENCE_INIT) {
		hfk_recent_take(&printer->selected_fences, event->fence.id);
		if (hfk_selects_task(options, event->task) &&
		    hfk_selects_timeline(options, event->fence.timeline))
			return hfk_recent_put(&printer->selected_fences, event->fence.id, printer) ?:
				       1;
	}
	if (is_fence && hfk_recent_get(&printer->selected_fences, event->fence.id))
		return 1;
	return hfk_selects_timeline(options, NULL) &&
	       (hfk_selects_task(options, event->task) ||
		(shape == HFK_SHAPE_TARGET && hfk_selects_task(options, event->target)));
}

static int print_if_selected(struct printer *printer, const struct hfk_capture *capture,
			     const struct hfk_event *event, FILE *out)
{
	int selected = is_selected(printer, event);

	if (selected > 0 && hfk_selects_time(printer->options, capture, event->time, event->time))
		return print_event(out, &printer->decoder, event);
	return selected < 0 ? -1 : 0;
}

static int print_all(struct hfk_input *input, struct printer *printer, FILE *out)
{
	const struct hfk_capture *capture = input->capture;
	struct hfk_event event;
	u64 until;
	int result;
	size_t i;

	input->from_ns = printer->options->from_ns;
	result = hfk_input_next(input, &event);
	/* The facts precede the first event. */
	until = hfk_selected_until(printer->options, capture);
	for (i = 0; i < capture->fact_count; i++)
		fprintf(out, "# %s: %s\n", hfk_printable(capture->facts[i].key).s,
			hfk_printable(capture->facts[i].value).s);
	for (; result > 0 && (event.time <= until || capture->events < HFK_MARGIN_EVENTS);
	     result = hfk_input_next(input, &event))
		if (print_if_selected(printer, capture, &event, out))
			return -1;
	if (result < 0)
		return -1;
	fprintf(out, "# %" PRIu64 " events, %" PRIu64 " lost%s%s%s%s\n", capture->events,
		capture->lost, result || capture->read_from ? ", in the part that was read" : "",
		capture->repeated_chunks ? "; part of the file came again, and did not count" : "",
		capture->damaged_chunks ? "; part of the file is damaged" : "",
		capture->truncated ? "; the capture is cut off" : "");
	return hfk_check_output(out, true);
}

int hfk_print_events_with(int fd, const char *name, const struct hfk_read_options *options,
			  FILE *out)
{
	struct printer printer = { .options = options,
				   .selected_fences.limit = MAX_SELECTED_FENCES };
	struct hfk_capture capture = { 0 };
	struct hfk_input input;
	int result = hfk_check_read_options(options) ?: hfk_input_open(&input, fd, name, &capture);

	if (!result) {
		result = print_all(&input, &printer, out);
		hfk_input_close(&input);
	}
	hfk_recent_clear(&printer.selected_fences);
	hfk_decoder_release(&printer.decoder);
	hfk_capture_release(&capture);
	return result;
}

int hfk_print_events(int fd, const char *name, FILE *out)
{
	const struct hfk_read_options all = { .size = sizeof(all) };

	return hfk_print_events_with(fd, name, &all, out);
}
