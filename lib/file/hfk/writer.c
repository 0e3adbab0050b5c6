// SPDX-License-Identifier: LGPL-2.1
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

#include "file/hfk/chunk.h"
#include "file/hfk/writer.h"

#define MAX_STRING 4000
#define PACKED_CAPACITY (HFK_CHUNK_HEADER_SIZE + ZSTD_COMPRESSBOUND(HFK_CHUNK_CAPACITY))
#define COMPRESSION_LEVEL 1

struct hfk_capture_writer {
	int fd;
	ZSTD_CCtx *zstd;
	u32 name_count;
	size_t facts;
	u64 events;
	u64 events_before_chunk;
	struct hfk_chunk chunk;
	u8 packed[PACKED_CAPACITY];
};

static u8 *encode_bytes(u8 *to, const void *bytes, size_t length)
{
	return mempcpy(encode_number(to, length), bytes, length);
}

static u8 *encode_string(u8 *to, const char *string)
{
	return encode_bytes(to, string, min_u64(strlen(string), MAX_STRING));
}

/* Returns where the fields go, after one byte for their length. */
static inline u8 *begin_entry(struct hfk_capture_writer *writer, u8 type)
{
	writer->chunk.at[0] = type;
	return writer->chunk.at + 2;
}

static inline void end_entry(struct hfk_capture_writer *writer, u8 *end)
{
	u8 *fields = writer->chunk.at + 2;
	size_t length = end - fields;

	/* No entry reaches 16 KiB, so two bytes hold any length. */
	if (length >= 0x80) {
		memmove(fields + 1, fields, length);
		end++;
	}
	encode_number(writer->chunk.at + 1, length);
	writer->chunk.at = end;
}

static void encode_task(struct hfk_capture_writer *writer, const struct hfk_task *task)
{
	u8 *to = begin_entry(writer, HFK_ENTRY_TASK);

	to = encode_number(to, task->start_time);
	to = encode_number(to, task->host_tid);
	to = encode_number(to, task->host_pid);
	to = encode_number(to, task->tid);
	to = encode_number(to, task->pid);
	to = encode_number(to, task->inner_pid);
	to = encode_string(to, task->comm);
	to = encode_string(to, task->process_comm);
	to = encode_string(to, task->cgroup);
	end_entry(writer, encode_number(to, task->inner_tid));
}

static void encode_mapping(struct hfk_capture_writer *writer, const struct hfk_mapping *mapping)
{
	u8 *to = encode_string(begin_entry(writer, HFK_ENTRY_MAPPING), mapping->name);

	to = encode_number(to, mapping->start);
	to = encode_number(to, mapping->end - mapping->start);
	to = encode_number(to, mapping->offset);
	to = encode_number(to, mapping->inode);
	to = encode_number(to, mapping->device);
	to = encode_number(to, mapping->mode);
	end_entry(writer, encode_number(to, mapping->owner_pid));
}

static void encode_timeline(struct hfk_capture_writer *writer, const struct hfk_timeline *timeline)
{
	u8 *to = encode_string(begin_entry(writer, HFK_ENTRY_TIMELINE), timeline->driver);

	end_entry(writer, encode_string(to, timeline->name));
}

static void encode_limit(struct hfk_capture_writer *writer, const struct hfk_limit *limit)
{
	u8 *to = encode_number(begin_entry(writer, HFK_ENTRY_LIMIT), limit->max);

	end_entry(writer, encode_string(encode_number(to, limit->high), limit->cgroup));
}

static void encode_note(struct hfk_capture_writer *writer, const struct hfk_note *note)
{
	end_entry(writer, encode_bytes(begin_entry(writer, HFK_ENTRY_NOTE), note->text,
				       strlen(note->text)));
}

/* Returns the name's number in the chunk. It may add an entry, so call it only between entries. */
static inline u32 number_of(struct hfk_capture_writer *writer, void *named)
{
	struct hfk_name *name = named;

	if (!name)
		return 0;
	if (name->stamp.chunk == writer->chunk.number)
		return name->index;
	if (name->type == HFK_RECORD_TASK)
		encode_task(writer, named);
	else if (name->type == HFK_RECORD_MAPPING)
		encode_mapping(writer, named);
	else if (name->type == HFK_RECORD_TIMELINE)
		encode_timeline(writer, named);
	else if (name->type == HFK_RECORD_LIMIT)
		encode_limit(writer, named);
	else
		encode_note(writer, named);
	name->stamp.chunk = writer->chunk.number;
	name->index = ++writer->name_count;
	return name->index;
}

static u8 *encode_paging(struct hfk_chunk_state *state, u8 *to, const struct hfk_paging *paging)
{
	u64 span = paging->end - paging->begin;

	to = encode_number(to, paging->cause);
	to = encode_number(to, paging->via);
	to = encode_number(to, paging->ioctl);
	to = encode_number(to, hfk_fold_sign(paging->address - state->address));
	to = encode_number(to, paging->via == HFK_VIA_DRIVER ? paging->bytes : paging->length);
	to = encode_number(to, paging->faults);
	to = encode_number(to, paging->major);
	to = encode_number(to, span);
	state->address = paging->address + paging->length;
	return encode_number(to, span - paging->ns);
}

/* Most faults have none of these fields, and leave them out. */
static u8 *encode_long_paging(u8 *to, const struct hfk_event *event, u32 stack, u32 limit)
{
	const struct hfk_paging *paging = &event->paging;

	if (!(paging->detail | paging->calls | paging->failures | stack | limit | event->owner_pid |
	      event->work))
		return to;
	to = encode_number(to, paging->detail);
	to = encode_number(to, paging->calls);
	to = encode_number(to, paging->failures);
	to = encode_number(to, stack);
	to = encode_number(to, limit);
	to = encode_number(to, event->owner_pid);
	return encode_number(to, event->work);
}

static u8 *encode_call(u8 *to, const struct hfk_call_event *call)
{
	to = encode_number(to, call->serial);
	to = encode_number(to, call->flags);
	to = encode_number(to, call->address);
	to = encode_number(to, call->kind);
	to = encode_number(to, call->memory);
	to = encode_number(to, call->bytes + 1); /* so that unknown is 0 */
	to = encode_number(to, call->node_number);
	to = encode_number(to, call->launches);
	to = encode_number(to, call->first_launch_ns);
	return encode_number(to, call->last_launch_ns);
}

static u8 *encode_counter(u8 *to, const struct hfk_counter_event *counter, u64 now)
{
	to = encode_number(encode_number(to, counter->kind), counter->unit);
	to = encode_number(to, sub_sat(now, counter->end));
	return encode_number(encode_number(to, counter->end - counter->begin), counter->value);
}

/* The numbers of an event's names, in the order of its fields. */
struct names {
	u32 first, second, third;
};

static inline struct names names_in(struct hfk_capture_writer *writer,
				    const struct hfk_event *event, enum hfk_event_shape shape)
{
	struct names names = { 0 };

	switch (shape) {
	case HFK_SHAPE_FENCE_START:
		names.first = number_of(writer, event->fence.timeline);
		break;
	case HFK_SHAPE_MODULE:
		names.first = number_of(writer, event->module.format);
		break;
	case HFK_SHAPE_TARGET:
		names.first = number_of(writer, event->target);
		break;
	case HFK_SHAPE_SERVICE:
		names.first = number_of(writer, event->target);
		names.second = number_of(writer, event->served);
		break;
	case HFK_SHAPE_CALL:
		names.first = number_of(writer, event->call.name);
		break;
	case HFK_SHAPE_LIBRARY:
		names.first = number_of(writer, event->library.process);
		names.second = number_of(writer, event->library.name);
		break;
	case HFK_SHAPE_RANGE:
		names.first = number_of(writer, event->range.name);
		break;
	case HFK_SHAPE_SAMPLE:
		names.first = number_of(writer, event->sample.stack);
		break;
	case HFK_SHAPE_COUNTER:
		names.first = number_of(writer, event->counter.name);
		names.second = number_of(writer, event->counter.of);
		break;
	case HFK_SHAPE_PAGING:
		names.first = number_of(writer, event->paging.mapping);
		names.second = number_of(writer, event->paging.stack);
		names.third = number_of(writer, event->paging.limit);
		break;
	case HFK_SHAPE_LOSS:
	case HFK_SHAPE_SAMPLE_LOSS:
	case HFK_SHAPE_FENCE:
	case HFK_SHAPE_THREAD:
	case HFK_SHAPE_WORK:
	case HFK_SHAPE_RETURN:
	case HFK_SHAPE_UNKNOWN:
		break;
	}
	return names;
}

static void encode_event(struct hfk_capture_writer *writer, const struct hfk_event *event)
{
	enum hfk_event_shape shape = hfk_event_types[event->type].shape;
	struct names names = names_in(writer, event, shape);
	u32 task_number = number_of(writer, event->task);
	struct hfk_chunk *chunk = &writer->chunk;
	u64 elapsed = sub_sat(event->time, chunk->state.time);
	u8 *to;

	chunk->at = encode_context(chunk, chunk->at, event->cpu, event->flags, task_number);
	chunk->times_at = encode_number(chunk->times_at, elapsed);
	chunk->state.time += elapsed;
	to = begin_entry(writer, event->type);
	switch (shape) {
	case HFK_SHAPE_LOSS:
	case HFK_SHAPE_SAMPLE_LOSS:
		to = encode_number(to, event->lost.count);
		to = encode_number(to, sub_sat(event->lost.until, event->time));
		break;
	case HFK_SHAPE_FENCE_START:
		to = encode_number(hfk_encode_fence(chunk, to, &event->fence), names.first);
		to = encode_number(to, event->fence.ioctl);
		to = encode_number(to, event->fence.flags);
		break;
	case HFK_SHAPE_FENCE:
		to = hfk_encode_fence(chunk, to, &event->fence);
		break;
	case HFK_SHAPE_PAGING:
		to = encode_paging(&chunk->state, encode_number(to, names.first), &event->paging);
		to = encode_long_paging(to, event, names.second, names.third);
		break;
	case HFK_SHAPE_TARGET:
		to = encode_number(to, names.first);
		break;
	case HFK_SHAPE_SERVICE:
		to = encode_number(encode_number(to, names.first), names.second);
		break;
	case HFK_SHAPE_WORK:
		to = encode_number(encode_number(to, event->work),
				   sub_sat(event->time, event->work_begin));
		break;
	case HFK_SHAPE_MODULE:
		to = encode_number(encode_number(to, names.first), event->module.ioctl);
		to = encode_bytes(to, event->module.data, event->module.size);
		break;
	case HFK_SHAPE_CALL:
	case HFK_SHAPE_RETURN:
		to = encode_call(encode_number(to, names.first), &event->call);
		break;
	case HFK_SHAPE_LIBRARY:
		to = encode_number(encode_number(to, names.first), names.second);
		to = encode_number(to, event->library.flags);
		break;
	case HFK_SHAPE_RANGE:
		to = encode_number(encode_number(to, names.first), event->range.edge);
		break;
	case HFK_SHAPE_SAMPLE:
		to = encode_number(encode_number(to, names.first), event->sample.ns);
		break;
	case HFK_SHAPE_COUNTER:
		to = encode_number(encode_number(to, names.first), names.second);
		to = encode_counter(to, &event->counter, chunk->state.time);
		break;
	case HFK_SHAPE_THREAD:
	case HFK_SHAPE_UNKNOWN:
		break;
	}
	end_entry(writer, to);
	writer->events++;
}

/* A pair of clock readings places the capture in wall time. */
static u8 *encode_clock_pair(u8 *to)
{
	u64 monotonic = hfk_clock_ns(CLOCK_MONOTONIC), realtime = hfk_clock_ns(CLOCK_REALTIME);

	return encode_number(encode_number(encode_number(to, monotonic), realtime),
			     hfk_realtime_error() + 1);
}

static void begin_chunk(struct hfk_capture_writer *writer, u64 time)
{
	u8 *to;

	hfk_chunk_begin(&writer->chunk, time);
	writer->events_before_chunk = writer->events;
	writer->name_count = 0;

	to = encode_number(begin_entry(writer, HFK_ENTRY_CHUNK), writer->events);
	to = encode_clock_pair(encode_number(to, time));
	end_entry(writer, encode_number(to, writer->facts));
}

static int write_all(int fd, const u8 *bytes, size_t length)
{
	while (length) {
		ssize_t written = write(fd, bytes, length);

		if (written < 0 && errno == EINTR)
			continue;
		if (written < 0)
			return hfk_fail(
				"cannot write the capture: %s; make room, or choose another output",
				strerror(errno));
		bytes += written;
		length -= written;
	}
	return 0;
}

static int end_chunk(struct hfk_capture_writer *writer)
{
	size_t size = ZSTD_compress2(writer->zstd, writer->packed + HFK_CHUNK_HEADER_SIZE,
				     PACKED_CAPACITY - HFK_CHUNK_HEADER_SIZE, writer->chunk.bytes,
				     hfk_chunk_end(&writer->chunk));

	begin_chunk(writer, writer->chunk.state.time);
	if (ZSTD_isError(size))
		return hfk_fail("cannot compress the capture: %s", ZSTD_getErrorName(size));
	memcpy(writer->packed, HFK_CHUNK_MAGIC, HFK_CHUNK_MAGIC_SIZE);
	encode_le32(writer->packed + HFK_CHUNK_MAGIC_SIZE, size);
	return write_all(writer->fd, writer->packed, HFK_CHUNK_HEADER_SIZE + size);
}

static int end_chunk_if_full(struct hfk_capture_writer *writer)
{
	return hfk_chunk_is_full(&writer->chunk) ? end_chunk(writer) : 0;
}

int hfk_capture_writer_add_facts(struct hfk_capture_writer *writer,
				 const struct hfk_capture *capture)
{
	while (writer->facts < capture->fact_count) {
		const struct hfk_fact *fact = &capture->facts[writer->facts++];

		end_entry(writer, encode_string(encode_string(begin_entry(writer, HFK_ENTRY_FACT),
							      fact->key),
						fact->value));
		if (end_chunk_if_full(writer))
			return -1;
	}
	return 0;
}

static int write_start(struct hfk_capture_writer *writer, const struct hfk_capture *capture)
{
	u8 header[HFK_FILE_HEADER_SIZE] = HFK_FILE_MAGIC;

	encode_le32(header + HFK_FILE_MAGIC_SIZE, HFK_FILE_VERSION);
	encode_le32(header + HFK_FILE_MAGIC_SIZE + sizeof(u32), sizeof(header));
	if (write_all(writer->fd, header, sizeof(header)))
		return -1;
	begin_chunk(writer, capture->begin);
	return hfk_capture_writer_add_facts(writer, capture) ?: end_chunk(writer);
}

struct hfk_capture_writer *hfk_capture_writer_new(int fd, const struct hfk_capture *capture)
{
	struct hfk_capture_writer *writer = hfk_zalloc(sizeof(*writer));

	if (!writer)
		return NULL;
	writer->fd = fd;
	writer->zstd = ZSTD_createCCtx();
	if (writer->zstd) {
		ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
		ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_checksumFlag, 1);
		if (!write_start(writer, capture))
			return writer;
	} else {
		hfk_out_of_memory();
	}
	hfk_capture_writer_free(writer);
	return NULL;
}

int hfk_capture_writer_add(struct hfk_capture_writer *writer, const struct hfk_event *event)
{
	encode_event(writer, event);
	return end_chunk_if_full(writer);
}

struct hfk_chunk *hfk_capture_writer_chunk(struct hfk_capture_writer *writer)
{
	return &writer->chunk;
}

int hfk_capture_writer_commit(struct hfk_capture_writer *writer, size_t events)
{
	writer->events += events;
	return end_chunk_if_full(writer);
}

int hfk_capture_writer_flush(struct hfk_capture_writer *writer)
{
	return writer->events == writer->events_before_chunk ? 0 : end_chunk(writer);
}

int hfk_capture_writer_skip(struct hfk_capture_writer *writer, u64 events)
{
	end_entry(writer, encode_number(begin_entry(writer, HFK_ENTRY_SKIP), events));
	return end_chunk(writer);
}

int hfk_capture_writer_add_chunks(struct hfk_capture_writer *writer, const u8 *bytes, size_t size)
{
	return write_all(writer->fd, bytes, size);
}

int hfk_capture_writer_finish(struct hfk_capture_writer *writer, u64 end_time)
{
	end_entry(writer,
		  encode_clock_pair(encode_number(begin_entry(writer, HFK_ENTRY_END), end_time)));
	return end_chunk(writer);
}

void hfk_capture_writer_free(struct hfk_capture_writer *writer)
{
	if (!writer)
		return;
	ZSTD_freeCCtx(writer->zstd);
	free(writer);
}
