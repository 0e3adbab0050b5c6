// SPDX-License-Identifier: LGPL-2.1
/* The report, and every job, fence and piece of paging: see Documentation/reference/json.md. */
#include "output/export/exports.h"

#ifdef HFK_HAVE_SQLITE

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "model/selection.h"
#include "output/counters.h"
#include "output/json/items.h"
#include "output/outputs.h"
#include "output/verdict.h"
#include "output/export/tables.h"
#include "output/json/keys.h"

enum table {
	CAPTURE,
	BLIND_SPOTS,
	ENGINES,
	FINDINGS,
	FENCES,
	JOBS,
	STALLS,
	CAUSES,
	PAGING,
	STACKS,
	COUNTERS,
	ABSENT_COUNTERS,
};

#define THREAD "pid INTEGER, tid INTEGER, comm TEXT, thread TEXT, inner_pid INTEGER, cgroup TEXT, "
#define ENGINE "driver TEXT, ring TEXT, device TEXT, "
#define JOB \
	"call TEXT, bytes INTEGER, range TEXT, context INTEGER, seqno INTEGER, begin_ns INTEGER, submit_ns INTEGER, handed_over_ns INTEGER, end_ns INTEGER, paging_ns INTEGER, starved_ns INTEGER, inherited_ns INTEGER, inexact INTEGER, "
#define LATER_PAGING "refault INTEGER, bytes INTEGER"
#define FAULTS \
	"cause TEXT, via TEXT, ns INTEGER, faults INTEGER, major_faults INTEGER, address TEXT, length INTEGER, mapping TEXT, mode TEXT, offset INTEGER, calls INTEGER, reason TEXT, by.pid INTEGER, by.comm TEXT, limit.cgroup TEXT, "

static const struct hfk_table tables[] = {
	[CAPTURE] = { "capture",
		      "verdict TEXT, source TEXT, kernel TEXT, begin_ns INTEGER, end_ns INTEGER, events INTEGER, lost INTEGER, truncated INTEGER, watched_jobs INTEGER, charged_ns INTEGER, uncharged_ns INTEGER, startup_ns INTEGER, unproven_ns INTEGER, state TEXT, delay_ns INTEGER, delay_max_ns INTEGER, span_ns INTEGER" },
	[BLIND_SPOTS] = { "blind_spots", "blind_spot TEXT" },
	[ENGINES] = { "rings", ENGINE
		      "copy INTEGER, jobs INTEGER, inexact INTEGER, unfinished INTEGER, queue_ns.p50 INTEGER, queue_ns.p99 INTEGER, queue_ns.max INTEGER, run_ns.p50 INTEGER, run_ns.p99 INTEGER, run_ns.max INTEGER" },
	[FINDINGS] = { "findings",
		       "pid INTEGER, comm TEXT, inner_pid INTEGER, cgroup TEXT, cause TEXT, mapping TEXT, ns INTEGER, starved_ns INTEGER, faults INTEGER, jobs INTEGER, summary TEXT, advice TEXT, refault INTEGER, gain_ns INTEGER, gain_max_ns INTEGER" },
	[FENCES] = { "fences", THREAD
		     "driver TEXT, ring TEXT, context INTEGER, seqno INTEGER, init_ns INTEGER, emit_ns INTEGER, signal_ns INTEGER, destroy_ns INTEGER, lifetime_ns INTEGER, paging_ns INTEGER" },
	[JOBS] = { "jobs", THREAD ENGINE JOB "own INTEGER" },
	[STALLS] = { "stalls", "stall_id INTEGER PRIMARY KEY, " THREAD ENGINE JOB
			       "inherited_from.context INTEGER, inherited_from.seqno INTEGER" },
	[CAUSES] = { "causes",
		     "cause_id INTEGER PRIMARY KEY, stall_id INTEGER REFERENCES stalls, " THREAD
			     FAULTS "link TEXT, " LATER_PAGING },
	[PAGING] = { "paging", THREAD FAULTS "begin_ns INTEGER, end_ns INTEGER, " LATER_PAGING },
	[STACKS] = { "stacks",
		     "cause_id INTEGER REFERENCES causes, frame INTEGER, function TEXT, file TEXT, line INTEGER, object TEXT, build_id TEXT, offset INTEGER, kernel INTEGER, inlined INTEGER" },
	[COUNTERS] = { "counters",
		       "name TEXT, scope TEXT, kind TEXT, unit TEXT, begin_ns INTEGER, end_ns INTEGER, value INTEGER" },
	[ABSENT_COUNTERS] = { "absent_counters", "name TEXT, reason TEXT" },
};

#define INDEXES \
	"CREATE INDEX causes_of_stall ON causes (stall_id); CREATE INDEX frames_of_cause ON stacks (cause_id)"

struct writer {
	const struct hfk_export *export;
	struct hfk_tables *tables;
	struct hfk_json json;
	enum table listed; /* the table that a list of the report is going into */
	u64 causes;
	struct hfk_counter_sums counters;
};

static int add(struct writer *writer, enum table table, json_object *row)
{
	return writer->json.failed ? hfk_out_of_memory() :
				     hfk_tables_add(writer->tables, table, row);
}

static int add_and_free(struct writer *writer, enum table table, json_object *row)
{
	int result = add(writer, table, row);

	json_object_put(row);
	return result;
}

static int add_counter(struct writer *writer, const struct hfk_counter_event *sample)
{
	json_object *row = json_object_new_object();

	hfk_json_counter(&writer->json, row, sample);
	return add_and_free(writer, COUNTERS, row) ?:
		       hfk_counter_sums_add(&writer->counters, sample, NULL);
}

static int add_absence(void *owner, const char *name, const char *reason)
{
	json_object *row = json_object_new_object();
	struct writer *writer = owner;

	hfk_json_string(&writer->json, row, "name", name);
	hfk_json_string(&writer->json, row, "reason", reason);
	return add_and_free(writer, ABSENT_COUNTERS, row);
}

static int on_event(void *owner, const struct hfk_event *event)
{
	const struct hfk_paging *paging = &event->paging;
	struct writer *writer = owner;
	json_object *row;

	if (hfk_export_takes_counter(writer->export, event))
		return add_counter(writer, &event->counter);
	if (event->type != HFK_RECORD_PAGING || !hfk_export_selects(writer->export, event))
		return 0;
	row = json_object_new_object();
	hfk_json_task(&writer->json, row, event->task);
	hfk_json_paging(&writer->json, row, paging);
	hfk_json_number(&writer->json, row, "major_faults", paging->major);
	hfk_json_number(&writer->json, row, "begin_ns", paging->begin);
	hfk_json_number(&writer->json, row, "end_ns", paging->end);
	return add_and_free(writer, PAGING, row);
}

static int on_job(void *owner, const struct hfk_job *job, struct hfk_path *path)
{
	struct hfk_stall described = hfk_describe_job(job, path);
	json_object *row = json_object_new_object();
	struct writer *writer = owner;

	hfk_json_job(&writer->json, row, &described);
	hfk_json_number(&writer->json, row, "paging_ns", path->paging_ns);
	hfk_json_number(&writer->json, row, "starved_ns", path->starved_ns);
	hfk_json_number(&writer->json, row, "inherited_ns", path->inherited_ns);
	hfk_json_bool(&writer->json, row, "inexact", described.inexact);
	hfk_json_bool(&writer->json, row, "own", job->own);
	return add_and_free(writer, JOBS, row);
}

static int on_fence(void *owner, const struct hfk_fence *fence,
		    const struct hfk_capture *capture __attribute__((unused)))
{
	struct writer *writer = owner;
	json_object *row = json_object_new_object();

	hfk_json_fence(&writer->json, row, fence);
	return add_and_free(writer, FENCES, row);
}

static int add_cause(struct writer *writer, json_object *cause, u64 stall_id)
{
	json_object *frames = hfk_json_member(cause, "stack"), *frame;
	size_t i;

	hfk_json_number(&writer->json, cause, "cause_id", ++writer->causes);
	hfk_json_number(&writer->json, cause, "stall_id", stall_id);
	for (i = 0; frames && i < json_object_array_length(frames); i++) {
		frame = json_object_array_get_idx(frames, i);
		hfk_json_number(&writer->json, frame, "cause_id", writer->causes);
		hfk_json_number(&writer->json, frame, "frame", i);
		if (add(writer, STACKS, frame))
			return -1;
	}
	return add(writer, CAUSES, cause);
}

static int add_stall(void *owner, json_object *stall, size_t index)
{
	json_object *causes = hfk_json_member(stall, "causes");
	struct writer *writer = owner;
	size_t i;

	hfk_json_number(&writer->json, stall, "stall_id", index + 1);
	for (i = 0; i < json_object_array_length(causes); i++)
		if (add_cause(writer, json_object_array_get_idx(causes, i), index + 1))
			return -1;
	return add(writer, STALLS, stall);
}

static int add_listed(void *owner, json_object *item, size_t index)
{
	(void)index;
	return add(owner, ((struct writer *)owner)->listed, item);
}

static int add_list(struct writer *writer, enum hfk_list list, enum table table)
{
	writer->listed = table;
	return hfk_report_items(&writer->json, writer->export->report, list,
				list == HFK_LIST_STALLS ? add_stall : add_listed, writer);
}

static int add_capture(struct writer *writer)
{
	const struct hfk_report *report = writer->export->report;
	json_object *row;
	size_t i;

	for (i = 0; i < report->blind_spots.count; i++) {
		row = json_object_new_object();
		hfk_json_string(&writer->json, row, "blind_spot", report->blind_spots.sentences[i]);
		if (add_and_free(writer, BLIND_SPOTS, row))
			return -1;
	}
	row = json_object_new_object();
	hfk_json_totals(&writer->json, row, report);
	hfk_json_verdict(&writer->json, row, &report->verdict);
	hfk_json_string(&writer->json, row, "verdict", hfk_headline(report).s);
	return add_and_free(writer, CAPTURE, row);
}

static int add_all(struct writer *writer)
{
	const struct hfk_listener listener = { on_event, on_job, writer, .wants_every_job = true };
	const struct hfk_fence_printer printer = { .fence = on_fence, .owner = writer };
	const struct hfk_export *export = writer->export;
	off_t begin = lseek(export->fd, 0, SEEK_CUR);

	if (begin >= 0 && hfk_fence_list_print(export->fd, export->name, export->options, &printer))
		return -1;
	if (begin < 0 || lseek(export->fd, begin, SEEK_SET) < 0)
		return hfk_fail("cannot read %s twice: %s; give a file",
				hfk_printable(export->name).s, strerror(errno));
	if (hfk_export_read(export, &listener) || add_capture(writer) ||
	    hfk_each_absent_counter(&writer->counters, &export->report->analysis.capture,
				    add_absence, writer) ||
	    add_list(writer, HFK_LIST_RINGS, ENGINES) ||
	    add_list(writer, HFK_LIST_FINDINGS, FINDINGS) ||
	    add_list(writer, HFK_LIST_STALLS, STALLS))
		return -1;
	return hfk_tables_write(writer->tables, INDEXES, export->out);
}

int hfk_export_sqlite(const struct hfk_export *export)
{
	struct writer writer = { .export = export,
				 .tables = hfk_tables_new(tables, ARRAY_SIZE(tables)),
				 .json.symbols = export->symbols };
	int result = writer.tables ? add_all(&writer) : -1;

	hfk_counter_sums_release(&writer.counters);
	hfk_tables_free(writer.tables);
	return result;
}

#else

int hfk_export_sqlite(const struct hfk_export *export)
{
	(void)export;
	return hfk_fail(
		"this hfk was built without SQLite; install libsqlite3-dev, and build it again");
}

#endif
