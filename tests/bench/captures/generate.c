// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "hfk/hfk.h"

#include "file/hfk/writer.h"

#include "captures.h"

#define LATE_FACT_EVENTS 700000
#define FLUSH_NS (HFK_READ_INTERVAL_MS * NS_PER_MS)

static struct hfk_capture capture = { .begin = START_TIME };
static struct hfk_capture_writer *writer;
static const struct file_format *format;
static u64 emitted, latest;

void must(bool succeeded)
{
	if (succeeded)
		return;
	fprintf(stderr, "generate: %s\n", hfk_last_error());
	exit(1);
}

static void begin_hfk(void)
{
	must(!hfk_capture_note(&capture, HFK_FACT_SOURCE, "module") &&
	     !hfk_capture_note(&capture, HFK_FACT_PAGE_SIZE, "4096") &&
	     !hfk_capture_note(&capture, HFK_FACT_SOURCES, "tasks sleeps paging fences modules"));
	writer = hfk_capture_writer_new(STDOUT_FILENO, &capture);
	must(writer);
}

/* In chunks as short as a recorder's, and with a fact that comes late, as some do. */
static void add_to_hfk(const struct hfk_event *event)
{
	if (event->time / FLUSH_NS != latest / FLUSH_NS)
		must(!hfk_capture_writer_flush(writer));
	if (emitted == LATE_FACT_EVENTS)
		must(!hfk_capture_note(&capture, HFK_FACT_SWAPPINESS, "60") &&
		     !hfk_capture_writer_add_facts(writer, &capture));
	must(!hfk_capture_writer_add(writer, event));
}

static void end_hfk(u64 time)
{
	must(!hfk_capture_writer_finish(writer, time));
}

static const struct file_format hfk = { begin_hfk, add_to_hfk, end_hfk };

void emit(const struct hfk_event *event)
{
	format->add(event);
	latest = event->time;
	emitted++;
}

static int refuse(void)
{
	const struct shape *shape;

	fputs("usage: generate hfk|dat SHAPE EVENTS [THREADS [JOBS_IN_FLIGHT]] >FILE\nshapes:",
	      stderr);
	for (shape = shapes; shape->name; shape++)
		fprintf(stderr, " %s", shape->name);
	fputc('\n', stderr);
	return 2;
}

int main(int argc, char **argv)
{
	const struct shape *shape = shapes;
	struct plan plan;

	if (argc < 4 || (strcmp(argv[1], "hfk") != 0 && strcmp(argv[1], "dat") != 0))
		return refuse();
	format = !strcmp(argv[1], "hfk") ? &hfk : &trace_dat;
	while (shape->name && strcmp(shape->name, argv[2]) != 0)
		shape++;
	plan.events = strtoull(argv[3], NULL, 10);
	plan.threads = argc > 4 ? strtoul(argv[4], NULL, 10) : 16;
	plan.in_flight = argc > 5 ? strtoul(argv[5], NULL, 10) : 8;
	if (!shape->name || plan.threads < 2 || !plan.in_flight)
		return refuse();

	format->begin();
	shape->begin(&plan);
	while (emitted < plan.events)
		shape->step();
	format->end(latest);
	return 0;
}
