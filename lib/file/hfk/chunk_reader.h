/* SPDX-License-Identifier: LGPL-2.1 */
/* Finds the whole chunks of a .hfk file, and unpacks them. */
#ifndef HFK_FILE_HFK_CHUNK_READER_H
#define HFK_FILE_HFK_CHUNK_READER_H

#include "file/hfk/cursor.h"
#include "file/stream.h"

struct ZSTD_DCtx_s;

struct hfk_chunk_reader {
	bool has_columns; /* from version 2 */
	/* The parts of the latest chunk. */
	struct cursor entries;
	struct cursor times;
	struct cursor ids;

	struct ZSTD_DCtx_s *zstd;
	u8 *contents;
	size_t capacity;
};

/* Skips the header of a file up to version @highest, and returns the version or -1. */
int hfk_skip_file_header(struct hfk_stream *stream, u32 highest);
/* Reads the file's header. @chunks must be zeroed, and hfk_chunks_close() is due either way. */
int hfk_chunk_reader_open(struct hfk_chunk_reader *chunks, struct hfk_stream *stream);
/* 1 for a chunk, 0 at the end, -1 on failure. Adds to @damaged if it has had to skip. */
int hfk_chunk_reader_next(struct hfk_chunk_reader *chunks, struct hfk_stream *stream, u64 *damaged);
/* These two look at the chunk that begins @offset bytes ahead. They return 0 if there is none. */
int hfk_chunk_reader_peek(struct hfk_chunk_reader *chunks, struct hfk_stream *stream,
			  size_t offset);
int hfk_measure_chunk(struct hfk_stream *stream, size_t offset, size_t *packed, size_t *unpacked);
void hfk_chunk_reader_close(struct hfk_chunk_reader *chunks);

#endif
