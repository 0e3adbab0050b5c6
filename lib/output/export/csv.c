// SPDX-License-Identifier: LGPL-2.1
/*
 * A row for each stall and cause, or for each sample of a counter, as RFC 4180 has it. Add columns
 * only at the end.
 */
#include <string.h>

#include "base/text.h"
#include "output/counters.h"
#include "output/export/exports.h"
#include "output/json/items.h"
#include "output/print.h"

static const char *const stall_columns[] = {
	"pid",	  "tid",       "comm",	     "thread",	     "driver",	 "ring",
	"device", "call",      "context",    "seqno",	     "begin_ns", "submit_ns",
	"end_ns", "paging_ns", "starved_ns", "inherited_ns", "inexact",
};

static const char *const cause_columns[] = {
	"cause",	"link",	   "via",    "ns",	"faults",
	"major_faults", "address", "length", "mapping", "reason",
};

static const char *const later_stall_columns[] = { "range" };
static const char *const later_cause_columns[] = { "refault", "bytes" };

static const char *const counter_columns[] = {
	"name", "scope", "kind", "unit", "begin_ns", "end_ns", "value", "absent",
};

static void print_text(FILE *out, const char *text)
{
	struct hfk_long_text printable = hfk_printable(text);
	const char *letter;

	fputc('"', out);
	/* A spreadsheet would take this text for a formula, even between quotes. */
	if (strchr("=+-@", printable.s[strspn(printable.s, " ")] ?: ' '))
		fputc('\'', out);
	for (letter = printable.s; *letter; letter++) {
		if (*letter == '"')
			fputc('"', out);
		fputc(*letter, out);
	}
	fputc('"', out);
}

static void print_cells(FILE *out, json_object *item, const char *const columns[], size_t count,
			const char *end)
{
	json_object *value;
	size_t i;

	for (i = 0; i < count; i++) {
		value = item ? hfk_json_member(item, columns[i]) : NULL;
		if (!item)
			fputs(columns[i], out);
		else if (json_object_is_type(value, json_type_string))
			print_text(out, json_object_get_string(value));
		else if (value)
			fputs(json_object_get_string(value), out);
		fputs(i + 1 < count ? "," : end, out);
	}
}

/* With no items, prints the header. */
static void print_row(FILE *out, json_object *stall, json_object *cause)
{
	print_cells(out, stall, stall_columns, ARRAY_SIZE(stall_columns), ",");
	print_cells(out, cause, cause_columns, ARRAY_SIZE(cause_columns), ",");
	print_cells(out, stall, later_stall_columns, ARRAY_SIZE(later_stall_columns), ",");
	print_cells(out, cause, later_cause_columns, ARRAY_SIZE(later_cause_columns), "\r\n");
}

static int print_stall(void *out, json_object *stall, size_t index)
{
	json_object *causes = hfk_json_member(stall, "causes");
	size_t i;

	(void)index;
	for (i = 0; i < json_object_array_length(causes); i++)
		print_row(out, stall, json_object_array_get_idx(causes, i));
	return hfk_check_output(out, false);
}

int hfk_export_csv(const struct hfk_export *export)
{
	struct hfk_json json = { .symbols = export->symbols };

	if (hfk_export_read(export, NULL))
		return -1;
	print_row(export->out, NULL, NULL);
	return hfk_report_items(&json, export->report, HFK_LIST_STALLS, print_stall, export->out);
}

struct counter_writer {
	const struct hfk_export *export;
	struct hfk_json json;
	struct hfk_counter_sums sums;
};

/* Frees @row. */
static int print_counter_row(struct counter_writer *writer, json_object *row)
{
	if (!writer->json.failed)
		print_cells(writer->export->out, row, counter_columns, ARRAY_SIZE(counter_columns),
			    "\r\n");
	json_object_put(row);
	return writer->json.failed ? hfk_out_of_memory() :
				     hfk_check_output(writer->export->out, false);
}

static int print_sample(void *owner, const struct hfk_event *event)
{
	struct counter_writer *writer = owner;
	json_object *row;

	if (!hfk_export_takes_counter(writer->export, event))
		return 0;
	row = json_object_new_object();
	hfk_json_counter(&writer->json, row, &event->counter);
	return print_counter_row(writer, row) ?:
		       hfk_counter_sums_add(&writer->sums, &event->counter, NULL);
}

static int print_absence(void *owner, const char *name, const char *reason)
{
	struct counter_writer *writer = owner;
	json_object *row = json_object_new_object();

	hfk_json_string(&writer->json, row, "name", name);
	hfk_json_string(&writer->json, row, "absent", reason);
	return print_counter_row(writer, row);
}

int hfk_export_counters(const struct hfk_export *export)
{
	const struct hfk_capture *capture = &export->report->analysis.capture;
	struct counter_writer writer = { .export = export };
	const struct hfk_listener listener = { .on_event = print_sample, .owner = &writer };
	int result;

	print_counter_row(&writer, NULL);
	result = hfk_export_read(export, &listener) ?:
			 hfk_each_absent_counter(&writer.sums, capture, print_absence, &writer);
	hfk_counter_sums_release(&writer.sums);
	if (!result && !hfk_capture_fact(capture, HFK_FACT_COUNTERS))
		return hfk_fail("%s has no counters; record with --counters",
				hfk_printable(export->name).s);
	return result;
}
