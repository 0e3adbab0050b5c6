// SPDX-License-Identifier: LGPL-2.1
/* Reads a .hfk file, a chunk at a time. */
#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "file/hfk/chunk_reader.h"
#include "file/hfk/format.h"
#include "file/hfk/lead_in.h"
#include "file/hfk/names.h"
#include "file/input.h"

#define MAX_FACT_SIZE 4096
/* More than a writer can put into a chunk. A name takes far more room in memory than in a file. */
#define MAX_NAMES (1U << 18)

struct capture_reader {
	struct hfk_capture *capture;
	struct hfk_chunk_reader chunks;
	u64 *known_ids; /* the fence ids that the chunk has spelled out so far */
	size_t id_count;
	size_t id_capacity;
	struct hfk_chunk_state state;
	struct hfk_event context; /* the CPU, flags and task of the events that follow */
	struct hfk_name **names;
	size_t name_count;
	size_t name_capacity;
	u64 events_read; /* counts events of unknown types and in damaged chunks too */
	u64 first_event; /* of the latest chunk that was no repeat */
	u64 first_new_event; /* a chunk that begins before it has been read already */
	u64 given_before; /* the events and the losses before the latest chunk */
	bool is_repeat;
	u64 latest;
	bool ended;
	bool has_skipped; /* the events before the next chunk are not lost */
};

/* Names count from 1, in the order of their entries. 0 is none. */
static inline void *decode_name(const struct capture_reader *reader, struct cursor *cursor, u8 type)
{
	u64 number = decode_number(cursor);

	if (!number)
		return NULL;
	if (number <= reader->name_count && reader->names[number - 1]->type == type)
		return reader->names[number - 1];
	cursor->bad = true;
	return NULL;
}

static int add_name(struct capture_reader *reader, void *name)
{
	if (!name ||
	    hfk_grow(&reader->names, &reader->name_capacity, reader->name_count, sizeof(name))) {
		hfk_put(name);
		return -1;
	}
	reader->names[reader->name_count++] = name;
	return 0;
}

static int read_fact(struct capture_reader *reader, struct cursor *fields)
{
	char key[MAX_FACT_SIZE], value[MAX_FACT_SIZE];

	decode_string(fields, key, sizeof(key));
	decode_string(fields, value, sizeof(value));
	return fields->bad ? 0 : hfk_capture_note(reader->capture, key, value);
}

static void read_clock_pair(struct capture_reader *reader, struct cursor fields)
{
	u64 monotonic = decode_number(&fields);
	u64 realtime = decode_number(&fields);
	u64 error = has_more(&fields) ? min_u64(decode_number(&fields), HFK_MAX_TIME) : 0;

	if (!fields.bad && monotonic <= HFK_MAX_TIME && realtime <= HFK_MAX_TIME)
		hfk_clock_pairs_add(&reader->capture->clock, monotonic, realtime, error - 1);
}

/* Returns a loss event if the chunks before this one held events that could not be read. */
static int read_chunk_start(struct capture_reader *reader, struct cursor *fields,
			    struct hfk_event *event)
{
	u64 first_event = decode_number(fields);
	u64 time = decode_number(fields);
	u64 given = reader->capture->events + reader->capture->lost;
	u64 gap_begin = reader->latest ?: time;

	fields->bad |= time > HFK_MAX_TIME;
	if (fields->bad)
		return 0;
	if (reader->has_skipped) {
		reader->has_skipped = false;
		reader->events_read = first_event;
		reader->capture->read_from = time;
	}
	if (given > reader->given_before)
		reader->first_new_event = reader->first_event + 1;
	reader->given_before = given;
	reader->is_repeat = first_event < reader->first_new_event && time <= reader->latest;
	if (reader->is_repeat)
		return 0;
	reader->first_event = first_event;
	read_clock_pair(reader, *fields);
	reader->state.time = time;
	reader->latest = max_u64(reader->latest, time);
	reader->ended = false;
	if (!reader->capture->begin)
		reader->capture->begin = time;
	if (first_event <= reader->events_read)
		return 0;
	*event = (struct hfk_event){ .time = gap_begin, .type = HFK_RECORD_LOST };
	event->lost.count = first_event - reader->events_read;
	event->lost.until = reader->latest;
	reader->events_read = first_event;
	return 1;
}

/* The column spells an id out once, and then refers to it by number. */
static u64 decode_id(struct capture_reader *reader, struct cursor *fields)
{
	struct cursor *column = &reader->chunks.ids;
	u32 *number = &reader->state.id_number;
	u64 step = decode_number(column), id;

	if (step) {
		*number += hfk_unfold_sign(step - 1);
	} else if (column->end - column->at >= (ptrdiff_t)sizeof(id)) {
		memcpy(&id, column->at, sizeof(id));
		column->at += sizeof(id);
		*number = reader->id_count++;
		reader->known_ids[*number] = le64toh(id);
	} else {
		column->bad = true;
	}
	fields->bad |= column->bad || *number >= reader->id_count;
	return fields->bad ? 0 : reader->known_ids[*number];
}

static void decode_fence(struct capture_reader *reader, struct cursor *fields,
			 struct hfk_fence_event *fence)
{
	struct hfk_chunk_state *state = &reader->state;
	u64 first = decode_number(fields);
	u64 index = first >> HFK_FENCE_SLOT_SHIFT;
	struct hfk_fence_slot *slot;

	if (reader->chunks.has_columns) {
		state->turn += !!(first & HFK_FENCE_NEW_ID);
		index = state->turn - index;
	}
	slot = &state->fences[index % HFK_FENCE_SLOTS];
	if (first & HFK_FENCE_NEW_ID)
		slot->id = reader->chunks.has_columns ? decode_id(reader, fields) :
							decode_number(fields);
	if (first & HFK_FENCE_NEW_NUMBERS) {
		state->context += hfk_unfold_sign(decode_number(fields));
		state->seqno += hfk_unfold_sign(decode_number(fields));
		slot->context = state->context;
		slot->seqno = state->seqno;
	}
	*fence = (struct hfk_fence_event){
		.id = slot->id,
		.context = slot->context,
		.seqno = slot->seqno,
	};
}

static void decode_long_paging(const struct capture_reader *reader, struct cursor *fields,
			       struct hfk_event *event)
{
	struct hfk_paging *paging = &event->paging;
	struct hfk_limit *limit;

	paging->detail = decode_number(fields);
	paging->calls = decode_number(fields);
	paging->failures = decode_number(fields);
	paging->stack = decode_name(reader, fields, HFK_NAME_NOTE);
	limit = decode_name(reader, fields, HFK_RECORD_LIMIT);
	paging->limit = paging->cause == HFK_CAUSE_MEMORY_LIMIT ? limit : NULL;
	event->owner_pid = decode_number(fields);
	event->work = decode_number(fields);
}

static void decode_module(const struct capture_reader *reader, struct cursor *fields,
			  struct hfk_module_event *module)
{
	struct cursor data;

	module->format = decode_name(reader, fields, HFK_NAME_NOTE);
	module->ioctl = decode_number(fields);
	data = decode_bytes(fields);
	module->data = data.at;
	module->size = data.end - data.at;
	fields->bad |= !module->format || module->size > HFK_MODULE_DATA_SIZE;
}

static void decode_paging(struct capture_reader *reader, struct cursor *fields,
			  struct hfk_event *event)
{
	struct hfk_paging *paging = &event->paging;
	u64 span;

	*paging = (struct hfk_paging){ .mapping = decode_name(reader, fields, HFK_RECORD_MAPPING) };
	event->owner_pid = 0;
	event->work = 0;
	paging->cause = decode_number(fields);
	paging->via = decode_number(fields);
	paging->ioctl = decode_number(fields);
	paging->address = reader->state.address + hfk_unfold_sign(decode_number(fields));
	paging->length = decode_number(fields);
	paging->faults = decode_number(fields);
	paging->major = decode_number(fields);
	span = min_u64(decode_number(fields), event->time);
	paging->ns = sub_sat(span, decode_number(fields));
	paging->begin = event->time - span;
	paging->end = event->time;
	hfk_paging_unpack_bytes(paging);
	reader->state.address = paging->address + paging->length;
	if (has_more(fields))
		decode_long_paging(reader, fields, event);
	fields->bad |= !paging->mapping || !event->task;
}

static void decode_call(const struct capture_reader *reader, struct cursor *fields,
			struct hfk_event *event)
{
	struct hfk_call_event *call = &event->call;

	call->name = decode_name(reader, fields, HFK_NAME_NOTE);
	call->serial = decode_number(fields);
	call->flags = decode_number(fields);
	call->address = decode_number(fields);
	call->kind = decode_number(fields);
	call->memory = decode_number(fields);
	call->bytes = decode_number(fields) - 1;
	call->node_number = has_more(fields) ? decode_number(fields) : 0;
	call->launches = has_more(fields) ? decode_number(fields) : 0;
	call->first_launch_ns = has_more(fields) ? decode_number(fields) : 0;
	call->last_launch_ns = has_more(fields) ? decode_number(fields) : 0;
	fields->bad |= !event->task || (event->type == HFK_RECORD_CALL && !call->name);
}

/* False for a kind or a unit of a later release. */
static bool decode_counter(const struct capture_reader *reader, struct cursor *fields,
			   struct hfk_event *event)
{
	struct hfk_counter_event *counter = &event->counter;
	u64 kind, unit;

	counter->name = decode_name(reader, fields, HFK_NAME_NOTE);
	counter->of = decode_name(reader, fields, HFK_NAME_NOTE);
	kind = decode_number(fields);
	unit = decode_number(fields);
	counter->end = sub_sat(event->time, decode_number(fields));
	counter->begin = sub_sat(counter->end, decode_number(fields));
	counter->value = decode_number(fields);
	counter->kind = kind;
	counter->unit = unit;
	fields->bad |= !counter->name;
	return kind < HFK_COUNTER_KINDS && unit < HFK_UNITS;
}

static int read_event(struct capture_reader *reader, u8 type, struct cursor *fields,
		      struct hfk_event *event)
{
	reader->state.time +=
		decode_number(reader->chunks.has_columns ? &reader->chunks.times : fields);
	if (fields->bad || reader->chunks.times.bad || reader->state.time > HFK_MAX_TIME) {
		fields->bad = true;
		return 0;
	}
	reader->latest = max_u64(reader->latest, reader->state.time);
	event->time = reader->latest;
	event->type = type;
	event->cpu = reader->context.cpu;
	event->flags = reader->context.flags;
	event->task = reader->context.task;

	switch (hfk_event_types[type].shape) {
	case HFK_SHAPE_LOSS:
	case HFK_SHAPE_SAMPLE_LOSS:
		event->lost.count = decode_number(fields);
		event->lost.until = event->time + min_u64(decode_number(fields), HFK_MAX_TIME);
		break;
	case HFK_SHAPE_FENCE_START:
		decode_fence(reader, fields, &event->fence);
		event->fence.timeline = decode_name(reader, fields, HFK_RECORD_TIMELINE);
		event->fence.ioctl = decode_number(fields);
		event->fence.flags = decode_number(fields);
		fields->bad |= type == HFK_RECORD_FENCE_INIT && !event->fence.timeline;
		break;
	case HFK_SHAPE_FENCE:
		decode_fence(reader, fields, &event->fence);
		break;
	case HFK_SHAPE_PAGING:
		decode_paging(reader, fields, event);
		break;
	case HFK_SHAPE_TARGET:
		event->target = decode_name(reader, fields, HFK_RECORD_TASK);
		fields->bad |= !event->target;
		break;
	case HFK_SHAPE_SERVICE:
		event->target = decode_name(reader, fields, HFK_RECORD_TASK);
		event->served = decode_name(reader, fields, HFK_RECORD_MAPPING);
		fields->bad |= !event->task || !event->target || !event->served;
		break;
	case HFK_SHAPE_WORK:
		event->work = decode_number(fields);
		event->work_begin = sub_sat(event->time, decode_number(fields));
		fields->bad |= !event->task;
		break;
	case HFK_SHAPE_MODULE:
		decode_module(reader, fields, &event->module);
		break;
	case HFK_SHAPE_CALL:
	case HFK_SHAPE_RETURN:
		decode_call(reader, fields, event);
		break;
	case HFK_SHAPE_LIBRARY:
		event->library.process = decode_name(reader, fields, HFK_RECORD_TASK);
		event->library.name = decode_name(reader, fields, HFK_NAME_NOTE);
		event->library.flags = decode_number(fields);
		fields->bad |= !event->library.process;
		break;
	case HFK_SHAPE_RANGE:
		event->range.name = decode_name(reader, fields, HFK_NAME_NOTE);
		event->range.edge = min_u64(decode_number(fields), HFK_RANGE_UNREAD);
		fields->bad |= !event->task ||
			       (event->range.edge == HFK_RANGE_BEGIN && !event->range.name);
		break;
	case HFK_SHAPE_SAMPLE:
		event->sample.stack = decode_name(reader, fields, HFK_NAME_NOTE);
		event->sample.ns = min_u64(decode_number(fields), NS_PER_S);
		fields->bad |= !event->task || !event->sample.stack;
		break;
	case HFK_SHAPE_THREAD:
		fields->bad |= !event->task;
		break;
	case HFK_SHAPE_COUNTER:
		if (decode_counter(reader, fields, event))
			break;
		__attribute__((fallthrough));
	case HFK_SHAPE_UNKNOWN:
		reader->events_read++;
		return 0;
	}
	reader->events_read += !fields->bad;
	return !fields->bad;
}

/* Only at an event, since the last chunk of an excerpt has none, and counts from 0. */
static int drop_repeat(struct capture_reader *reader)
{
	reader->capture->repeated_chunks++;
	reader->chunks.entries.at = reader->chunks.entries.end;
	return 0;
}

/* 1 if the entry is an event. */
static int read_entry(struct capture_reader *reader, u8 type, struct cursor *fields,
		      struct hfk_event *event)
{
	switch (type) {
	case HFK_ENTRY_CHUNK:
		return read_chunk_start(reader, fields, event);
	case HFK_ENTRY_END:
		reader->ended = true;
		reader->latest =
			max_u64(reader->latest, min_u64(decode_number(fields), HFK_MAX_TIME));
		read_clock_pair(reader, *fields);
		return 0;
	case HFK_ENTRY_SKIP:
		reader->events_read = max_u64(reader->events_read, decode_number(fields));
		return 0;
	case HFK_ENTRY_FACT:
		return read_fact(reader, fields);
	case HFK_ENTRY_CONTEXT:
		reader->context.cpu = decode_number(fields);
		reader->context.flags = decode_number(fields);
		reader->context.task = decode_name(reader, fields, HFK_RECORD_TASK);
		return 0;
	default:
		if (type < HFK_ENTRY_CHUNK)
			return unlikely(reader->is_repeat) ?
				       drop_repeat(reader) :
				       read_event(reader, type, fields, event);
		if (type <= HFK_ENTRY_LAST_NAME)
			return add_name(reader, hfk_decode_name(type, fields));
		return 0;
	}
}

static void forget_chunk(struct capture_reader *reader)
{
	while (reader->name_count)
		hfk_put(reader->names[--reader->name_count]);
	reader->id_count = 0;
	memset(&reader->state, 0, sizeof(reader->state));
	memset(&reader->context, 0, sizeof(reader->context));
}

static int take_facts(void *reader, struct cursor entries)
{
	while (entries.at < entries.end && !entries.bad) {
		u8 type = *entries.at++;
		struct cursor fields = decode_bytes(&entries);

		if (type == HFK_ENTRY_FACT && read_fact(reader, &fields))
			return -1;
	}
	return 0;
}

static int skip_ahead(struct capture_reader *reader, struct hfk_input *input)
{
	int result = hfk_skip_to_lead_in(&reader->chunks, &input->stream,
					 hfk_capture_time(reader->capture, input->from_ns),
					 take_facts, reader);

	reader->has_skipped = result > 0;
	input->from_ns = 0;
	return result < 0 ? -1 : 0;
}

static int load_chunk(struct capture_reader *reader, struct hfk_input *input)
{
	const struct cursor *ids = &reader->chunks.ids;
	int result;

	forget_chunk(reader);
	if (input->from_ns && !reader->capture->events && skip_ahead(reader, input))
		return -1;
	result = hfk_chunk_reader_next(&reader->chunks, &input->stream,
				       &reader->capture->damaged_chunks);
	/* Room for as many ids as the column could spell out, so that decoding needs no check. */
	while (result > 0 && reader->id_capacity < (ids->end - ids->at) / sizeof(u64))
		if (hfk_grow(&reader->known_ids, &reader->id_capacity, reader->id_capacity,
			     sizeof(u64)))
			return -1;
	return result;
}

static int next_event(struct hfk_input *input, struct hfk_event *event)
{
	struct capture_reader *reader = input->state;
	struct cursor *entries = &reader->chunks.entries;
	struct cursor fields;
	int result;
	u8 type;

	do {
		if (entries->at == entries->end) {
			result = load_chunk(reader, input);
			if (result <= 0) {
				reader->capture->truncated = !reader->ended;
				reader->capture->end = reader->latest;
				return result;
			}
		}
		type = *entries->at++;
		fields = decode_bytes(entries);
		fields.bad |= reader->name_count > MAX_NAMES;
		result = fields.bad ? 0 : read_entry(reader, type, &fields, event);
		if (fields.bad) {
			reader->capture->damaged_chunks++;
			entries->at = entries->end;
		}
	} while (!result);
	return result;
}

static bool recognises(const u8 *start, size_t length)
{
	return !memcmp(start, HFK_FILE_MAGIC, min_u64(length, HFK_FILE_MAGIC_SIZE));
}

static int open_file(struct hfk_input *input)
{
	struct capture_reader *reader = hfk_zalloc(sizeof(*reader));
	int loaded;

	input->state = reader;
	if (!reader || hfk_chunk_reader_open(&reader->chunks, &input->stream))
		return -1;
	reader->capture = input->capture;
	loaded = load_chunk(reader, input);
	if (!loaded)
		return hfk_fail(
			"%s is cut off or damaged before its first event; copy or record it again",
			input->stream.name);
	return loaded < 0 ? -1 : 0;
}

static void close_file(struct hfk_input *input)
{
	struct capture_reader *reader = input->state;

	if (!reader)
		return;
	forget_chunk(reader);
	hfk_chunk_reader_close(&reader->chunks);
	free(reader->names);
	free(reader->known_ids);
	free(reader);
}

const struct hfk_input_kind hfk_capture_file = {
	.recognises = recognises,
	.open = open_file,
	.next = next_event,
	.close = close_file,
};
