// SPDX-License-Identifier: LGPL-2.1
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "hfk/hfk.h"

#include "base/text.h"
#include "file/stream.h"

#define READ_AHEAD (64 << 10)
/* Room for a character of UTF-8, which a filter cannot split. */
#define LEAST_READ 4
/* Beyond the first so many bytes, compressed input may expand only so many times. */
#define FREE_EXPANSION (8 << 20)
#define MAX_EXPANSION 200

static __thread struct {
	void (*tell)(void *context, uint64_t events, int percent);
	void *context;
} progress;

void hfk_set_progress(void (*tell)(void *context, uint64_t events, int percent), void *context)
{
	progress.tell = tell;
	progress.context = context;
}

void hfk_tell_progress(u64 events, int percent)
{
	if (progress.tell)
		progress.tell(progress.context, events, percent);
}

void hfk_stream_tell_progress(const struct hfk_stream *stream, u64 events)
{
	u64 percent = mul_div(hfk_stream_taken(stream), 100, stream->size);

	hfk_tell_progress(events, stream->size ? (int)min_u64(percent, 100) : HFK_PERCENT_UNKNOWN);
}

int hfk_stream_open(struct hfk_stream *stream, int fd, const char *name)
{
	struct stat status;

	*stream = (struct hfk_stream){ .fd = fd,
				       .limit = UINT64_MAX,
				       .name = strdup(hfk_printable(name).s) };
	if (!fstat(fd, &status) && S_ISREG(status.st_mode))
		stream->size = status.st_size;
	return stream->name ? 0 : hfk_out_of_memory();
}

void hfk_stream_close(struct hfk_stream *stream)
{
	struct hfk_stream *layer, *source;

	free(stream->name);
	for (layer = stream; layer; layer = source) {
		source = layer->source;
		if (source)
			layer->filter->end(layer->filter_state);
		free(layer->buffer);
		if (layer != stream)
			free(layer);
	}
}

int hfk_stream_filter(struct hfk_stream *stream, const struct hfk_filter *filter)
{
	struct hfk_stream *source = hfk_zalloc(sizeof(*source));
	void *state = source ? filter->start() : NULL;

	if (!state) {
		free(source);
		return hfk_out_of_memory();
	}
	*source = *stream;
	*stream = (struct hfk_stream){ .fd = -1,
				       .limit = UINT64_MAX,
				       .size = source->size,
				       .source = source,
				       .filter = filter,
				       .filter_state = state,
				       .name = source->name };
	return 0;
}

int hfk_check_expansion(const char *name, u64 packed, u64 unpacked)
{
	if (unpacked <= FREE_EXPANSION || unpacked / MAX_EXPANSION <= packed)
		return 0;
	return hfk_fail(
		"%s expands more than %d times, as no capture does; if it is one, decompress it first",
		name, MAX_EXPANSION);
}

u64 hfk_stream_taken(const struct hfk_stream *stream)
{
	while (stream->source)
		stream = stream->source;
	return hfk_stream_position(stream);
}

static ssize_t read_filtered(struct hfk_stream *stream, u8 *buffer, size_t size)
{
	ssize_t got = stream->filter->read(stream->filter_state, stream->source, buffer, size);

	stream->is_cut |= stream->source->is_cut;
	return hfk_check_expansion(stream->name, hfk_stream_taken(stream), stream->total) ?: got;
}

static ssize_t read_more(struct hfk_stream *stream, u8 *buffer, size_t size)
{
	ssize_t got;

	if (stream->source)
		return read_filtered(stream, buffer, size);
	do
		got = read(stream->fd, buffer, size);
	while (got < 0 && errno == EINTR);
	return got >= 0 ? got :
			  hfk_fail("cannot read %s: %s; give the path of a capture file",
				   stream->name, strerror(errno));
}

static int make_room(struct hfk_stream *stream, size_t wanted)
{
	if (stream->position + wanted + LEAST_READ <= stream->capacity)
		return 0;
	if (stream->position) {
		stream->filled -= stream->position;
		memmove(stream->buffer, stream->buffer + stream->position, stream->filled);
		stream->position = 0;
	}
	while (stream->capacity < 2 * wanted + READ_AHEAD)
		if (hfk_grow(&stream->buffer, &stream->capacity, stream->capacity, 1))
			return -1;
	return 0;
}

ssize_t hfk_stream_peek(struct hfk_stream *stream, size_t wanted, const u8 **bytes)
{
	wanted = min_u64(wanted, sub_sat(stream->limit, hfk_stream_position(stream)));
	if (make_room(stream, wanted))
		return -1;
	while (stream->filled - stream->position < wanted) {
		ssize_t got = read_more(stream, stream->buffer + stream->filled,
					stream->capacity - stream->filled);

		if (got < 0)
			return -1;
		if (!got)
			break;
		stream->filled += got;
		stream->total += got;
	}
	*bytes = stream->buffer + stream->position;
	return (ssize_t)min_u64(wanted, stream->filled - stream->position);
}

int hfk_stream_drain(struct hfk_stream *stream, FILE *out)
{
	const u8 *bytes;
	ssize_t got;

	while ((got = hfk_stream_peek(stream, READ_AHEAD, &bytes)) > 0) {
		if (out && !fwrite(bytes, got, 1, out))
			break;
		hfk_stream_skip(stream, got);
	}
	return got < 0 ? -1 : 0;
}
