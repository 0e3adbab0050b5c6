// SPDX-License-Identifier: LGPL-2.1
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include "base/scratch.h"
#include "base/text.h"
#include "file/import/dat_copy.h"

#define BLOCK_SIZE (1 << 20)

struct copy {
	struct hfk_dat_index *index;
	FILE *out;
	u8 *packed;
	u8 *plain;
};

static int refuse_folder(const char *name)
{
	return hfk_fail(
		"cannot make a working copy of %s in %s: %s; set TMPDIR to a folder with room",
		name, hfk_printable(hfk_scratch_folder()).s, strerror(errno));
}

static FILE *open_scratch(const char *name)
{
	char path[PATH_MAX];
	FILE *file;
	int fd;

	fd = hfk_scratch_open(path, sizeof(path));
	file = fd < 0 || unlink(path) ? NULL : fdopen(fd, "w+");
	if (file)
		return file;
	refuse_folder(name);
	if (fd >= 0)
		close(fd);
	return NULL;
}

static int close_scratch(FILE *file, const char *name, int result)
{
	int fd = -1;

	if (!result && !fflush(file) && !ferror(file))
		fd = fcntl(fileno(file), F_DUPFD_CLOEXEC, 0);
	if (!result && fd < 0)
		refuse_folder(name);
	fclose(file);
	return fd;
}

int hfk_dat_spool(struct hfk_stream *stream)
{
	FILE *file = open_scratch(stream->name);
	const u8 *bytes;
	ssize_t got;

	if (!file)
		return -1;
	while ((got = hfk_stream_peek(stream, BLOCK_SIZE, &bytes)) > 0 &&
	       fwrite(bytes, got, 1, file))
		hfk_stream_skip(stream, got);
	return close_scratch(file, stream->name, got < 0);
}

static void write_number(const struct copy *copy, u64 number, size_t size)
{
	size_t i;

	for (i = 0; i < size; i++)
		fputc((u8)(number >> 8 * (copy->index->is_big_endian ? size - 1 - i : i)),
		      copy->out);
}

static int make_room(u8 **buffer, size_t size)
{
	u8 *larger = realloc(*buffer, size + 1);

	if (!larger)
		return hfk_out_of_memory();
	*buffer = larger;
	return 0;
}

static int write_plain(struct copy *copy, u64 offset, u64 size)
{
	struct hfk_dat_cursor at = { copy->index, offset, false };
	size_t part;

	if (make_room(&copy->plain, BLOCK_SIZE))
		return -1;
	for (; size && !ferror(copy->out); size -= part) {
		part = min_u64(size, BLOCK_SIZE);
		hfk_dat_take(&at, copy->plain, part);
		fwrite(copy->plain, part, 1, copy->out);
	}
	return 0;
}

static bool unpack(const struct copy *copy, size_t packed_size, size_t size)
{
	uLongf got = size;

	if (!strcmp(copy->index->compression, "zstd"))
		return ZSTD_decompress(copy->plain, size, copy->packed, packed_size) == size;
	return uncompress(copy->plain, &got, copy->packed, packed_size) == Z_OK && got == size;
}

struct sizes {
	u64 packed;
	u64 plain;
};

/* False if the chunk is cut off. */
static bool take_sizes(struct hfk_dat_cursor *at, struct sizes *sizes)
{
	sizes->packed = hfk_dat_take_number(at, 4);
	sizes->plain = hfk_dat_take_number(at, 4);
	return sizes->packed && sizes->packed <= sub_sat(at->index->file_size, at->offset);
}

static int check_chunks(struct hfk_dat_cursor at, u32 count, u64 *total)
{
	const struct hfk_dat_index *index = at.index;
	struct sizes sizes;

	for (; count && take_sizes(&at, &sizes); count--) {
		if (max_u64(sizes.packed, sizes.plain) > HFK_MAX_DAT_PART)
			return hfk_fail(
				"%s has a chunk of over %s, hfk's limit; it is probably damaged",
				index->name, hfk_format_size(HFK_MAX_DAT_PART).s);
		*total += sizes.plain;
		if (hfk_check_expansion(index->name, index->file_size, *total))
			return -1;
		at.offset += sizes.packed;
	}
	return 0;
}

int hfk_dat_check_sizes(const struct hfk_dat_index *index)
{
	struct hfk_dat_cursor at;
	u64 total = 0;
	size_t i;

	for (i = 0; i < HFK_DAT_IDS; i++) {
		at = (struct hfk_dat_cursor){ index, index->parts[i].offset, false };
		if (check_chunks(at, index->parts[i].is_compressed, &total))
			return -1;
	}
	for (i = 0; i < index->buffer_count; i++) {
		const struct hfk_dat_extent *events = &index->buffers[i].extent;
		u32 count;

		at = (struct hfk_dat_cursor){ index, events->offset, false };
		count = events->is_compressed ? hfk_dat_take_number(&at, 4) : 0;
		if (check_chunks(at, count, &total))
			return -1;
	}
	return 0;
}

/* Writes whole multiples of @unit. 1 if the chunk is cut off or damaged. */
static int write_chunk(struct copy *copy, struct hfk_dat_cursor *at, u32 unit)
{
	struct sizes sizes;

	if (!take_sizes(at, &sizes))
		return 1;
	if (make_room(&copy->packed, sizes.packed) || make_room(&copy->plain, sizes.plain))
		return -1;
	hfk_dat_take(at, copy->packed, sizes.packed);
	if (!unpack(copy, sizes.packed, sizes.plain))
		return 1;
	fwrite(copy->plain, 1, sizes.plain - sizes.plain % unit, copy->out);
	return 0;
}

static int write_part(struct copy *copy, enum hfk_dat_id id)
{
	const struct hfk_dat_extent *part = &copy->index->parts[id];
	struct hfk_dat_cursor at = { copy->index, part->offset, false };
	int result;

	if (!part->is_compressed)
		return write_plain(copy, part->offset, part->size);
	result = write_chunk(copy, &at, 1);
	if (result > 0)
		return hfk_fail("the header of %s does not decompress as %s; copy the file again",
				copy->index->name, hfk_printable(copy->index->compression).s);
	return result;
}

static int write_events(struct copy *copy, const struct hfk_dat_extent *events)
{
	struct hfk_dat_cursor at = { copy->index, events->offset, false };
	u32 page_size = copy->index->page_size, count;
	int result = 0;

	if (!events->is_compressed)
		return write_plain(copy, events->offset, events->size - events->size % page_size);
	for (count = hfk_dat_take_number(&at, 4); count && !result; count--)
		result = write_chunk(copy, &at, page_size);
	copy->index->lacks_events |= result;
	return result < 0 ? -1 : 0;
}

static int write_header(struct copy *copy)
{
	static const enum hfk_dat_id options[] = { HFK_DAT_DATE, HFK_DAT_OFFSET,
						   HFK_DAT_TSC_TO_NS };
	const struct hfk_dat_index *index = copy->index;
	size_t i;

	fwrite(HFK_DAT_MAGIC "6", sizeof(HFK_DAT_MAGIC "6"), 1, copy->out);
	write_number(copy, index->is_big_endian, 1);
	write_number(copy, index->long_size, 1);
	write_number(copy, index->page_size, 4);
	if (write_part(copy, HFK_DAT_HEADERS))
		return -1;
	if (!index->parts[HFK_DAT_OWN_FORMATS].size)
		write_number(copy, 0, 4);
	if (write_part(copy, HFK_DAT_OWN_FORMATS) || write_part(copy, HFK_DAT_FORMATS))
		return -1;
	write_number(copy, 0, 4); /* symbols */
	write_number(copy, 0, 4); /* trace_printk's strings */
	if (!index->parts[HFK_DAT_NAMES].size)
		write_number(copy, 0, 8);
	if (write_part(copy, HFK_DAT_NAMES))
		return -1;
	write_number(copy, index->buffer_count, 4);
	fwrite("options  ", sizeof("options  "), 1, copy->out);
	for (i = 0; i < ARRAY_SIZE(options); i++) {
		if (!index->parts[options[i]].size)
			continue;
		write_number(copy, options[i], 2);
		write_number(copy, index->parts[options[i]].size, 4);
		if (write_part(copy, options[i]))
			return -1;
	}
	write_number(copy, HFK_DAT_OPTIONS, 2);
	fwrite("flyrecord", sizeof("flyrecord"), 1, copy->out);
	return 0;
}

static int write_buffers(struct copy *copy)
{
	const struct hfk_dat_index *index = copy->index;
	const off_t row_size = 2 * sizeof(u64);
	off_t table = ftello(copy->out), begin, end = table + (off_t)index->buffer_count * row_size;
	size_t i;

	end += -end & (index->page_size - 1);
	for (i = 0; i < index->buffer_count; i++) {
		begin = end;
		fseeko(copy->out, begin, SEEK_SET);
		if (write_events(copy, &index->buffers[i].extent))
			return -1;
		end = ftello(copy->out);
		fseeko(copy->out, table + (off_t)i * row_size, SEEK_SET);
		write_number(copy, begin, sizeof(u64));
		write_number(copy, end - begin, sizeof(u64));
	}
	return 0;
}

int hfk_dat_mend(struct hfk_dat_index *index)
{
	struct copy copy = { .index = index };
	int result;

	if (index->has_mixed_pages)
		return hfk_fail(
			"%s is damaged or cut off, and its instances differ in page size, so hfk cannot mend it; copy it again",
			index->name);
	copy.out = open_scratch(index->name);
	if (!copy.out)
		return -1;
	result = write_header(&copy) ?: write_buffers(&copy);
	free(copy.packed);
	free(copy.plain);
	return close_scratch(copy.out, index->name, result);
}
