// SPDX-License-Identifier: LGPL-2.1
#include <zlib.h>

#include "file/hfk/chunk_reader.h"
#include "file/hfk/format.h"
#include "file/hfk/merged.h"

#define MAX_DIRECTORY_SIZE (1U << 20)
#define MAX_MEMBER_SIZE (UINT64_C(1) << 54)

void hfk_host_names_add(struct hfk_host_names *names, const char *name)
{
	if (names->count < ARRAY_SIZE(names->first))
		names->first[names->count] = name;
	names->count++;
}

struct hfk_long_text hfk_host_names_text(const struct hfk_host_names *names)
{
	size_t room = ARRAY_SIZE(names->first), i;
	size_t shown = names->count > room ? room - 1 : names->count;
	struct hfk_long_text text = { "" };

	for (i = 0; i < shown; i++)
		hfk_append(&text, "%s%s",
			   !i			 ? "" :
			   i + 1 == names->count ? " and " :
						   ", ",
			   hfk_printable(names->first[i]).s);
	if (shown < names->count)
		hfk_append(&text, " and %zu more", names->count - shown);
	return text;
}

struct hfk_long_text hfk_merged_names(const struct hfk_merged *merged)
{
	struct hfk_host_names names = { 0 };
	size_t i;

	for (i = 0; i < merged->count; i++)
		hfk_host_names_add(&names, merged->members[i].name);
	return hfk_host_names_text(&names);
}

void hfk_merged_place(struct hfk_merged *merged)
{
	struct hfk_member *member, *end = merged->members + merged->count;

	merged->origin = UINT64_MAX;
	for (member = merged->members; member < end; member++)
		merged->origin = min_u64(merged->origin, member->realtime);
	for (member = merged->members; member < end; member++) {
		member->at = member->realtime - merged->origin;
		merged->span = max_u64(merged->span, hfk_member_until(member));
	}
}

u64 hfk_merged_uncertainty(const struct hfk_merged *merged)
{
	u64 largest = 0, second = 0, own;
	size_t i;

	for (i = 0; i < merged->count; i++) {
		own = hfk_member_uncertainty(&merged->members[i]);
		if (own == HFK_UNKNOWN)
			return HFK_UNKNOWN;
		second = max_u64(second, min_u64(own, largest));
		largest = max_u64(largest, own);
	}
	return largest + second;
}

static bool decode_member(struct cursor *directory, struct hfk_member *member)
{
	struct cursor fields = decode_bytes(directory);

	decode_string(&fields, member->name, sizeof(member->name));
	member->size = decode_number(&fields);
	member->begin = decode_number(&fields);
	member->end = decode_number(&fields);
	member->realtime = decode_number(&fields);
	member->offset = (s64)hfk_unfold_sign(decode_number(&fields));
	member->spread = min_u64(decode_number(&fields), HFK_MAX_TIME);
	member->error = min_u64(decode_number(&fields), HFK_MAX_TIME) - 1;
	return !fields.bad && member->size <= MAX_MEMBER_SIZE && member->begin <= member->end &&
	       member->end <= HFK_MAX_TIME && member->realtime <= HFK_MAX_TIME;
}

static int is_damaged(const struct hfk_stream *stream)
{
	return hfk_fail("%s is cut off or damaged in its list of hosts; copy or merge it again",
			stream->name);
}

/* Takes the directory off the stream. @directory points into its buffer, until the next peek. */
static int take_directory(struct hfk_stream *stream, struct cursor *directory)
{
	const u8 *bytes;
	ssize_t got = hfk_stream_peek(stream, HFK_DIRECTORY_HEADER_SIZE, &bytes);
	u32 size;

	if (got < HFK_DIRECTORY_HEADER_SIZE)
		return got < 0 ? -1 : is_damaged(stream);
	size = read_le32(bytes);
	if (!size || size > MAX_DIRECTORY_SIZE)
		return is_damaged(stream);
	got = hfk_stream_peek(stream, HFK_DIRECTORY_HEADER_SIZE + size, &bytes);
	if (got < HFK_DIRECTORY_HEADER_SIZE + size)
		return got < 0 ? -1 : is_damaged(stream);
	*directory = (struct cursor){ bytes + HFK_DIRECTORY_HEADER_SIZE, bytes + got, false };
	hfk_stream_skip(stream, got);
	return crc32(0, directory->at, size) == read_le32(bytes + sizeof(size)) ?
		       0 :
		       is_damaged(stream);
}

static int read_members(struct hfk_stream *stream, struct hfk_merged *merged)
{
	struct cursor directory = { 0 };
	struct hfk_member *member;
	u64 position;

	if (hfk_skip_file_header(stream, HFK_MERGED_VERSION) < 0 ||
	    take_directory(stream, &directory))
		return -1;
	for (position = hfk_stream_position(stream); has_more(&directory);
	     position += member->size) {
		if (merged->count == HFK_MAX_HOSTS)
			return hfk_fail("%s lists more than %d hosts; merge fewer at a time",
					stream->name, HFK_MAX_HOSTS);
		member = &merged->members[merged->count++];
		if (!decode_member(&directory, member))
			return is_damaged(stream);
		member->position = position;
	}
	hfk_merged_place(merged);
	return 0;
}

int hfk_merged_read(struct hfk_stream *stream, struct hfk_merged **merged)
{
	const u8 *header;
	ssize_t got = hfk_stream_peek(stream, HFK_FILE_HEADER_SIZE, &header);

	if (got < HFK_FILE_HEADER_SIZE ||
	    memcmp(header, HFK_FILE_MAGIC, HFK_FILE_MAGIC_SIZE) != 0 ||
	    read_le32(header + HFK_FILE_MAGIC_SIZE) != HFK_MERGED_VERSION)
		return got < 0 ? -1 : 0;
	*merged = hfk_zalloc(sizeof(**merged));
	return *merged ? read_members(stream, *merged) : -1;
}

int hfk_merged_enter(struct hfk_stream *stream, const struct hfk_member *member)
{
	stream->limit = member->position;
	if (hfk_stream_drain(stream, NULL))
		return -1;
	stream->limit += member->size;
	return 0;
}
