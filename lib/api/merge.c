// SPDX-License-Identifier: LGPL-2.1
/* Merges captures: reads each one's clock, aligns them, and copies them behind a directory. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "file/hfk/format.h"
#include "file/input.h"
#include "file/hfk/chunk.h"
#include "output/clocks.h"
#include "output/print.h"

/* A host takes the first of these names that no other has. */
enum naming {
	SHORT_NAME,
	FULL_NAME,
	FILE_NAME,
	FILE_PATH,
	NAMINGS
};

/* What the merge knows of a host's capture, beyond its entry in the directory. */
struct source {
	const struct hfk_merge_input *input;
	off_t start; /* the position of its descriptor, before the first read */
	bool was_merged;
	bool has_offset;
	u64 first_realtime;
	s64 shift;
	char names[NAMINGS][HFK_HOST_NAME_SIZE];
};

struct merger {
	struct hfk_merged merged;
	struct source sources[HFK_MAX_HOSTS];
};

static void list_names(struct source *source, const char *host)
{
	const char *path = source->input->name, *slash = strrchr(path, '/');
	const char *file = slash ? slash + 1 : path;
	size_t size = HFK_HOST_NAME_SIZE;

	snprintf(source->names[FULL_NAME], size, "%s", host);
	snprintf(source->names[SHORT_NAME], size, "%.*s",
		 (int)(source->was_merged ? size : strcspn(host, ".")), host);
	if (source->was_merged)
		return;
	snprintf(source->names[FILE_NAME], size, "%.*s",
		 (int)((strstr(file, ".hfk") ?: strchr(file, '\0')) - file), file);
	snprintf(source->names[FILE_PATH], size, "%s", path + sub_sat(strlen(path), size - 1));
}

static const char *own_name(const struct hfk_capture *capture)
{
	const char *host = hfk_capture_fact(capture, HFK_FACT_HOST) ?: "";

	return !strcmp(host, "(none)") || !strncmp(host, "localhost", strlen("localhost")) ? "" :
											     host;
}

static int read_to_end(struct hfk_input *input, struct hfk_capture *capture)
{
	struct hfk_event event;
	int result = hfk_input_begin(input, capture);

	if (!result && input->kind == &hfk_capture_file)
		while ((result = hfk_input_next(input, &event)) > 0)
			continue;
	if (result)
		return -1;
	if (input->member && !capture->clock.count)
		return hfk_fail("%s has lost the capture of %s; copy or merge it again",
				input->stream.name, hfk_printable(input->member->name).s);
	if (!capture->clock.count || hfk_capture_fact(capture, HFK_FACT_REPLAYED))
		return hfk_fail(
			"%s has no clock pairs of its host to place it in wall time; merge captures that hfkread recorded there",
			input->stream.name);
	return 0;
}

static int add_member(struct merger *merger, struct hfk_input *input, struct source source,
		      struct hfk_capture *capture)
{
	struct hfk_member *member = &merger->merged.members[merger->merged.count];
	const struct hfk_member *earlier = input->member;

	if (merger->merged.count == HFK_MAX_HOSTS)
		return hfk_fail("there are more than %d hosts; merge fewer at a time",
				HFK_MAX_HOSTS);
	if (read_to_end(input, capture))
		return -1;
	*member = (struct hfk_member){
		.position = earlier ? earlier->position : 0,
		.begin = capture->begin,
		.end = max_u64(capture->begin, capture->end),
		.offset = earlier ? earlier->offset : 0,
		.error = capture->clock.error,
	};
	member->size = hfk_stream_position(&input->stream) - member->position;
	source.was_merged = earlier;
	source.first_realtime = capture->clock.first_realtime;
	source.shift = hfk_clock_pairs_shift(&capture->clock, &member->spread);
	list_names(&source, earlier ? earlier->name : own_name(capture));
	merger->sources[merger->merged.count++] = source;
	return 0;
}

static int cannot_reread(const struct hfk_merge_input *file)
{
	return hfk_fail("cannot read %s twice: %s; give a file", hfk_printable(file->name).s,
			strerror(errno));
}

static int add_input(struct merger *merger, const struct hfk_merge_input *file)
{
	const struct source source = { .input = file, .start = lseek(file->fd, 0, SEEK_CUR) };
	struct hfk_capture capture;
	struct hfk_input input;
	int result = 0;
	size_t i;

	if (source.start < 0)
		return cannot_reread(file);
	if (hfk_input_start(&input, file->fd, file->name))
		return -1;
	for (i = 0; !result && i < (input.merged ? input.merged->count : 1); i++) {
		capture = (struct hfk_capture){ 0 };
		input.member = input.merged ? &input.merged->members[i] : NULL;
		result = add_member(merger, &input, source, &capture);
		hfk_capture_release(&capture);
	}
	hfk_input_close(&input);
	return result;
}

/* Compares the times at which captures begin, which even a compressed or cut copy keeps. */
static int check_repeats(const struct merger *merger)
{
	const struct hfk_member *members = merger->merged.members;
	const struct source *sources = merger->sources;
	size_t i, j;

	for (i = 0; i < merger->merged.count; i++)
		for (j = 0; j < i; j++)
			if (members[i].begin == members[j].begin &&
			    sources[i].first_realtime == sources[j].first_realtime)
				return hfk_fail("%s and %s hold the same capture; give it once",
						hfk_printable(sources[j].input->name).s,
						hfk_printable(sources[i].input->name).s);
	return 0;
}

static bool is_free(const struct merger *merger, size_t index, enum naming naming, const char *name)
{
	const struct source *own = &merger->sources[index];
	size_t i;

	for (i = 0; i < merger->merged.count; i++) {
		if (i < index && !strcmp(merger->merged.members[i].name, name))
			return false;
		/* A name from an earlier merge stands. */
		if (i != index && naming < NAMINGS && !own->was_merged &&
		    !strcmp(merger->sources[i].names[naming], name))
			return false;
	}
	return *name;
}

static void name_member(struct merger *merger, size_t index)
{
	const struct source *source = &merger->sources[index];
	char *name = merger->merged.members[index].name;
	unsigned int number = 2;
	enum naming naming;

	for (naming = 0; naming < NAMINGS; naming++) {
		memcpy(name, source->names[naming], HFK_HOST_NAME_SIZE);
		if (is_free(merger, index, naming, name))
			return;
	}
	do
		snprintf(name, HFK_HOST_NAME_SIZE, "%.56s-%u", source->names[FULL_NAME], number++);
	while (!is_free(merger, index, NAMINGS, name));
}

static size_t find_member(const struct hfk_merged *merged, const char *host)
{
	size_t i = 0;

	while (i < merged->count && strcmp(merged->members[i].name, host) != 0)
		i++;
	return i;
}

static int apply_offset(struct merger *merger, const struct hfk_merge_offset *offset)
{
	struct hfk_merged *merged = &merger->merged;
	size_t found = find_member(merged, offset->host), i;

	for (i = 0; found == merged->count && i < merged->count; i++)
		if (!merger->sources[i].was_merged &&
		    !strcmp(merger->sources[i].input->name, offset->host))
			found = i;
	if (found == merged->count)
		return hfk_fail(
			"an offset is for %s, which is no host or file here; the hosts are %s",
			hfk_printable(offset->host).s, hfk_merged_names(merged).s);
	if (merger->sources[found].has_offset)
		return hfk_fail("%s has two offsets; give one", hfk_printable(offset->host).s);
	merger->sources[found].has_offset = true;
	merged->members[found].offset = offset->ns;
	return 0;
}

static int place_members(struct merger *merger)
{
	struct hfk_member *member;
	__int128_t realtime;
	size_t i;

	for (i = 0; i < merger->merged.count; i++) {
		member = &merger->merged.members[i];
		realtime = (__int128_t)member->begin + merger->sources[i].shift + member->offset;
		if (realtime < 0 || realtime > HFK_MAX_TIME)
			return hfk_fail(
				"%s would begin before 1970 or after 2115; check its offset",
				hfk_printable(member->name).s);
		member->realtime = realtime;
	}
	hfk_merged_place(&merger->merged);
	return 0;
}

/* Two captures need not overlap if others bridge the gap between them. */
static int check_overlap(const struct hfk_merged *merged)
{
	const struct hfk_member *end = merged->members + merged->count, *member, *other, *last;

	for (member = merged->members; member < end; member++) {
		last = NULL;
		for (other = merged->members; other < end; other++)
			if (other->at < member->at &&
			    (!last || hfk_member_until(other) > hfk_member_until(last)))
				last = other;
		if (last && hfk_member_until(last) < member->at)
			return hfk_fail(
				"the captures do not overlap in time: %s begins at %s, %s s after %s ends; if a clock was wrong, give --offset HOST=TIME",
				hfk_printable(member->name).s, hfk_wall_time(member->realtime).s,
				hfk_format_seconds(member->at - hfk_member_until(last), 3).s,
				hfk_printable(last->name).s);
	}
	return 0;
}

#define MAX_ENTRY_SIZE (HFK_HOST_NAME_SIZE + 80)

static u8 *encode_member(u8 *to, const struct hfk_member *member)
{
	const u64 numbers[] = {
		member->size,
		member->begin,
		member->end,
		member->realtime,
		hfk_fold_sign(member->offset),
		member->spread,
		member->error + 1,
	};
	size_t length = strlen(member->name), i;
	u8 fields[MAX_ENTRY_SIZE],
		*end = mempcpy(encode_number(fields, length), member->name, length);

	for (i = 0; i < ARRAY_SIZE(numbers); i++)
		end = encode_number(end, numbers[i]);
	return mempcpy(encode_number(to, end - fields), fields, end - fields);
}

static void write_directory(const struct hfk_merged *merged, FILE *out)
{
	u8 header[HFK_FILE_HEADER_SIZE + HFK_DIRECTORY_HEADER_SIZE] = HFK_FILE_MAGIC;
	u8 entries[HFK_MAX_HOSTS * MAX_ENTRY_SIZE], *end = entries;
	size_t i;

	for (i = 0; i < merged->count; i++)
		end = encode_member(end, &merged->members[i]);
	encode_le32(header + HFK_FILE_MAGIC_SIZE, HFK_MERGED_VERSION);
	encode_le32(header + HFK_FILE_MAGIC_SIZE + sizeof(u32), HFK_FILE_HEADER_SIZE);
	encode_le32(header + HFK_FILE_HEADER_SIZE, end - entries);
	encode_le32(header + HFK_FILE_HEADER_SIZE + sizeof(u32), crc32(0, entries, end - entries));
	fwrite(header, sizeof(header), 1, out);
	fwrite(entries, end - entries, 1, out);
}

static int copy_member(struct hfk_input *input, const struct hfk_member *member, FILE *out)
{
	return hfk_merged_enter(&input->stream, member)	     ?:
		       hfk_stream_drain(&input->stream, out) ?:
							       hfk_check_output(out, true);
}

/* Copies only as much as the first read saw, since a recording may still add to the file. */
static int copy_input(const struct merger *merger, size_t *index, FILE *out)
{
	const struct source *source = &merger->sources[*index];
	const struct hfk_merge_input *file = source->input;
	struct hfk_input input;
	int result = 0;

	if (lseek(file->fd, source->start, SEEK_SET) < 0)
		return cannot_reread(file);
	if (hfk_input_start(&input, file->fd, file->name))
		return -1;
	while (!result && *index < merger->merged.count && merger->sources[*index].input == file) {
		result = copy_member(&input, &merger->merged.members[(*index)++], out);
		if (!result && hfk_stream_position(&input.stream) != input.stream.limit)
			result = hfk_fail("%s shrank while it was read; try again",
					  input.stream.name);
	}
	hfk_input_close(&input);
	return result;
}

static int arrange(struct merger *merger, const struct hfk_merge_offset *offsets, size_t count)
{
	size_t i;

	if (merger->merged.count < 2)
		return hfk_fail(
			"there is nothing to merge; give the captures of two hosts or more");
	if (check_repeats(merger))
		return -1;
	for (i = 0; i < merger->merged.count; i++)
		name_member(merger, i);
	for (i = 0; i < count; i++)
		if (apply_offset(merger, &offsets[i]))
			return -1;
	return place_members(merger) ?: check_overlap(&merger->merged);
}

int hfk_merge(const struct hfk_merge_input *inputs, size_t input_count,
	      const struct hfk_merge_offset *offsets, size_t offset_count, FILE *out, FILE *summary)
{
	struct merger *merger = hfk_zalloc(sizeof(*merger));
	int result = merger ? 0 : -1;
	size_t i;

	for (i = 0; !result && i < input_count; i++)
		result = add_input(merger, &inputs[i]);
	result = result ?: arrange(merger, offsets, offset_count);
	if (!result)
		write_directory(&merger->merged, out);
	for (i = 0; !result && i < merger->merged.count;)
		result = copy_input(merger, &i, out);
	if (!result && summary) {
		hfk_print_clocks(summary, &merger->merged);
		result = hfk_check_output(summary, true);
	}
	free(merger);
	return result;
}

static int extract(struct hfk_input *input, const char *host, u64 *at, FILE *out)
{
	const struct hfk_merged *merged = input->merged;
	size_t found = find_member(merged, host);

	if (found == merged->count)
		return hfk_fail("%s has no host %s; it has %s", input->stream.name,
				hfk_printable(host).s, hfk_merged_names(merged).s);
	*at = merged->members[found].at;
	return copy_member(input, &merged->members[found], out);
}

int hfk_extract_host(int fd, const char *name, const char *host, uint64_t *at_ns, FILE *out)
{
	struct hfk_input input;
	int result;

	if (hfk_input_start(&input, fd, name))
		return -1;
	result = input.merged ? extract(&input, host, at_ns, out) : 1;
	hfk_input_close(&input);
	return result;
}
