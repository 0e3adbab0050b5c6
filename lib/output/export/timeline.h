/* SPDX-License-Identifier: LGPL-2.1 */
/* Tracks, slices, arrows and counters, as Perfetto's packets. */
#ifndef HFK_OUTPUT_EXPORT_TIMELINE_H
#define HFK_OUTPUT_EXPORT_TIMELINE_H

#include <stdio.h>

#include "base/recent.h"
#include "event/event.h"
#include "output/export/protobuf.h"

struct hfk_timeline_writer {
	FILE *out;
	struct hfk_protobuf packet;
	struct hfk_recent tracks;
	struct hfk_recent processes;
	struct hfk_recent counters;
	u64 last_uuid;
	u64 host_uuid; /* under which every track stands, or 0 */
	u64 shift; /* added to every time */
};

/* An annotation: a text if it has one, and otherwise a number. An unknown number is left out. */
struct hfk_argument {
	const char *name;
	const char *text;
	u64 number;
};

struct hfk_slice {
	const struct hfk_task *process; /* under which its track stands, or NULL */
	const char *track;
	bool is_overview; /* its track stands under no host */
	const char *category;
	const char *name;
	u64 begin;
	u64 end;
	const struct hfk_argument *arguments;
	size_t argument_count;
	u64 arrow_from; /* the id of an arrow that leaves it, or 0 */
	u64 first_arrow_to; /* the arrows that end at the slice have consecutive ids */
	size_t arrows_to;
};

void hfk_timeline_begin(struct hfk_timeline_writer *writer, FILE *out);
/*
 * What follows is one host's. Hosts share pids, so each is a process, which holds all its tracks.
 */
void hfk_timeline_enter_host(struct hfk_timeline_writer *writer, const char *name, u32 number,
			     u64 shift);
/* Slices come in any order, and the slices of a track may overlap. */
int hfk_timeline_add(struct hfk_timeline_writer *writer, const struct hfk_slice *slice);
/* A point on a track of its own kind, which holds until the next. */
int hfk_timeline_add_value(struct hfk_timeline_writer *writer, const char *track, u64 time,
			   double value);
void hfk_timeline_release(struct hfk_timeline_writer *writer);

#endif
