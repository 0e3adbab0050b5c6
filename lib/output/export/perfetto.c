// SPDX-License-Identifier: LGPL-2.1
/* A track for each ring and each thread, and an arrow from paging to the job that it delayed. */
#include <inttypes.h>

#include "views/counters.h"
#include "output/clocks.h"
#include "output/export/exports.h"
#include "output/gaps.h"
#include "output/hosts.h"
#include "output/outputs.h"
#include "output/verdict.h"
#include "output/export/thread_tracks.h"

#define NAME_SIZE 160

struct writer {
	struct hfk_export *export; /* whose report is that of the present host */
	const struct hfk_member *member; /* NULL unless the capture is merged */
	struct hfk_timeline_writer timeline;
	struct hfk_thread_tracks thread_tracks;
	u64 last_arrow;
	u32 hosts;
	struct hfk_counter_sums counters;
};

static int add_paging(struct writer *writer, const struct hfk_task *task,
		      const struct hfk_paging *paging, const char *link)
{
	char track[NAME_SIZE], address[24];
	const struct hfk_argument arguments[] = {
		{ "ns", NULL, paging->ns },
		{ "faults", NULL, paging->faults },
		{ "major_faults", NULL, paging->major },
		{ "via", hfk_via_name(paging->via), 0 },
		{ "link", link, HFK_UNKNOWN },
		{ "mapping", paging->mapping->name, 0 },
		{ "address", hfk_has_address(paging) ? address : NULL, HFK_UNKNOWN },
		{ "length", NULL, paging->length },
		{ "reason", hfk_paging_reason(paging), HFK_UNKNOWN },
		{ "bytes", NULL, paging->bytes ?: HFK_UNKNOWN },
		{ "refault", NULL, hfk_is_refault(paging) ? 1 : HFK_UNKNOWN },
	};

	snprintf(address, sizeof(address), "0x%" PRIx64, paging->address);
	snprintf(track, sizeof(track), "%s %u: %s", task ? task->comm : "interrupt",
		 task ? task->tid : 0, link ? "charged" : "paging");
	return hfk_timeline_add(
		&writer->timeline,
		&(struct hfk_slice){ .process = task,
				     .track = track,
				     .category = link ? "charged" : "paging",
				     .name = hfk_cause_name(paging->cause),
				     .begin = paging->begin,
				     .end = paging->end,
				     .arguments = arguments,
				     .argument_count = ARRAY_SIZE(arguments),
				     .arrow_from = link ? ++writer->last_arrow : 0 });
}

static int add_note(struct writer *writer, const char *category, const char *text, u64 begin,
		    u64 end)
{
	return hfk_timeline_add(&writer->timeline,
				&(struct hfk_slice){ .track = "hfk",
						     .category = category,
						     .name = text,
						     .begin = begin,
						     .end = max_u64(begin, end) });
}

/* Perfetto draws a value from its time onwards, so an increase is a rate at its beginning. */
static int add_counter(struct writer *writer, const struct hfk_counter_event *sample)
{
	bool is_level = sample->kind == HFK_COUNTER_LEVEL;
	struct hfk_long_text track = { "" };
	double value = (double)sample->value;

	hfk_append(&track, "%s%s%s (%s%s)", sample->name->text, sample->of ? " " : "",
		   hfk_counter_of(sample) ?: "", hfk_unit_name(sample->unit), is_level ? "" : "/s");
	if (!is_level)
		value = value * NS_PER_S / (double)max_u64(sample->end - sample->begin, 1);
	return hfk_timeline_add_value(&writer->timeline, track.s, is_level ? sample->end : sample->begin, value) ?:
		       hfk_counter_sums_add(&writer->counters, sample, NULL);
}

static int add_absence(void *owner, const char *name, const char *reason)
{
	struct writer *writer = owner;
	const struct hfk_capture *capture = &writer->export->report->analysis.capture;
	struct hfk_long_text text = { "" };

	hfk_append(&text, "Absent: %s (%s)", name, reason);
	return add_note(writer, "absent counter", text.s, capture->begin, capture->end);
}

static int on_event(void *owner, const struct hfk_event *event)
{
	struct writer *writer = owner;
	char text[NAME_SIZE];

	if (hfk_thread_tracks_add(&writer->thread_tracks, event))
		return -1;
	if (event->type == HFK_RECORD_PAGING && hfk_export_selects(writer->export, event))
		return add_paging(writer, event->task, &event->paging, NULL);
	if (hfk_export_takes_counter(writer->export, event))
		return add_counter(writer, &event->counter);
	if ((hfk_event_types[event->type].shape != HFK_SHAPE_LOSS &&
	     event->type != HFK_EVENT_SAMPLES_LOST) ||
	    !event->lost.count)
		return 0;
	snprintf(text, sizeof(text), "%s %s lost", hfk_format_count(event->lost.count).s,
		 event->type == HFK_EVENT_SAMPLES_LOST ? "CPU samples" : "events");
	return add_note(writer, "loss", text, event->time, event->lost.until);
}

static int add_job(struct writer *writer, const struct hfk_job *job, const struct hfk_path *path,
		   u64 arrows)
{
	bool is_stall = hfk_is_stall(writer->export->report, path);
	const struct hfk_engine *engine = job->engine;
	const struct hfk_argument arguments[] = {
		{ "context", NULL, job->context },
		{ "seqno", NULL, job->seqno },
		{ "pid", NULL, job->task ? job->task->pid : HFK_UNKNOWN },
		{ "comm", job->task ? job->task->process_comm : NULL, HFK_UNKNOWN },
		{ "range", job->range ? job->range->text : NULL, HFK_UNKNOWN },
		{ "queue_ns", NULL, job->run ? job->run - job->submit : HFK_UNKNOWN },
		{ "paging_ns", NULL, path->paging_ns },
		{ "starved_ns", NULL, path->starved_ns },
		{ "inherited_ns", NULL, path->inherited_ns },
		{ "delay_ns", NULL, job->delay_ns },
		{ "delay_max_ns", NULL, job->delay_max_ns },
		{ "inexact", NULL, hfk_is_inexact(job, path) },
	};
	char track[NAME_SIZE];

	snprintf(track, sizeof(track), "%s %s%s%s", hfk_engine_driver_name(engine),
		 engine->timeline->name, engine->device[0] ? " on " : "", engine->device);
	/* Perfetto colours by name, so the stalls stand out. */
	return hfk_timeline_add(
		&writer->timeline,
		&(struct hfk_slice){ .track = track,
				     .category = "job",
				     .name = is_stall ? "stalled job" :
					     job->own ? "driver's job" :
							"job",
				     .begin = job->submit,
				     .end = max_u64(job->done, job->submit),
				     .arguments = arguments,
				     .argument_count = ARRAY_SIZE(arguments),
				     .first_arrow_to = writer->last_arrow - arrows + 1,
				     .arrows_to = arrows });
}

/* Each host has one overview track, and those tracks stand together. */
static int add_overview(struct writer *writer, const char *category, const char *name, u64 begin,
			u64 end, u64 ns)
{
	const struct hfk_argument argument = { "ns", NULL, ns };
	char track[NAME_SIZE];

	snprintf(track, sizeof(track), "host %s", writer->member->name);
	return hfk_timeline_add(&writer->timeline, &(struct hfk_slice){ .track = track,
									.is_overview = true,
									.category = category,
									.name = name,
									.begin = begin,
									.end = end,
									.arguments = &argument,
									.argument_count = 1 });
}

static int on_job(void *owner, const struct hfk_job *job, struct hfk_path *path)
{
	const struct hfk_charge *charge;
	struct writer *writer = owner;
	size_t i;

	for (i = 0; i < path->count; i++) {
		charge = &path->charges[i];
		if (add_paging(writer, charge->task, &charge->paging, hfk_link_name(charge->link)))
			return -1;
		if (writer->member && hfk_is_stall(writer->export->report, path) &&
		    !hfk_is_inherited(charge) &&
		    add_overview(writer, "delay", hfk_cause_name(charge->paging.cause),
				 charge->paging.begin, charge->paging.end, charge->paging.ns))
			return -1;
	}
	return add_job(writer, job, path, path->count);
}

static int on_gap(void *owner, const struct hfk_gap *gap)
{
	struct hfk_long_text summary = hfk_parts_text(gap);
	struct hfk_argument arguments[1 + HFK_KINDS] = { { "summary", summary.s, 0 } };
	struct writer *writer = owner;
	char track[NAME_SIZE];
	size_t i, largest = 1;

	for (i = 0; i < gap->count; i++)
		arguments[1 + gap->parts[i].kind].number += gap->parts[i].ns;
	for (i = 1; i < ARRAY_SIZE(arguments); i++)
		if (arguments[i].number > arguments[largest].number)
			largest = i;
	for (i = 1; i < ARRAY_SIZE(arguments); i++)
		arguments[i] = (struct hfk_argument){ hfk_kind_name(i - 1), NULL,
						      arguments[i].number ?: HFK_UNKNOWN };
	snprintf(track, sizeof(track), "%s %u: gaps", gap->task->comm, gap->task->tid);
	return hfk_timeline_add(&writer->timeline,
				&(struct hfk_slice){ .process = gap->task,
						     .track = track,
						     .category = "gap",
						     .name = arguments[largest].name,
						     .begin = gap->begin,
						     .end = gap->end,
						     .arguments = arguments,
						     .argument_count = ARRAY_SIZE(arguments) });
}

static int add_all(struct writer *writer, struct hfk_input *input)
{
	const struct hfk_listener listener = { on_event, on_job, writer, .on_gap = on_gap,
					       .wants_every_job = true };
	struct hfk_report *report = writer->export->report;
	const struct hfk_capture *capture = &report->analysis.capture;
	size_t i;

	if (hfk_report_fill_from(report, input, writer->export->options, &listener) ||
	    add_note(writer, "verdict", hfk_headline(report).s, capture->begin, capture->end))
		return -1;
	for (i = 0; i < report->blind_spots.count; i++)
		if (add_note(writer, "blind spot", report->blind_spots.sentences[i], capture->begin,
			     capture->end))
			return -1;
	return hfk_each_absent_counter(&writer->counters, capture, add_absence, writer);
}

static int add_host(void *owner, struct hfk_input *input, struct hfk_report *report)
{
	const struct hfk_member *member = input->member;
	struct writer *writer = owner;
	int result;

	writer->export->report = report;
	writer->member = member;
	if (member) {
		hfk_timeline_enter_host(&writer->timeline, member->name, ++writer->hosts,
					member->realtime - member->begin);
		if (add_overview(writer, "recorded", "recorded", member->begin, member->end,
				 HFK_UNKNOWN))
			return -1;
	}
	writer->thread_tracks = (struct hfk_thread_tracks){ .export = writer->export,
							    .timeline = &writer->timeline };
	writer->counters = (struct hfk_counter_sums){ 0 };
	result = add_all(writer, input);
	result |= hfk_thread_tracks_end(&writer->thread_tracks);
	hfk_counter_sums_release(&writer->counters);
	return result;
}

static int add_merged_notes(struct writer *writer, const struct hfk_report *report)
{
	const struct hfk_merged *merged = &report->hosts->merged;
	u64 begin = merged->origin, end = begin + merged->span;

	writer->timeline.host_uuid = 0;
	writer->timeline.shift = 0;
	return add_note(writer, "verdict", hfk_hosts_verdict(report).s, begin, end)    ?:
		       add_note(writer, "clock", hfk_clock_text(merged).s, begin, end) ?:
		       add_note(writer, "blind spot", HFK_NO_COLLECTIVES, begin, end);
}

int hfk_export_perfetto(const struct hfk_export *export)
{
	struct hfk_export part = *export;
	struct writer writer = { .export = &part };
	int result;

	hfk_timeline_begin(&writer.timeline, export->out);
	result = hfk_read_each_host(export->report, export->fd, export->name, add_host, &writer);
	if (!result && export->report->hosts)
		result = add_merged_notes(&writer, export->report);
	hfk_timeline_release(&writer.timeline);
	return result;
}
