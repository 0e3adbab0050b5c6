// SPDX-License-Identifier: LGPL-2.1
/*
 * Copies the user's Kineto trace byte for byte, and adds hfk's slices after its last event. They
 * stand on tracks of their own, where none overlaps another, since Perfetto drops those that do.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "file/profiler/marks.h"
#include "output/device_delays.h"
#include "output/export/exports.h"
#include "output/gaps.h"
#include "output/json/keys.h"
#include "output/print.h"
#include "output/verdict.h"

/* Above any thread's id. */
#define FIRST_TRACK (1U << 30)

enum track_kind {
	PAGING,
	STALLS,
	IDLE_GAPS,
	SLOW_COPIES,
	VERDICT
};

struct track {
	u32 pid;
	u32 tid;
	u64 free_from;
};

struct writer {
	const struct hfk_export *export;
	const struct hfk_profiled_run *run;
	struct hfk_json json;
	struct hfk_map tracks;
	u64 arrows;
};

static json_object *new_event(struct writer *writer, const char *phase, const char *name,
			      const struct track *track)
{
	json_object *event = json_object_new_object();

	hfk_json_string(&writer->json, event, "ph", phase);
	hfk_json_string(&writer->json, event, "cat", "hfk");
	hfk_json_string(&writer->json, event, "name", name);
	hfk_json_number(&writer->json, event, "pid", track->pid);
	hfk_json_number(&writer->json, event, "tid", track->tid);
	return event;
}

/* As text, since a double cannot hold every ns. */
static void add_microseconds(struct writer *writer, json_object *event, const char *key, u64 ns)
{
	json_object *number;
	char text[32];

	snprintf(text, sizeof(text), "%" PRIu64 ".%03" PRIu64, ns / NS_PER_US, ns % NS_PER_US);
	number = json_object_new_double_s((double)ns / NS_PER_US, text);
	if (event && number && !json_object_object_add(event, key, number))
		return;
	json_object_put(number);
	writer->json.failed = true;
}

static int print_event(struct writer *writer, json_object *event)
{
	return hfk_json_print(&writer->json, ",\n  ", event);
}

/* Of @task, or else of @number. NULL on failure. */
static struct track *track_of(struct writer *writer, enum track_kind kind,
			      const struct hfk_task *task, size_t number)
{
	static const char *const titles[] = { "paging of", "stalls of", "idle gaps of",
					      "slow copies of", "verdict" };
	u64 key = (u64)kind << 32 | (task ? task->host_tid : number);
	struct track *track = hfk_map_get_or_add(&writer->tracks, key, sizeof(*track));
	struct hfk_long_text name = { "" };
	json_object *event;

	if (!track || track->tid)
		return track;
	track->pid = task ? task->inner_pid : writer->run->pid;
	track->tid = FIRST_TRACK + writer->tracks.count;
	hfk_append(&name, "hfk: %s", titles[kind]);
	if (task)
		hfk_append(&name, " %s %u", task->comm, task->inner_tid ?: task->tid);
	else if (kind != VERDICT)
		hfk_append(
			&name, " %s",
			hfk_device_text(&writer->export->report->analysis.capture.profiled->totals,
					number)
				.s);
	event = new_event(writer, "M", "thread_name", track);
	hfk_json_string(&writer->json, hfk_json_object(&writer->json, event, "args"), "name",
			name.s);
	return print_event(writer, event) ? NULL : track;
}

/* Returns the slice's arguments, and sets @event for the caller to print. */
static json_object *new_slice(struct writer *writer, struct track *track, const char *name,
			      u64 begin, u64 end, json_object **event)
{
	begin = max_u64(hfk_run_own_time(writer->run, begin), track->free_from);
	track->free_from = max_u64(hfk_run_own_time(writer->run, end), begin);
	*event = new_event(writer, "X", name, track);
	add_microseconds(writer, *event, "ts", begin);
	add_microseconds(writer, *event, "dur", track->free_from - begin);
	return hfk_json_object(&writer->json, *event, "args");
}

static bool is_in_trace(const struct writer *writer, u64 begin, u64 end)
{
	return end > writer->run->shown->begin && begin < writer->run->shown->end;
}

static bool is_drawn(const struct writer *writer, const struct hfk_task *task,
		     const struct hfk_paging *paging)
{
	return task && is_in_trace(writer, paging->begin, paging->end) &&
	       hfk_export_selects(
		       writer->export,
		       &(struct hfk_event){ .task = (struct hfk_task *)task, .paging = *paging });
}

static int on_event(void *owner, const struct hfk_event *event)
{
	const struct hfk_paging *paging = &event->paging;
	struct writer *writer = owner;
	json_object *slice, *arguments;
	struct track *track;

	if (event->type != HFK_RECORD_PAGING || !is_drawn(writer, event->task, paging))
		return 0;
	track = track_of(writer, PAGING, event->task, 0);
	if (!track)
		return -1;
	arguments = new_slice(writer, track, hfk_cause_name(paging->cause), paging->begin,
			      paging->end, &slice);
	hfk_json_number(&writer->json, arguments, "ns", paging->ns);
	hfk_json_number(&writer->json, arguments, "faults", paging->faults);
	hfk_json_string(&writer->json, arguments, "via", hfk_via_name(paging->via));
	hfk_json_string(&writer->json, arguments, "mapping", paging->mapping->name);
	return print_event(writer, slice);
}

/* An end binds to the slice around its time. */
static int add_arrow_end(struct writer *writer, const char *phase, const struct track *track,
			 u64 time)
{
	json_object *event = new_event(writer, phase, "delayed", track);

	hfk_json_number(&writer->json, event, "id", FIRST_TRACK + writer->arrows);
	hfk_json_string(&writer->json, event, "bp", "e");
	add_microseconds(writer, event, "ts", time);
	return print_event(writer, event);
}

/* An arrow runs only forward in time, so it goes from late in the paging to the end of the job. */
static int add_arrow(struct writer *writer, const struct hfk_charge *charge, const struct track *to)
{
	const u64 margin_ns = 500;
	u64 time = min_u64(hfk_run_own_time(writer->run, charge->paging.end), to->free_from);
	const struct track *from;

	if (!is_drawn(writer, charge->task, &charge->paging) ||
	    charge->paging.end > writer->run->shown->end ||
	    charge->paging.ns < writer->export->report->min_stall_ns / 10)
		return 0;
	from = track_of(writer, PAGING, charge->task, 0);
	writer->arrows++;
	return from ? add_arrow_end(writer, "s", from, sub_sat(time, 2 * margin_ns)) ?:
		      add_arrow_end(writer, "f", to, sub_sat(to->free_from, margin_ns)) :
		      -1;
}

static int on_job(void *owner, const struct hfk_job *job, struct hfk_path *path)
{
	u64 begin = hfk_path_begin(job, path);
	struct writer *writer = owner;
	json_object *slice, *arguments;
	struct track *track;
	int result;
	size_t i;

	if (!job->task || !hfk_is_stall(writer->export->report, path) ||
	    !is_in_trace(writer, begin, job->done))
		return 0;
	track = track_of(writer, STALLS, job->task, 0);
	if (!track)
		return -1;
	arguments = new_slice(writer, track, "stalled job", begin, job->done, &slice);
	hfk_json_string(&writer->json, arguments, "ring", job->engine->timeline->name);
	hfk_json_number(&writer->json, arguments, "context", job->context);
	hfk_json_number(&writer->json, arguments, "seqno", job->seqno);
	hfk_json_number(&writer->json, arguments, "paging_ns", path->paging_ns);
	hfk_json_number(&writer->json, arguments, "delay_ns", job->delay_ns);
	hfk_json_number(&writer->json, arguments, "delay_max_ns", job->delay_max_ns);
	result = print_event(writer, slice);
	for (i = 0; i < path->count && !result; i++)
		result = add_arrow(writer, &path->charges[i], track);
	return result;
}

static int on_delay(void *owner, const struct hfk_device_delay *delay,
		    const struct hfk_gap *reasons)
{
	struct writer *writer = owner;
	struct track *track =
		track_of(writer, delay->is_copy ? SLOW_COPIES : IDLE_GAPS, NULL, delay->device);
	json_object *slice, *arguments;

	if (!track)
		return -1;
	arguments = new_slice(writer, track,
			      reasons->count ? hfk_kind_name(reasons->parts[0].kind) : "unknown",
			      delay->begin, delay->end, &slice);
	hfk_json_string(&writer->json, arguments, "summary", hfk_parts_text(reasons).s);
	hfk_json_string(&writer->json, arguments, "range",
			delay->range ? delay->range->text : NULL);
	return print_event(writer, slice);
}

static int add_verdict(struct writer *writer)
{
	const struct hfk_report *report = writer->export->report;
	struct track *track = track_of(writer, VERDICT, NULL, 0);
	json_object *slice, *arguments, *spots;
	size_t i;

	if (!track)
		return -1;
	arguments = new_slice(writer, track, hfk_headline(report).s, writer->run->shown->begin,
			      writer->run->shown->end, &slice);
	hfk_json_number(&writer->json, arguments, "uncertainty_ns",
			writer->run->shown->uncertainty_ns);
	spots = hfk_json_array(&writer->json, arguments, "blind_spots");
	for (i = 0; i < report->blind_spots.count; i++)
		hfk_json_string(&writer->json, spots, NULL, report->blind_spots.sentences[i]);
	return print_event(writer, slice);
}

static int write_trace(struct writer *writer, struct hfk_stream *trace)
{
	const struct hfk_listener listener = { on_event, on_job, writer, .on_delay = on_delay };
	const struct hfk_export *export = writer->export;

	trace->limit = writer->run->events_end;
	if (hfk_stream_drain(trace, export->out) || hfk_export_read(export, &listener))
		return -1;
	if (export->report->analysis.capture.profiled->is_alone)
		return hfk_fail(
			"%s is a profiler's file too; give the capture of the same run last",
			hfk_printable(export->name).s);
	if (add_verdict(writer))
		return -1;
	trace->limit = UINT64_MAX;
	if (!writer->run->missing_end)
		return hfk_stream_drain(trace, export->out);
	fprintf(export->out, "\n%s\n", writer->run->missing_end);
	return 0;
}

int hfk_export_kineto(const struct hfk_export *export)
{
	const struct hfk_profiler_files *files = hfk_read_with(export->options);
	struct writer writer = { export, .json.out = export->out };
	struct hfk_input trace;
	int result;

	if (!files || files->totals.run_count != 1 ||
	    files->totals.runs[0].profiler != HFK_PROFILER_KINETO)
		return hfk_fail(
			"the format kineto adds to one trace of PyTorch's profiler; name it with --with");
	writer.run = files->runs;
	if (lseek(writer.run->fd, writer.run->start, SEEK_SET) < 0)
		return hfk_fail("%s cannot be read twice, as this export needs; save it to a file",
				writer.run->shown->name);
	if (hfk_input_start(&trace, writer.run->fd, writer.run->shown->name))
		return -1;
	result = write_trace(&writer, &trace.stream);
	hfk_input_close(&trace);
	hfk_map_clear(&writer.tracks, free);
	return result;
}
