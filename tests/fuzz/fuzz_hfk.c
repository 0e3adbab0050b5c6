// SPDX-License-Identifier: GPL-2.0
/*
 * A .hfk file. Hardly a mutation gets past a checksum, so an input may also be unpacked:
 * a byte for the version, and then the contents of each chunk after its magic.
 * A merged capture gets its directory's checksum put right.
 */
#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include "hfk/merge.h"

#include "file/hfk/format.h"
#include "file/hfk/cursor.h"

#include "fuzz.h"

static void append_number(int fd, u32 number)
{
	number = htole32(number);
	append(fd, &number, sizeof(number));
}

static void append_chunk(int fd, const u8 *contents, size_t length)
{
	static struct ZSTD_CCtx_s *zstd;
	static u8 frame[HFK_MAX_CHUNK_SIZE];
	size_t size;

	zstd = zstd ?: ZSTD_createCCtx();
	size = ZSTD_compressCCtx(zstd, frame, sizeof(frame), contents, length, ZSTD_minCLevel());
	require(!ZSTD_isError(size), "the chunk is packed");
	append(fd, HFK_CHUNK_MAGIC, HFK_CHUNK_MAGIC_SIZE);
	append_number(fd, size);
	append(fd, frame, size);
}

#define DIRECTORY (HFK_FILE_HEADER_SIZE + HFK_DIRECTORY_HEADER_SIZE)

static bool is_merged(const u8 *data, size_t size)
{
	return size >= DIRECTORY && read_le32(data + HFK_FILE_MAGIC_SIZE) == HFK_MERGED_VERSION &&
	       read_le32(data + HFK_FILE_HEADER_SIZE) <= size - DIRECTORY;
}

/* All that takes one. A merge that succeeds must give a file that can be read. */
static void use_merged(const u8 *data, size_t size)
{
	const struct hfk_read_options options = { .size = sizeof(options) };
	struct hfk_merge_input input = { empty_file(), "input" };
	size_t length;
	char *bytes;
	FILE *out = open_memstream(&bytes, &length), *nowhere = fopen("/dev/null", "we");
	bool failed;
	u64 at;

	require(out && nowhere, "the outputs start");
	append(input.fd, data, DIRECTORY - sizeof(u32));
	append_number(input.fd, crc32(0, data + DIRECTORY, read_le32(data + HFK_FILE_HEADER_SIZE)));
	append(input.fd, data + DIRECTORY, size - DIRECTORY);
	view_report(input.fd, size);
	lseek(input.fd, 0, SEEK_SET);
	hfk_report_free(
		hfk_report_export(input.fd, "input", &options, HFK_EXPORT_PERFETTO, nowhere));
	lseek(input.fd, 0, SEEK_SET);
	hfk_extract_host(input.fd, "input", "mix", &at, nowhere);
	lseek(input.fd, 0, SEEK_SET);
	failed = hfk_merge(&input, 1, NULL, 0, out, nowhere);
	require(!fclose(out) && !fclose(nowhere), "the outputs end");
	append(empty_file(), bytes, length);
	require(failed || view_report(input.fd, size + 1), "what was merged can be read");
	free(bytes);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const u8 *chunk, *next;
	int fd;

	if (is_merged(data, size)) {
		use_merged(data, size);
		return 0;
	}
	if (!size || data[0] == (u8)HFK_FILE_MAGIC[0]) {
		view_bytes(data, size);
		return 0;
	}
	fd = empty_file();
	append(fd, HFK_FILE_MAGIC, HFK_FILE_MAGIC_SIZE);
	append_number(fd, data[0]);
	append_number(fd, HFK_FILE_HEADER_SIZE);
	for (chunk = memmem(data, size, HFK_CHUNK_MAGIC, HFK_CHUNK_MAGIC_SIZE); chunk;
	     chunk = next) {
		chunk += HFK_CHUNK_MAGIC_SIZE;
		next = memmem(chunk, data + size - chunk, HFK_CHUNK_MAGIC, HFK_CHUNK_MAGIC_SIZE);
		append_chunk(fd, chunk, (next ?: data + size) - chunk);
	}
	view(fd, size);
	return 0;
}
