// SPDX-License-Identifier: LGPL-2.1
/* Streams the JSON that PyTorch's profiler writes, and goes on after an event that is damaged. */
#include <stdlib.h>

#include "file/profiler/kineto_event.h"
#include "file/profiler/parsers.h"

static bool is_json(const u8 *start, size_t length)
{
	size_t at = hfk_blank_length(start, length);

	if (at < length && start[at] == '[')
		at += 1 + hfk_blank_length(start + at + 1, length - at - 1);
	return at < length && start[at] == '{';
}

#ifdef HFK_HAVE_YAJL

#include <yajl/yajl_parse.h>

#define BLOCK (1 << 20)
#define MAX_TOKEN (16 << 20)
#define MAX_DEPTH 256
#define MAX_DAMAGED 10000
#define FIRST_KEY "\"ph\""
#define FIRST_KEY_REACH 64

enum section {
	ELSEWHERE,
	EVENTS,
	BASE,
	DISTRIBUTION
};

struct reader {
	struct hfk_profiler_files *files;
	struct hfk_profiled_run *run;
	struct hfk_stream *stream;
	yajl_handle parser;
	unsigned int depth;
	unsigned int event_depth; /* 0 outside the list of events */
	bool is_bare_list; /* the events are the whole text */
	bool has_ended;
	enum section section;
	bool is_rank;
	bool is_in_arguments;
	enum hfk_kineto_key key;
	bool has_advanced; /* a whole token has come since the flag was cleared */
	u64 lacking;
	u64 damaged;
	u64 first_damage;
	struct hfk_kineto_event event;
};

static bool is_word(const u8 *text, size_t length, const char *word)
{
	return length == strlen(word) && !memcmp(text, word, length);
}

static bool is_in_event(const struct reader *reader)
{
	return reader->event_depth &&
	       reader->depth == reader->event_depth + reader->is_in_arguments;
}

static int on_key(void *owner, const u8 *text, size_t length)
{
	struct reader *reader = owner;

	if (reader->event_depth && reader->depth == reader->event_depth) {
		reader->is_in_arguments = is_word(text, length, "args");
		reader->key = hfk_kineto_key(text, length, false);
	} else if (is_in_event(reader)) {
		reader->key = hfk_kineto_key(text, length, true);
	} else if (reader->depth == 1) {
		reader->section = is_word(text, length, "traceEvents")	       ? EVENTS :
				  is_word(text, length, "baseTimeNanoseconds") ? BASE :
				  is_word(text, length, "distributedInfo")     ? DISTRIBUTION :
										 ELSEWHERE;
	} else {
		reader->is_rank = is_word(text, length, "rank");
	}
	return true;
}

static int on_number(void *owner, const char *text, size_t length)
{
	struct reader *reader = owner;
	enum hfk_kineto_key key = is_in_event(reader) ? reader->key : HFK_KINETO_OTHER;
	char *value = reader->event.values[key];
	s64 number;

	reader->has_advanced = true;
	if (!key && reader->section != BASE && reader->section != DISTRIBUTION)
		return true;
	length = min_u64(length, HFK_MAX_PROFILED_NAME);
	*(char *)mempcpy(value, text, length) = '\0';
	reader->event.lengths[key] = length;
	if (key || !hfk_kineto_number(value, 0, &number) || number < 0)
		return true;
	if (reader->section == BASE)
		reader->run->base = min_u64(number, HFK_MAX_PROFILED_TIME);
	else if (reader->is_rank && reader->depth == 2)
		reader->run->shown->rank = number;
	return true;
}

static int on_string(void *owner, const u8 *text, size_t length)
{
	return on_number(owner, (const char *)text, length);
}

static int descend(struct reader *reader)
{
	reader->has_advanced = true;
	return ++reader->depth <= MAX_DEPTH ||
	       !hfk_fail("%s is nested more than %d deep, as no Kineto trace is; check the file",
			 reader->stream->name, MAX_DEPTH);
}

static int on_object(void *owner)
{
	struct reader *reader = owner;

	if (reader->depth + 1 == reader->event_depth)
		memset(reader->event.lengths, 0, sizeof(reader->event.lengths));
	return descend(reader);
}

static int on_object_end(void *owner)
{
	struct reader *reader = owner;
	int result = 0;

	if (reader->depth == reader->event_depth) {
		reader->files->entries++;
		reader->run->events_end = hfk_stream_position(reader->stream) +
					  yajl_get_bytes_consumed(reader->parser);
		result = hfk_kineto_add(reader->files, reader->run, &reader->event);
		reader->lacking += result > 0;
	}
	reader->has_ended = !--reader->depth;
	return result >= 0;
}

static int on_list(void *owner)
{
	struct reader *reader = owner;

	if (!reader->depth || (reader->depth == 1 && reader->section == EVENTS)) {
		reader->is_bare_list = !reader->depth;
		reader->event_depth = reader->depth + 2;
	}
	return descend(reader);
}

static int on_list_end(void *owner)
{
	struct reader *reader = owner;

	if (reader->depth + 1 == reader->event_depth)
		reader->event_depth = 0;
	reader->has_ended = !--reader->depth;
	return true;
}

static int start_parser(struct reader *reader, const char *opening)
{
	static const yajl_callbacks callbacks = {
		.yajl_number = on_number,
		.yajl_string = on_string,
		.yajl_start_map = on_object,
		.yajl_map_key = on_key,
		.yajl_end_map = on_object_end,
		.yajl_start_array = on_list,
		.yajl_end_array = on_list_end,
	};

	if (reader->parser)
		yajl_free(reader->parser);
	reader->parser = yajl_alloc(&callbacks, NULL, reader);
	if (!reader->parser)
		return hfk_out_of_memory();
	yajl_config(reader->parser, yajl_dont_validate_strings, 1);
	yajl_config(reader->parser, yajl_allow_trailing_garbage, 1);
	reader->depth = 0;
	reader->event_depth = 0;
	yajl_parse(reader->parser, (const u8 *)opening, strlen(opening));
	return 0;
}

/* Kineto does not escape every name. Its events begin with their phase, so the next can be found. */
static int find_next_event(struct hfk_stream *stream)
{
	const u8 *bytes, *brace;
	ssize_t length;
	size_t at;

	while ((length = hfk_stream_peek(stream, FIRST_KEY_REACH, &bytes)) > 0) {
		at = 1 + hfk_blank_length(bytes + 1, length - 1);
		if (*bytes == '{' && at + strlen(FIRST_KEY) <= (size_t)length &&
		    !memcmp(bytes + at, FIRST_KEY, strlen(FIRST_KEY)))
			return 0;
		brace = memchr(bytes + 1, '{', length - 1);
		hfk_stream_skip(stream, brace ? brace - bytes : length);
	}
	return (int)length;
}

static int step_over_damage(struct reader *reader, size_t length)
{
	struct hfk_stream *stream = reader->stream;

	hfk_stream_skip(stream,
			min_u64(max_u64(yajl_get_bytes_consumed(reader->parser), 2) - 1, length));
	if (!reader->damaged++)
		reader->first_damage = hfk_stream_position(stream);
	if (reader->damaged > MAX_DAMAGED)
		return hfk_fail("%s is damaged in over %s places; export the trace again",
				stream->name, hfk_format_count(MAX_DAMAGED).s);
	return find_next_event(stream) ?:
		       start_parser(reader, reader->is_bare_list ? "[" : "{\"traceEvents\":[");
}

static int parse(struct reader *reader)
{
	struct hfk_stream *stream = reader->stream;
	u64 token_length = 0;
	const u8 *bytes;
	ssize_t length = hfk_stream_peek(stream, BLOCK, &bytes);

	if (length < 0 || start_parser(reader, ""))
		return -1;
	hfk_stream_skip(stream, hfk_blank_length(bytes, length));
	while (!reader->has_ended && (length = hfk_stream_peek_all(stream, 1, &bytes)) > 0) {
		yajl_status status = yajl_parse(reader->parser, bytes, length);

		if (status == yajl_status_client_canceled ||
		    (status == yajl_status_error && step_over_damage(reader, length)))
			return -1;
		if (status == yajl_status_ok)
			hfk_stream_skip(stream, length);
		token_length = reader->has_advanced ? 0 : token_length + length;
		reader->has_advanced = false;
		if (token_length > MAX_TOKEN)
			return hfk_fail("%s has a value of over %s, hfk's limit; check the file",
					stream->name, hfk_format_size(MAX_TOKEN).s);
		hfk_stream_tell_progress(stream, reader->files->entries);
	}
	return length < 0 ? -1 : 0;
}

static int conclude(const struct reader *reader)
{
	struct hfk_profiler_files *files = reader->files;
	const char *name = reader->stream->name;

	if (!reader->run->end)
		return hfk_fail(
			"%s is JSON, but holds no operator, call or kernel of PyTorch's profiler%s; export one with export_chrome_trace(), or give rocprofv3 '--output-format csv'",
			name, reader->has_ended ? "" : " before it is cut off");
	files->unreadable += reader->damaged + reader->lacking;
	if (reader->damaged)
		hfk_add_notice(
			files,
			"%.100s is not valid JSON in %s place%s, first at byte %s. The events there are left out.",
			name, hfk_format_count(reader->damaged).s, hfk_plural(reader->damaged),
			hfk_format_count(reader->first_damage).s);
	if (reader->lacking)
		hfk_add_notice(files, "%.100s has %s event%s with no 'ts' or no 'dur', left out.",
			       name, hfk_format_count(reader->lacking).s,
			       hfk_plural(reader->lacking));
	if (reader->has_ended)
		return 0;
	reader->run->missing_end = reader->is_bare_list ? "]" : "]}";
	files->is_cut = true;
	hfk_add_notice(
		files,
		"%.100s is cut off. Kineto writes the device's work last, so the device may only seem idle.",
		name);
	return 0;
}

static int read_kineto(struct hfk_profiler_files *files, struct hfk_stream *stream, int fd,
		       off_t start)
{
	struct reader reader = { .files = files, .stream = stream };
	int result;

	reader.run = hfk_run_new(files, HFK_PROFILER_KINETO, stream->name);
	if (!reader.run)
		return -1;
	reader.run->fd = fd;
	reader.run->start = start;
	result = parse(&reader) ?: conclude(&reader);
	if (reader.parser)
		yajl_free(reader.parser);
	return result;
}

#else

static int read_kineto(struct hfk_profiler_files *files, struct hfk_stream *stream, int fd,
		       off_t start)
{
	(void)files;
	(void)fd;
	(void)start;
	return hfk_refuse_without(stream, "libyajl");
}

#endif

const struct hfk_profiler_parser hfk_kineto_parser = { is_json, read_kineto };
