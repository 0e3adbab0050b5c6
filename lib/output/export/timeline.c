// SPDX-License-Identifier: LGPL-2.1
/*
 * Perfetto nests a track's slices, and gives overlapping ones wrong durations without a word. So a
 * track here is several lanes, which Perfetto shows as one because they have the same name.
 */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "output/print.h"
#include "output/export/timeline.h"

#define MAX_TRACKS 65536
#define LANES_TRIED 16
#define NAME_SIZE 200
#define SEQUENCE 1

/* The numbers of fields and values, from Perfetto's protos. */
#define TRACE_PACKET 1
#define PACKET_TIME 8
#define PACKET_SEQUENCE 10
#define PACKET_EVENT 11
#define PACKET_TRACK 60
#define TRACK_UUID 1
#define TRACK_NAME 2
#define TRACK_PROCESS 3
#define TRACK_PARENT 5
#define TRACK_COUNTER 8
#define PROCESS_PID 1
#define PROCESS_NAME 6
#define EVENT_ARGUMENT 4
#define EVENT_TYPE 9
#define EVENT_TRACK 11
#define EVENT_CATEGORY 22
#define EVENT_NAME 23
#define EVENT_VALUE 44
#define EVENT_FLOW 47
#define EVENT_FLOW_END 48
#define ARGUMENT_NUMBER 3
#define ARGUMENT_TEXT 6
#define ARGUMENT_NAME 10
#define TYPE_BEGIN 1
#define TYPE_END 2
#define TYPE_COUNTER 4

struct lane {
	u64 uuid;
	u64 free_from;
};

struct track {
	struct lane *lanes;
	size_t count;
	size_t capacity;
	size_t turn; /* beyond the first lanes, one is tried for each slice */
};

static void free_track(void *track)
{
	free(((struct track *)track)->lanes);
	free(track);
}

void hfk_timeline_begin(struct hfk_timeline_writer *writer, FILE *out)
{
	*writer = (struct hfk_timeline_writer){
		.out = out,
		.tracks = { .limit = MAX_TRACKS, .release = free_track },
		.processes = { .limit = MAX_TRACKS, .release = free },
		.counters = { .limit = MAX_TRACKS, .release = free },
	};
}

void hfk_timeline_release(struct hfk_timeline_writer *writer)
{
	hfk_recent_clear(&writer->tracks);
	hfk_recent_clear(&writer->processes);
	hfk_recent_clear(&writer->counters);
	free(writer->packet.bytes);
}

static size_t open_packet(struct hfk_protobuf *packet)
{
	size_t begin = hfk_protobuf_open(packet, TRACE_PACKET);

	hfk_protobuf_number(packet, PACKET_SEQUENCE, SEQUENCE);
	return begin;
}

static void put_name(struct hfk_protobuf *packet, u32 field, const char *name)
{
	hfk_protobuf_string(packet, field, hfk_printable(name).s);
}

static u64 add_process(struct hfk_timeline_writer *writer, u32 pid, const char *name)
{
	struct hfk_protobuf *packet = &writer->packet;
	size_t whole = open_packet(packet), track = hfk_protobuf_open(packet, PACKET_TRACK),
	       process;

	hfk_protobuf_number(packet, TRACK_UUID, ++writer->last_uuid);
	process = hfk_protobuf_open(packet, TRACK_PROCESS);
	hfk_protobuf_number(packet, PROCESS_PID, pid);
	put_name(packet, PROCESS_NAME, name);
	hfk_protobuf_close(packet, process);
	hfk_protobuf_close(packet, track);
	hfk_protobuf_close(packet, whole);
	return writer->last_uuid;
}

void hfk_timeline_enter_host(struct hfk_timeline_writer *writer, const char *name, u32 number,
			     u64 shift)
{
	writer->host_uuid = add_process(writer, number, name);
	writer->shift = shift;
}

/* 0 for lack of memory. */
static u64 uuid_of_process(struct hfk_timeline_writer *writer, const struct hfk_task *task)
{
	u64 key = hfk_hash_string(task->pid, task->process_comm);
	u64 *uuid = hfk_recent_get(&writer->processes, key);

	if (uuid)
		return *uuid;
	uuid = hfk_zalloc(sizeof(*uuid));
	if (!uuid || hfk_recent_put(&writer->processes, key, uuid))
		return 0;
	*uuid = add_process(writer, task->pid, task->process_comm);
	return *uuid;
}

static struct lane *add_lane(struct hfk_timeline_writer *writer, struct track *track, u64 parent,
			     const char *name)
{
	struct hfk_protobuf *packet = &writer->packet;
	size_t whole, descriptor;
	struct lane *lane;

	if (hfk_grow(&track->lanes, &track->capacity, track->count, sizeof(*lane)))
		return NULL;
	lane = &track->lanes[track->count++];
	lane->uuid = ++writer->last_uuid;
	whole = open_packet(packet);
	descriptor = hfk_protobuf_open(packet, PACKET_TRACK);
	hfk_protobuf_number(packet, TRACK_UUID, lane->uuid);
	put_name(packet, TRACK_NAME, name);
	if (parent)
		hfk_protobuf_number(packet, TRACK_PARENT, parent);
	hfk_protobuf_close(packet, descriptor);
	hfk_protobuf_close(packet, whole);
	return lane;
}

static struct lane *free_lane(struct track *track, u64 from)
{
	size_t i;

	for (i = 0; i < min_u64(track->count, LANES_TRIED); i++)
		if (track->lanes[i].free_from <= from)
			return &track->lanes[i];
	if (track->count <= LANES_TRIED)
		return NULL;
	track->turn = (track->turn + 1) % (track->count - LANES_TRIED);
	i = LANES_TRIED + track->turn;
	return track->lanes[i].free_from <= from ? &track->lanes[i] : NULL;
}

static struct lane *lane_for(struct hfk_timeline_writer *writer, const struct hfk_slice *slice)
{
	const struct hfk_task *process = slice->process;
	u64 parent = slice->is_overview ? 0 : writer->host_uuid, key;
	const char *name = slice->track;
	char longer[NAME_SIZE];
	struct track *track;

	if (process && parent && process->tid != process->pid) {
		snprintf(longer, sizeof(longer), "%s %u / %s", process->process_comm, process->pid,
			 name);
		name = longer;
	} else if (process && !parent) {
		parent = uuid_of_process(writer, process);
		if (!parent)
			return NULL;
	}
	key = hfk_hash_string(parent, name);
	track = hfk_recent_get(&writer->tracks, key);
	if (!track) {
		track = hfk_zalloc(sizeof(*track));
		if (!track || hfk_recent_put(&writer->tracks, key, track))
			return NULL;
	}
	return free_lane(track, slice->begin) ?: add_lane(writer, track, parent, name);
}

static void put_argument(struct hfk_protobuf *packet, const struct hfk_argument *argument)
{
	size_t begin;

	if (!argument->text && argument->number == HFK_UNKNOWN)
		return;
	begin = hfk_protobuf_open(packet, EVENT_ARGUMENT);
	hfk_protobuf_string(packet, ARGUMENT_NAME, argument->name);
	if (argument->text)
		put_name(packet, ARGUMENT_TEXT, argument->text);
	else
		hfk_protobuf_number(packet, ARGUMENT_NUMBER, argument->number);
	hfk_protobuf_close(packet, begin);
}

static void put_beginning(struct hfk_protobuf *packet, const struct hfk_slice *slice)
{
	size_t i;

	hfk_protobuf_string(packet, EVENT_CATEGORY, slice->category);
	put_name(packet, EVENT_NAME, slice->name);
	for (i = 0; i < slice->argument_count; i++)
		put_argument(packet, &slice->arguments[i]);
	if (slice->arrow_from)
		hfk_protobuf_fixed(packet, EVENT_FLOW, slice->arrow_from);
}

/*
 * Arrows run only forward in time, and paging may begin after its job has. So arrows go to the end
 * of the job.
 */
static void put_event(struct hfk_timeline_writer *writer, const struct hfk_slice *slice, u64 uuid,
		      u32 type)
{
	struct hfk_protobuf *packet = &writer->packet;
	size_t whole = open_packet(packet), event, i;

	hfk_protobuf_number(packet, PACKET_TIME,
			    (type == TYPE_BEGIN ? slice->begin : slice->end) + writer->shift);
	event = hfk_protobuf_open(packet, PACKET_EVENT);
	hfk_protobuf_number(packet, EVENT_TYPE, type);
	hfk_protobuf_number(packet, EVENT_TRACK, uuid);
	if (type == TYPE_BEGIN)
		put_beginning(packet, slice);
	for (i = 0; type == TYPE_END && i < slice->arrows_to; i++)
		hfk_protobuf_fixed(packet, EVENT_FLOW_END, slice->first_arrow_to + i);
	hfk_protobuf_close(packet, event);
	hfk_protobuf_close(packet, whole);
}

static int write_packets(struct hfk_timeline_writer *writer)
{
	struct hfk_protobuf *packet = &writer->packet;

	if (packet->failed)
		return -1;
	fwrite(packet->bytes, packet->length, 1, writer->out);
	packet->length = 0;
	return hfk_check_output(writer->out, false);
}

int hfk_timeline_add(struct hfk_timeline_writer *writer, const struct hfk_slice *slice)
{
	struct lane *lane = lane_for(writer, slice);

	if (!lane)
		return -1;
	lane->free_from = slice->end;
	put_event(writer, slice, lane->uuid, TYPE_BEGIN);
	put_event(writer, slice, lane->uuid, TYPE_END);
	return write_packets(writer);
}

/* 0 for lack of memory. */
static u64 uuid_of_counter(struct hfk_timeline_writer *writer, const char *name)
{
	u64 key = hfk_hash_string(writer->host_uuid, name),
	    *uuid = hfk_recent_get(&writer->counters, key);
	struct hfk_protobuf *packet = &writer->packet;
	size_t whole, track;

	if (uuid)
		return *uuid;
	uuid = hfk_zalloc(sizeof(*uuid));
	if (!uuid || hfk_recent_put(&writer->counters, key, uuid))
		return 0;
	*uuid = ++writer->last_uuid;
	whole = open_packet(packet);
	track = hfk_protobuf_open(packet, PACKET_TRACK);
	hfk_protobuf_number(packet, TRACK_UUID, *uuid);
	put_name(packet, TRACK_NAME, name);
	if (writer->host_uuid)
		hfk_protobuf_number(packet, TRACK_PARENT, writer->host_uuid);
	hfk_protobuf_close(packet, hfk_protobuf_open(packet, TRACK_COUNTER));
	hfk_protobuf_close(packet, track);
	hfk_protobuf_close(packet, whole);
	return *uuid;
}

int hfk_timeline_add_value(struct hfk_timeline_writer *writer, const char *track, u64 time,
			   double value)
{
	u64 uuid = uuid_of_counter(writer, track), bits;
	struct hfk_protobuf *packet = &writer->packet;
	size_t whole, event;

	if (!uuid)
		return -1;
	memcpy(&bits, &value, sizeof(bits));
	whole = open_packet(packet);
	hfk_protobuf_number(packet, PACKET_TIME, time + writer->shift);
	event = hfk_protobuf_open(packet, PACKET_EVENT);
	hfk_protobuf_number(packet, EVENT_TYPE, TYPE_COUNTER);
	hfk_protobuf_number(packet, EVENT_TRACK, uuid);
	hfk_protobuf_fixed(packet, EVENT_VALUE, bits);
	hfk_protobuf_close(packet, event);
	hfk_protobuf_close(packet, whole);
	return write_packets(writer);
}
