// SPDX-License-Identifier: LGPL-2.1
#define ZLIB_CONST
#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "file/filters.h"
#include "file/import/systrace.h"

#define GZIP_OR_ZLIB (32 + MAX_WBITS)
/* "atrace -z" writes this, perhaps after some chatter. The last byte begins zlib's stream. */
#define ATRACE_MARK "TRACE:\nx"
/* A byte-order mark and a surrogate pair. */
#define UTF16_LOOKAHEAD 6

struct decompressor {
	z_stream gzip;
	ZSTD_DCtx *zstd;
	bool is_between_frames;
	bool is_over;
};

/*
 * Ends the output, and keeps what came before any damage. Padding after a whole frame is no damage.
 */
static ssize_t stop(struct decompressor *state, struct hfk_stream *source, size_t produced)
{
	source->is_cut |= !state->is_between_frames;
	state->is_over = true;
	return (ssize_t)produced;
}

static void *start_gzip(void)
{
	struct decompressor *state = hfk_zalloc(sizeof(*state));

	if (state && inflateInit2(&state->gzip, GZIP_OR_ZLIB) == Z_OK)
		return state;
	free(state);
	return NULL;
}

static ssize_t read_gzip(void *own_state, struct hfk_stream *source, u8 *buffer, size_t size)
{
	struct decompressor *state = own_state;
	z_stream *gzip = &state->gzip;

	gzip->next_out = buffer;
	gzip->avail_out = size;
	while (gzip->avail_out == size && !state->is_over) {
		ssize_t length = hfk_stream_peek_all(source, 1, &gzip->next_in);
		int result;

		if (length < 0)
			return -1;
		if (state->is_between_frames && (!length || !*gzip->next_in))
			return stop(state, source, 0);
		gzip->avail_in = length;
		result = inflate(gzip, Z_NO_FLUSH);
		hfk_stream_skip(source, length - gzip->avail_in);
		state->is_between_frames = result == Z_STREAM_END;
		if (result == Z_STREAM_END)
			inflateReset(gzip);
		else if (result != Z_OK)
			return stop(state, source, size - gzip->avail_out);
	}
	return (ssize_t)(size - gzip->avail_out);
}

static ssize_t read_atrace(void *state, struct hfk_stream *source, u8 *buffer, size_t size)
{
	const u8 *bytes, *mark;
	ssize_t length = hfk_stream_position(source) ? 0 : hfk_stream_peek_all(source, 1, &bytes);

	mark = length > 0 ? memmem(bytes, length, ATRACE_MARK, strlen(ATRACE_MARK)) : NULL;
	if (mark)
		hfk_stream_skip(source, mark - bytes + strlen(ATRACE_MARK) - 1);
	return length < 0 ? -1 : read_gzip(state, source, buffer, size);
}

static void end_gzip(void *state)
{
	inflateEnd(&((struct decompressor *)state)->gzip);
	free(state);
}

static void *start_zstd(void)
{
	struct decompressor *state = hfk_zalloc(sizeof(*state));

	if (state)
		state->zstd = ZSTD_createDCtx();
	if (state && state->zstd)
		return state;
	free(state);
	return NULL;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): libzstd writes through a copy */
static ssize_t read_zstd(void *own_state, struct hfk_stream *source, u8 *buffer, size_t size)
{
	struct decompressor *state = own_state;
	ZSTD_outBuffer out = { buffer, size, 0 };

	while (!out.pos && !state->is_over) {
		const u8 *bytes;
		ssize_t length = hfk_stream_peek_all(source, 1, &bytes);
		ZSTD_inBuffer in = { bytes, length, 0 };
		size_t result;

		if (length < 0)
			return -1;
		if (state->is_between_frames && (!length || !*bytes))
			return stop(state, source, 0);
		result = ZSTD_decompressStream(state->zstd, &out, &in);
		hfk_stream_skip(source, in.pos);
		if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge)
			return hfk_fail(
				"%s needs over 128 MiB to decompress; use 'zstdcat --long=31 FILE | hfkread report -'",
				source->name);
		state->is_between_frames = !result;
		if (ZSTD_isError(result) || (!length && !out.pos))
			return stop(state, source, out.pos);
	}
	return (ssize_t)out.pos;
}

static void end_zstd(void *state)
{
	ZSTD_freeDCtx(((struct decompressor *)state)->zstd);
	free(state);
}

static void *start_utf16(void)
{
	iconv_t converter = iconv_open("UTF-8//IGNORE", "UTF-16");

	return (intptr_t)converter == -1 ? NULL : converter;
}

static ssize_t read_utf16(void *converter, struct hfk_stream *source, u8 *buffer, size_t size)
{
	const u8 *bytes;
	ssize_t length = hfk_stream_peek_all(source, UTF16_LOOKAHEAD, &bytes);
	size_t left = length, room = size;

	if (length <= 0)
		return length;
	iconv(converter, &(char *){ (char *)bytes }, &left, &(char *){ (char *)buffer }, &room);
	hfk_stream_skip(source, length - left);
	/* Input that gives no output is half a character, at the end of the file. */
	source->is_cut |= left && room == size;
	return (ssize_t)(size - room);
}

static void end_utf16(void *converter)
{
	iconv_close(converter);
}

static bool begins_with(const u8 *start, size_t length, const char *signature)
{
	return signature && length >= strlen(signature) &&
	       !memcmp(start, signature, strlen(signature));
}

const struct hfk_filter *hfk_filter_for(const u8 *start, size_t length)
{
	static const struct {
		const char *signature;
		const char *other_signature; /* pzstd's first frame, or the other byte order */
		struct hfk_filter filter;
	} wrappings[] = {
		{ "\x1f\x8b", NULL, { start_gzip, read_gzip, end_gzip } },
		{ "\x28\xb5\x2f\xfd", "\x50\x2a\x4d\x18", { start_zstd, read_zstd, end_zstd } },
		{ "\xff\xfe", "\xfe\xff", { start_utf16, read_utf16, end_utf16 } },
	};
	static const struct hfk_filter atrace = { start_gzip, read_atrace, end_gzip };
	size_t i;

	for (i = 0; i < ARRAY_SIZE(wrappings); i++)
		if (begins_with(start, length, wrappings[i].signature) ||
		    begins_with(start, length, wrappings[i].other_signature))
			return &wrappings[i].filter;
	if (begins_with(start, length, "<!DOCTYPE html") || begins_with(start, length, "<html"))
		return &hfk_systrace_filter;
	return memmem(start, length, ATRACE_MARK "\x9c", strlen(ATRACE_MARK) + 1) ? &atrace : NULL;
}
