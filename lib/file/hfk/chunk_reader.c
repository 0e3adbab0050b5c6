// SPDX-License-Identifier: LGPL-2.1
#include <stdlib.h>
#include <zstd.h>

#include "file/hfk/chunk_reader.h"
#include "file/hfk/format.h"

#define FREE_WASTE (64U << 20)
#define MAX_WASTE_PER_BYTE 200

enum chunk_result {
	CHUNK_FAILED = -1,
	CHUNK_NONE,
	CHUNK_GOOD,
	CHUNK_CUT,
	CHUNK_BAD
};

/* False if the trailer leaves no room for entries. */
static bool find_parts(struct hfk_chunk_reader *chunks, size_t length)
{
	const u8 *end = chunks->contents + length;
	u64 times, ids;

	if (chunks->has_columns) {
		if (length <= HFK_CHUNK_TRAILER_SIZE)
			return false;
		end -= HFK_CHUNK_TRAILER_SIZE;
		times = read_le32(end);
		ids = read_le32(end + sizeof(u32));
		if (times + ids >= length - HFK_CHUNK_TRAILER_SIZE)
			return false;
		chunks->ids = (struct cursor){ end - ids, end, false };
		chunks->times = (struct cursor){ end - ids - times, end - ids, false };
		end = chunks->times.at;
	}
	chunks->entries = (struct cursor){ chunks->contents, end, false };
	return true;
}

/* The size that a zstd frame claims to unpack to. 0 if that is too much, or if this is no frame. */
static size_t room_for(const u8 *frame, size_t size)
{
	u64 room = ZSTD_getFrameContentSize(frame, size);

	if (room == ZSTD_CONTENTSIZE_UNKNOWN)
		return HFK_MAX_CHUNK_SIZE;
	return room <= HFK_MAX_CHUNK_SIZE ? room : 0;
}

/*
 * Limits the search through damage, in which each thing that looks like a chunk is costly to try.
 */
static enum chunk_result count_waste(struct hfk_stream *stream, size_t size)
{
	stream->wasted += size;
	if (stream->wasted <= FREE_WASTE + MAX_WASTE_PER_BYTE * hfk_stream_taken(stream))
		return CHUNK_BAD;
	hfk_fail(
		"%s has more damaged chunks than a capture of its size can hold; copy or record it again",
		stream->name);
	return CHUNK_FAILED;
}

/* The old contents are lost. */
static int make_room(struct hfk_chunk_reader *chunks, size_t size)
{
	if (size <= chunks->capacity)
		return 0;
	free(chunks->contents);
	size = min_u64(2 * size, HFK_MAX_CHUNK_SIZE);
	chunks->contents = malloc(size);
	chunks->capacity = chunks->contents ? size : 0;
	return chunks->contents ? 0 : hfk_out_of_memory();
}

/* Shows the frame of the chunk that begins @offset bytes ahead. */
static enum chunk_result find_frame(struct hfk_stream *stream, size_t offset, const u8 **frame,
				    size_t *size)
{
	const u8 *bytes;
	ssize_t got = hfk_stream_peek(stream, offset + HFK_CHUNK_HEADER_SIZE, &bytes);

	if (got <= (ssize_t)offset)
		return got < 0 ? CHUNK_FAILED : CHUNK_NONE;
	got -= (ssize_t)offset;
	if (memcmp(bytes + offset, HFK_CHUNK_MAGIC, min_u64(got, HFK_CHUNK_MAGIC_SIZE)) != 0)
		return CHUNK_BAD;
	if (got < HFK_CHUNK_HEADER_SIZE)
		return CHUNK_CUT;
	*size = read_le32(bytes + offset + HFK_CHUNK_MAGIC_SIZE);
	if (*size > HFK_MAX_CHUNK_SIZE)
		return CHUNK_BAD;
	offset += HFK_CHUNK_HEADER_SIZE;
	got = hfk_stream_peek(stream, offset + *size, &bytes);
	if (got < 0)
		return CHUNK_FAILED;
	*frame = bytes + offset;
	return (size_t)got < offset + *size ? CHUNK_CUT : CHUNK_GOOD;
}

static enum chunk_result unpack(struct hfk_chunk_reader *chunks, struct hfk_stream *stream,
				size_t offset, size_t *size)
{
	const u8 *frame;
	enum chunk_result result = find_frame(stream, offset, &frame, size);
	size_t room, length;

	if (result != CHUNK_GOOD)
		return result;
	room = room_for(frame, *size);
	if (make_room(chunks, room))
		return CHUNK_FAILED;
	length = ZSTD_decompressDCtx(chunks->zstd, chunks->contents, room, frame, *size);
	if (ZSTD_isError(length) || !length || chunks->contents[0] != HFK_ENTRY_CHUNK ||
	    !find_parts(chunks, length))
		return count_waste(stream, room);
	return CHUNK_GOOD;
}

static enum chunk_result try_chunk(struct hfk_chunk_reader *chunks, struct hfk_stream *stream)
{
	size_t size;
	enum chunk_result result = unpack(chunks, stream, 0, &size);

	if (result == CHUNK_GOOD)
		hfk_stream_skip(stream, HFK_CHUNK_HEADER_SIZE + size);
	return result;
}

static int as_count(enum chunk_result result)
{
	return result == CHUNK_FAILED ? -1 : result == CHUNK_GOOD;
}

int hfk_chunk_reader_peek(struct hfk_chunk_reader *chunks, struct hfk_stream *stream, size_t offset)
{
	size_t size;

	return as_count(unpack(chunks, stream, offset, &size));
}

int hfk_measure_chunk(struct hfk_stream *stream, size_t offset, size_t *packed, size_t *unpacked)
{
	const u8 *frame;
	enum chunk_result result = find_frame(stream, offset, &frame, packed);

	if (result != CHUNK_GOOD)
		return as_count(result);
	*unpacked = room_for(frame, *packed);
	*packed += HFK_CHUNK_HEADER_SIZE;
	return 1;
}

/* After damage the size cannot be trusted, so this looks for the next magic. */
int hfk_chunk_reader_next(struct hfk_chunk_reader *chunks, struct hfk_stream *stream, u64 *damaged)
{
	enum chunk_result first = try_chunk(chunks, stream);
	enum chunk_result result = first;

	while (result == CHUNK_BAD || result == CHUNK_CUT) {
		hfk_stream_skip(stream, 1);
		result = try_chunk(chunks, stream);
	}
	if (first == CHUNK_BAD || (first == CHUNK_CUT && result == CHUNK_GOOD))
		++*damaged;
	return as_count(result);
}

int hfk_skip_file_header(struct hfk_stream *stream, u32 highest)
{
	const u8 *header;
	ssize_t got = hfk_stream_peek(stream, HFK_MAX_FILE_HEADER_SIZE, &header);
	u32 version = 0, size = 0;

	if (got < 0)
		return -1;
	if (got >= HFK_FILE_HEADER_SIZE) {
		version = read_le32(header + HFK_FILE_MAGIC_SIZE);
		size = read_le32(header + HFK_FILE_MAGIC_SIZE + sizeof(version));
	}
	if (version > HFK_MERGED_VERSION)
		return hfk_fail(
			"%s has format version %u, and this hfk reads up to %u; upgrade hfk",
			stream->name, version, HFK_MERGED_VERSION);
	if (!version || version > highest || size < HFK_FILE_HEADER_SIZE || size > got)
		return hfk_fail("%s is cut off or damaged in its header; copy or record it again",
				stream->name);
	hfk_stream_skip(stream, size);
	return (int)version;
}

int hfk_chunk_reader_open(struct hfk_chunk_reader *chunks, struct hfk_stream *stream)
{
	int version = hfk_skip_file_header(stream, HFK_FILE_VERSION);

	if (version < 0)
		return -1;
	chunks->has_columns = version >= 2;
	chunks->zstd = ZSTD_createDCtx();
	return chunks->zstd ? 0 : hfk_out_of_memory();
}

void hfk_chunk_reader_close(struct hfk_chunk_reader *chunks)
{
	ZSTD_freeDCtx(chunks->zstd);
	free(chunks->contents);
}
