/* SPDX-License-Identifier: LGPL-2.1 */
/* Buffered reading from a file or a pipe, with room to look ahead. */
#ifndef HFK_FILE_STREAM_H
#define HFK_FILE_STREAM_H

#include <stdio.h>
#include <sys/types.h>

#include "base/base.h"

#define HFK_NO_CAPTURE \
	"is not a .hfk capture, a trace.dat, ftrace's text or a profiler's file; make one with 'hfkread record'"

struct hfk_stream;

/* Turns one stream into another, by decompressing it or changing its encoding. */
struct hfk_filter {
	void *(*start)(void);
	/* Works like read(), consuming @source. Sets source->is_cut if @source ends too soon. */
	ssize_t (*read)(void *state, struct hfk_stream *source, u8 *buffer, size_t size);
	void (*end)(void *state);
};

struct hfk_stream {
	int fd;
	struct hfk_stream *source; /* with a filter, in place of the descriptor */
	const struct hfk_filter *filter;
	void *filter_state;
	u64 size; /* of the file, or 0 if that is unknown */
	u64 total; /* bytes so far */
	u64 limit; /* the position at which reading stops, as if at the end */
	u64 wasted; /* bytes that were unpacked from it, and turned out to be damaged */
	bool is_cut; /* known only at its end */
	char *name; /* printable */
	u8 *buffer;
	size_t capacity;
	size_t position;
	size_t filled;
};

int hfk_stream_open(struct hfk_stream *stream, int fd, const char *name);
void hfk_stream_close(struct hfk_stream *stream);
/* From here on, the stream gives what @filter makes of it. */
int hfk_stream_filter(struct hfk_stream *stream, const struct hfk_filter *filter);
/* Bytes of the file itself, below any filters, and without those that were only read ahead. */
u64 hfk_stream_taken(const struct hfk_stream *stream);
/* These two call what hfk_set_progress() has set, if anything. */
void hfk_tell_progress(u64 events, int percent);
void hfk_stream_tell_progress(const struct hfk_stream *stream, u64 events);
int hfk_check_expansion(const char *name, u64 packed, u64 unpacked);
/* Shows the next bytes without taking them. Returns fewer than @wanted only at the end. */
ssize_t hfk_stream_peek(struct hfk_stream *stream, size_t wanted, const u8 **bytes);

/* Takes all up to its limit, and writes it to @out unless that is NULL. The caller checks @out. */
int hfk_stream_drain(struct hfk_stream *stream, FILE *out);

static inline u64 hfk_stream_position(const struct hfk_stream *stream)
{
	return stream->total - (stream->filled - stream->position);
}

/* Shows all buffered bytes, which are at least @wanted except at the end. */
static inline ssize_t hfk_stream_peek_all(struct hfk_stream *stream, size_t wanted,
					  const u8 **bytes)
{
	return hfk_stream_peek(stream, wanted, bytes) < 0 ?
		       -1 :
		       (ssize_t)(stream->filled - stream->position);
}

static inline void hfk_stream_skip(struct hfk_stream *stream, size_t count)
{
	stream->position += count;
}

#endif
