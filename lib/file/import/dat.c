// SPDX-License-Identifier: LGPL-2.1
/*
 * Imports trace.dat files. libtracecmd reads one in place where it can, and otherwise from a copy.
 */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/map.h"
#include "ftrace/binary.h"
#include "file/import/dat_child.h"
#include "file/import/dat_copy.h"
#include "file/import/import.h"

/* Copying this many bytes of events takes as long as libtracecmd needs for one byte of symbols. */
#define BYTES_COPIED_PER_SYMBOL_BYTE 4

struct dat_reader {
	struct hfk_import import;
	struct hfk_dat_index index;
	int spool;
	pid_t child;
	struct hfk_stream pipe;
	struct hfk_map layouts;
	char name[HFK_COMM_SIZE]; /* for the next record */
};

static bool recognises(const u8 *start, size_t length)
{
	return length >= strlen(HFK_DAT_MAGIC) &&
	       !memcmp(start, HFK_DAT_MAGIC, strlen(HFK_DAT_MAGIC));
}

/* The payload lasts until the next message. 0 if the child has ended. */
static int receive(struct dat_reader *reader, struct hfk_dat_message *message, const u8 **payload)
{
	ssize_t got = hfk_stream_peek(&reader->pipe, sizeof(*message), payload);

	if (got < (ssize_t)sizeof(*message))
		return got < 0 ? -1 : 0;
	memcpy(message, *payload, sizeof(*message));
	if (message->size > HFK_MAX_DAT_PAYLOAD)
		return 0;
	got = hfk_stream_peek(&reader->pipe, sizeof(*message) + message->size, payload);
	if (got < (ssize_t)(sizeof(*message) + message->size))
		return got < 0 ? -1 : 0;
	hfk_stream_skip(&reader->pipe, got);
	*payload += sizeof(*message);
	reader->import.events += message->skipped;
	return 1;
}

static void end_child(struct dat_reader *reader)
{
	if (reader->child <= 0)
		return;
	hfk_dat_child_end(reader->child, reader->pipe.fd);
	hfk_stream_close(&reader->pipe);
	reader->child = 0;
}

/* Starts a child that reads @fd. Returns 0 if libtracecmd cannot open the file. */
static int try_file(struct dat_reader *reader, int fd, const struct hfk_dat_index *mended)
{
	struct hfk_dat_message begin;
	const u8 *payload;
	int from, result;

	end_child(reader);
	reader->child = hfk_dat_child_start(fd, mended, &from);
	if (reader->child < 0 || hfk_stream_open(&reader->pipe, from, reader->import.name))
		return -1;
	result = receive(reader, &begin, &payload);
	if (result > 0) {
		hfk_import_note_time(&reader->import, begin.time);
		reader->import.capture->covered_since = begin.number;
	}
	return result;
}

static int try_copy(struct dat_reader *reader)
{
	int fd = hfk_dat_mend(&reader->index);
	int result = fd < 0 ? -1 : try_file(reader, fd, &reader->index);

	if (fd >= 0)
		close(fd);
	return result;
}

static int start_reading(struct dat_reader *reader)
{
	const struct hfk_dat_index *index = &reader->index;
	bool is_quicker_copied =
		!index->has_mixed_pages &&
		index->event_bytes / BYTES_COPIED_PER_SYMBOL_BYTE < index->symbol_bytes;
	int result = 0;

	if (!index->is_cut && !index->has_odd_option && is_quicker_copied) {
		/* No room for a copy is no reason to fail. */
		result = try_copy(reader) > 0;
	}
	if (!result && !index->is_cut && !index->has_odd_option)
		result = try_file(reader, index->fd, NULL);
	result = result ?: try_copy(reader);
	if (result)
		return result < 0 ? -1 : 0;
	return hfk_fail(
		"%s is a trace.dat that libtracecmd cannot open; it is probably damaged, so copy it again",
		index->name);
}

static bool is_plain_file(const struct hfk_stream *stream)
{
	return !stream->source && lseek(stream->fd, 0, SEEK_CUR) == (off_t)stream->total;
}

static int open_dat(struct hfk_input *input)
{
	struct dat_reader *reader = hfk_zalloc(sizeof(*reader));
	struct hfk_stream *stream = &input->stream;
	int fd = stream->fd;

	input->state = reader;
	if (!reader)
		return -1;
	reader->spool = -1;
	if (!is_plain_file(stream)) {
		reader->spool = hfk_dat_spool(stream);
		fd = reader->spool;
	}
	if (fd < 0 || hfk_import_open(&reader->import, input, "trace.dat") ||
	    hfk_dat_index_read(&reader->index, fd, stream->name) ||
	    hfk_dat_check_sizes(&reader->index) || start_reading(reader))
		return -1;
	input->capture->truncated = stream->is_cut || reader->index.is_cut;
	if (!reader->index.lacks_events)
		return 0;
	input->capture->truncated = true;
	return hfk_capture_note(
		input->capture, HFK_FACT_UNSEEN "buffers",
		"A trace.dat holds one CPU after another, so what the cut has taken is missing from all through the capture.");
}

static int add_layout(struct dat_reader *reader, u64 id, const u8 *payload)
{
	struct hfk_trace_layout *layout = hfk_zalloc(sizeof(*layout));

	free(hfk_map_remove(&reader->layouts, id));
	if (!layout || hfk_map_put(&reader->layouts, id, layout)) {
		free(layout);
		return -1;
	}
	memcpy(layout, payload, sizeof(*layout));
	return 1;
}

static int add_record(struct dat_reader *reader, const struct hfk_dat_message *message,
		      const u8 *payload)
{
	const struct hfk_trace_layout *layout = hfk_map_get(&reader->layouts, message->number);
	struct hfk_trace_event event;
	int result;

	if (!layout)
		return 1;
	hfk_trace_decode(layout, payload, message->size, &event);
	event.time = message->time;
	event.cpu = message->cpu;
	if (reader->name[0])
		event.comm = hfk_text_value(reader->name);
	hfk_import_note_time(&reader->import, event.time);
	result = hfk_translate(reader->import.translator, &event);
	reader->name[0] = '\0';
	if (result > 0)
		hfk_import_note_unreadable(&reader->import, "a record of %s, which lacks a field.",
					   layout->match.rule->event);
	reader->import.events += !result;
	return result < 0 ? -1 : 1;
}

static int advance(void *own_reader)
{
	struct dat_reader *reader = own_reader;
	struct hfk_dat_message message;
	const u8 *payload;
	int result = receive(reader, &message, &payload);

	if (!result || (result > 0 && message.type == HFK_DAT_END && message.number)) {
		reader->import.capture->truncated = true;
		reader->import.capture->damaged_chunks++;
	}
	if (result <= 0)
		return result;
	switch (message.type) {
	case HFK_DAT_LAYOUT:
		return add_layout(reader, message.number, payload);
	case HFK_DAT_NAME:
		hfk_value_copy(
			&(struct hfk_trace_value){ 0, (const char *)payload, message.size, true },
			reader->name, sizeof(reader->name));
		return 1;
	case HFK_DAT_RECORD:
		return add_record(reader, &message, payload);
	case HFK_DAT_LOSS:
		hfk_translate_loss(reader->import.translator, message.cpu, message.number,
				   message.time);
		return 1;
	default:
		hfk_import_note_time(&reader->import, message.time);
		return 0;
	}
}

static int next_event(struct hfk_input *input, struct hfk_event *event)
{
	struct dat_reader *reader = input->state;

	return hfk_import_next(&reader->import, event, advance, reader);
}

static void close_dat(struct hfk_input *input)
{
	struct dat_reader *reader = input->state;

	if (!reader)
		return;
	end_child(reader);
	if (reader->spool >= 0)
		close(reader->spool);
	hfk_dat_index_release(&reader->index);
	hfk_import_close(&reader->import);
	hfk_map_clear(&reader->layouts, free);
	free(reader);
}

const struct hfk_input_kind hfk_trace_dat = { recognises, open_dat, next_event, close_dat };
