// SPDX-License-Identifier: LGPL-2.1
/* trace-cmd.dat.v6(5) and trace-cmd.dat.v7(5) describe the two layouts. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "file/import/dat_index.h"
#include "file/import/import.h"

#define MAX_ENTRIES 65536 /* in any one list */
#define MAX_INSTANCES 256
#define MAX_PAGE_SIZE (1 << 20)
#define MAX_STRING 256
#define SECTION_IS_COMPRESSED 0x1
#define SECTION_HEADER_SIZE 16
#define LABEL_SIZE 10

struct walk {
	struct hfk_dat_index *index;
	struct hfk_dat_cursor at;
	unsigned int version;
	u32 entries;
	bool has_table;
	/* Version 6: where the instances' tables are. Version 7: sections that no option describes. */
	struct hfk_dat_extent instances[MAX_INSTANCES];
	size_t instance_count;
};

void hfk_dat_take(struct hfk_dat_cursor *cursor, void *bytes, size_t size)
{
	cursor->is_past_end =
		cursor->is_past_end || cursor->offset > cursor->index->file_size ||
		pread(cursor->index->fd, bytes, size, (off_t)cursor->offset) != (ssize_t)size;
	if (cursor->is_past_end)
		memset(bytes, 0, size);
	else
		cursor->offset += size;
}

u64 hfk_dat_take_number(struct hfk_dat_cursor *cursor, size_t size)
{
	u8 bytes[sizeof(u64)];
	u64 number = 0;
	size_t i;

	hfk_dat_take(cursor, bytes, size);
	for (i = 0; i < size; i++)
		number = number << 8 | bytes[cursor->index->is_big_endian ? i : size - 1 - i];
	return number;
}

static struct hfk_dat_extent skip(struct hfk_dat_cursor *cursor, u64 size)
{
	struct hfk_dat_extent extent = { .offset = cursor->offset, .size = size };

	cursor->is_past_end |= size > sub_sat(cursor->index->file_size, cursor->offset);
	if (!cursor->is_past_end)
		cursor->offset += size;
	return extent;
}

static struct hfk_dat_extent skip_sized(struct hfk_dat_cursor *cursor, size_t size_of_size)
{
	return skip(cursor, hfk_dat_take_number(cursor, size_of_size));
}

static void take_string(struct hfk_dat_cursor *cursor, char *text, size_t size)
{
	char whole[MAX_STRING] = "";

	if (!cursor->is_past_end &&
	    pread(cursor->index->fd, whole, sizeof(whole) - 1, (off_t)cursor->offset) <= 0)
		cursor->is_past_end = true;
	skip(cursor, strlen(whole) + 1);
	snprintf(text, size, "%s", whole);
}

static struct hfk_dat_extent since(const struct hfk_dat_cursor *cursor, u64 offset)
{
	return (struct hfk_dat_extent){ .offset = offset, .size = cursor->offset - offset };
}

static int refuse_damage(const struct walk *walk, const char *what)
{
	return hfk_fail("%s is a damaged trace.dat: %s; copy it again, in binary mode",
			walk->index->name, what);
}

static int refuse_text(const struct walk *walk)
{
	return hfk_fail(
		"%s holds a latency tracer's text; use 'trace-cmd report FILE | hfkread report -'",
		walk->index->name);
}

static bool has_room(struct walk *walk)
{
	return !walk->at.is_past_end && walk->entries++ < MAX_ENTRIES;
}

/* @text is "local [global] counter" or a bare name. A counting clock in any instance is noted. */
static void note_clock(struct hfk_dat_index *index, const char *text)
{
	static const char *const counters[] = { "counter", "uptime", "x86-tsc", "ppc-tb" };
	size_t i;

	text = strchr(text, '[') ? strchr(text, '[') + 1 : text;
	for (i = 0; i < ARRAY_SIZE(counters); i++)
		if (!strncmp(text, counters[i], strlen(counters[i])))
			index->counting_clock = counters[i];
}

static int add_buffer(struct hfk_dat_index *index, u32 cpu, struct hfk_dat_extent extent)
{
	u64 present = min_u64(extent.size, sub_sat(index->file_size, extent.offset));

	if (cpu >= HFK_MAX_TRACE_CPUS || index->buffer_count == HFK_MAX_TRACE_CPUS)
		return hfk_refuse_cpus(index->name);
	index->lacks_events |= present < extent.size;
	if (!present)
		return 0;
	if (hfk_grow(&index->buffers, &index->buffer_capacity, index->buffer_count,
		     sizeof(*index->buffers)))
		return -1;
	extent.size = present;
	index->event_bytes += present;
	index->buffers[index->buffer_count++] = (struct hfk_dat_buffer){ extent, cpu };
	return 0;
}

static int read_table(struct hfk_dat_index *index, struct hfk_dat_cursor *at, u32 count,
		      bool has_numbers, bool is_compressed)
{
	struct hfk_dat_extent extent = { .is_compressed = is_compressed };
	u32 cpu, i;

	if (count > HFK_MAX_TRACE_CPUS)
		return hfk_refuse_cpus(index->name);
	for (i = 0; i < count; i++) {
		cpu = has_numbers ? hfk_dat_take_number(at, 4) : i;
		extent.offset = hfk_dat_take_number(at, 8);
		extent.size = hfk_dat_take_number(at, 8);
		/* The size leaves out the count of chunks. */
		if (is_compressed && extent.size)
			extent.size += 4;
		if (add_buffer(index, cpu, extent))
			return -1;
	}
	index->lacks_events |= at->is_past_end;
	return 0;
}

static bool is_page_size(u32 size)
{
	return size >= 512 && size <= MAX_PAGE_SIZE && !(size & (size - 1));
}

static int describe_instance(struct walk *walk, struct hfk_dat_cursor at)
{
	struct hfk_dat_index *index = walk->index;
	u64 section = hfk_dat_take_number(&at, 8);
	struct hfk_dat_cursor header = { index, section, false };
	char text[MAX_STRING];
	u32 page_size, count;
	size_t i;

	take_string(&at, text, sizeof(text));
	take_string(&at, text, sizeof(text));
	note_clock(index, text);
	page_size = hfk_dat_take_number(&at, 4);
	count = hfk_dat_take_number(&at, 4);
	if (!is_page_size(page_size))
		return refuse_damage(walk, "a buffer's page size is impossible");
	index->has_mixed_pages |= index->buffer_count && page_size != index->page_size;
	index->page_size = page_size;
	for (i = 0; i < walk->instance_count; i++)
		if (walk->instances[i].offset == section + SECTION_HEADER_SIZE)
			walk->instances[i].size = 0;
	walk->has_table = true;
	skip(&header, 2);
	return read_table(index, &at, count, true,
			  hfk_dat_take_number(&header, 2) & SECTION_IS_COMPRESSED);
}

static int note_instance(struct walk *walk, struct hfk_dat_extent extent)
{
	if (walk->instance_count == MAX_INSTANCES)
		return refuse_damage(walk, "it has more than 256 instances");
	walk->instances[walk->instance_count++] = extent;
	return 0;
}

static int read_option(struct walk *walk, u32 id, struct hfk_dat_extent data)
{
	struct hfk_dat_index *index = walk->index;
	struct hfk_dat_cursor at = { index, data.offset, false };
	char text[MAX_STRING];

	/*
	 * gpuvis gives its list of processes the id that trace-cmd later took for the count of
	 * CPUs.
	 */
	index->has_odd_option |= id == HFK_DAT_CPU_COUNT && data.size != 4;
	if (id == HFK_DAT_CPU_COUNT && data.size == 4 &&
	    hfk_dat_take_number(&at, 4) > HFK_MAX_TRACE_CPUS)
		return hfk_refuse_cpus(index->name);
	if (id == HFK_DAT_CLOCK && data.size) {
		take_string(&at, text, min_u64(sizeof(text), data.size + 1));
		note_clock(index, text);
	}
	if (id == HFK_DAT_CLOCK ||
	    ((id == HFK_DAT_DATE || id == HFK_DAT_OFFSET) && data.size <= 32) ||
	    (id == HFK_DAT_TSC_TO_NS && data.size == 16))
		index->parts[id] = data;
	if (id != HFK_DAT_BUFFER)
		return 0;
	if (walk->version > 6)
		return describe_instance(walk, at);
	return note_instance(walk,
			     (struct hfk_dat_extent){ .offset = hfk_dat_take_number(&at, 8) });
}

static int read_options(struct walk *walk, struct hfk_dat_cursor *at)
{
	struct hfk_dat_extent data;
	u32 id;

	while (has_room(walk) && (id = hfk_dat_take_number(at, 2))) {
		data = skip_sized(at, 4);
		if (!at->is_past_end && read_option(walk, id, data))
			return -1;
	}
	return 0;
}

static void skip_formats(struct walk *walk)
{
	u32 count = hfk_dat_take_number(&walk->at, 4);

	while (count-- && has_room(walk))
		skip_sized(&walk->at, 8);
}

static void read_header_v6(struct walk *walk)
{
	struct hfk_dat_extent *parts = walk->index->parts;
	struct hfk_dat_cursor *at = &walk->at;
	char text[MAX_STRING];
	u64 begin = at->offset;
	u32 count;

	for (count = 0; count < 2; count++) {
		take_string(at, text, sizeof(text));
		skip_sized(at, 8);
	}
	parts[HFK_DAT_HEADERS] = since(at, begin);
	begin = at->offset;
	skip_formats(walk);
	parts[HFK_DAT_OWN_FORMATS] = since(at, begin);
	begin = at->offset;
	for (count = hfk_dat_take_number(at, 4); count && has_room(walk); count--) {
		take_string(at, text, sizeof(text));
		skip_formats(walk);
	}
	parts[HFK_DAT_FORMATS] = since(at, begin);
	walk->index->symbol_bytes = skip_sized(at, 4).size;
	skip_sized(at, 4);
	begin = at->offset;
	skip_sized(at, 8);
	parts[HFK_DAT_NAMES] = since(at, begin);
}

/* The label has been read. The clock follows the table, if an option says so. */
static int read_instance_v6(struct walk *walk, struct hfk_dat_cursor *at, const char *label,
			    u32 cpus)
{
	struct hfk_dat_index *index = walk->index;
	char text[MAX_STRING];
	u64 size;

	if (!strncmp(label, "latency", strlen("latency")))
		return refuse_text(walk);
	if (!at->is_past_end && memcmp(label, "flyrecord", LABEL_SIZE) != 0)
		return refuse_damage(walk, "its table of events is not where it should be");
	if (read_table(index, at, cpus, false, false))
		return -1;
	if (!index->parts[HFK_DAT_CLOCK].offset)
		return 0;
	size = hfk_dat_take_number(at, 8);
	take_string(at, text, min_u64(size, sizeof(text) - 1) + 1);
	note_clock(index, text);
	return 0;
}

static int read_v6(struct walk *walk)
{
	char label[LABEL_SIZE];
	size_t i;
	u32 cpus;

	read_header_v6(walk);
	cpus = hfk_dat_take_number(&walk->at, 4);
	hfk_dat_take(&walk->at, label, sizeof(label));
	if (!memcmp(label, "options  ", LABEL_SIZE)) {
		if (read_options(walk, &walk->at))
			return -1;
		hfk_dat_take(&walk->at, label, sizeof(label));
	}
	if (walk->entries > MAX_ENTRIES)
		return 0;
	if (read_instance_v6(walk, &walk->at, label, cpus))
		return -1;
	for (i = 0; i < walk->instance_count; i++) {
		struct hfk_dat_cursor at = { walk->index, walk->instances[i].offset, false };

		hfk_dat_take(&at, label, sizeof(label));
		if (read_instance_v6(walk, &at, label, cpus))
			return -1;
	}
	return 0;
}

static void align_to_page(struct hfk_dat_cursor *at)
{
	skip(at, -at->offset & (at->index->page_size - 1));
}

static void skip_chunks(struct hfk_dat_cursor *at)
{
	u32 count = hfk_dat_take_number(at, 4);

	while (count-- && !at->is_past_end) {
		u64 size = hfk_dat_take_number(at, 4);

		at->is_past_end |= !size;
		skip(at, 4 + size);
	}
}

/* Each page begins with its time, so where that steps back another CPU begins. */
static void skip_pages(struct hfk_dat_cursor *at, u64 end)
{
	struct hfk_dat_cursor page;
	u64 last = 0, time;

	for (; !at->is_past_end && at->offset < end; last = time) {
		page = *at;
		time = hfk_dat_take_number(&page, 8);
		if (time < last)
			return;
		skip(at, at->index->page_size);
	}
}

/* Version 7 has its table after the events, so a cut takes it. The CPUs are then numbered anew. */
static int find_buffers(struct hfk_dat_index *index, struct hfk_dat_extent section)
{
	u64 end = section.offset + min_u64(section.size, index->file_size - section.offset);
	struct hfk_dat_cursor at = { index, section.offset, false };
	struct hfk_dat_extent extent = section;
	u32 cpu;

	index->is_cut = true;
	index->lacks_events |= section.size > end - section.offset;
	for (cpu = 0; align_to_page(&at), !at.is_past_end && at.offset < end; cpu++) {
		extent.offset = at.offset;
		if (section.is_compressed)
			skip_chunks(&at);
		else
			skip_pages(&at, end);
		extent.size = (at.is_past_end ? end : at.offset) - extent.offset;
		if (add_buffer(index, cpu, extent))
			return -1;
	}
	return 0;
}

static int read_section(struct walk *walk)
{
	struct hfk_dat_index *index = walk->index;
	u32 id = hfk_dat_take_number(&walk->at, 2), flags = hfk_dat_take_number(&walk->at, 2);
	struct hfk_dat_extent section;
	struct hfk_dat_cursor inside;

	skip(&walk->at, 4);
	section.size = hfk_dat_take_number(&walk->at, 8);
	if (walk->at.is_past_end)
		return 0;
	inside = walk->at;
	/* A recorder that was killed has not gone back to fill the size in. */
	section =
		skip(&walk->at, !section.size && id == HFK_DAT_BUFFER ? UINT64_MAX : section.size);
	section.is_compressed = flags & SECTION_IS_COMPRESSED;
	if (id == HFK_DAT_BUFFER)
		return note_instance(walk, section);
	if (id == HFK_DAT_TEXT)
		return refuse_text(walk);
	if (walk->at.is_past_end)
		return 0;
	if (id == HFK_DAT_OPTIONS)
		return read_options(walk, &inside);
	if (id >= HFK_DAT_STRINGS && id <= HFK_DAT_NAMES)
		index->parts[id] = section;
	if (section.is_compressed) {
		skip(&inside, 4);
		section.size = hfk_dat_take_number(&inside, 4);
	}
	if (id == HFK_DAT_SYMBOLS)
		index->symbol_bytes = section.size;
	return 0;
}

static int read_v7(struct walk *walk)
{
	struct hfk_dat_index *index = walk->index;
	char text[MAX_STRING];
	size_t i;

	take_string(&walk->at, index->compression, sizeof(index->compression));
	take_string(&walk->at, text, sizeof(text));
	skip(&walk->at, 8);
	while (walk->at.offset < index->file_size && has_room(walk))
		if (read_section(walk))
			return -1;
	index->is_cut |= !walk->has_table;
	for (i = 0; i < walk->instance_count; i++)
		if (walk->instances[i].size && find_buffers(index, walk->instances[i]))
			return -1;
	return 0;
}

static int read_layout(struct walk *walk)
{
	struct hfk_dat_index *index = walk->index;
	char version[8];

	skip(&walk->at, strlen(HFK_DAT_MAGIC));
	take_string(&walk->at, version, sizeof(version));
	index->is_big_endian = hfk_dat_take_number(&walk->at, 1);
	index->long_size = hfk_dat_take_number(&walk->at, 1);
	index->page_size = hfk_dat_take_number(&walk->at, 4);
	if (walk->at.is_past_end)
		return 0;
	walk->version = strtoul(version, NULL, 10);
	if (walk->version != 6 && walk->version != 7)
		return hfk_fail(
			"%s is a trace.dat of version %s, and hfk reads 6 and 7; convert it with 'trace-cmd convert --file-version 6'",
			index->name, hfk_printable(version).s);
	if (!is_page_size(index->page_size))
		return refuse_damage(walk, "its page size is impossible");
	return walk->version == 6 ? read_v6(walk) : read_v7(walk);
}

int hfk_dat_index_read(struct hfk_dat_index *index, int fd, const char *name)
{
	struct walk walk = { .index = index, .at.index = index };
	struct stat file;

	*index = (struct hfk_dat_index){ .fd = fd, .name = name };
	if (fstat(fd, &file))
		return hfk_fail("cannot read %s: %s", name, strerror(errno));
	index->file_size = file.st_size;
	if (read_layout(&walk))
		return -1;
	if (walk.entries > MAX_ENTRIES)
		return refuse_damage(&walk, "its header has more than 65,536 entries");
	if (index->event_bytes > index->file_size + 4 * index->buffer_count)
		return refuse_damage(&walk, "its buffers overlap");
	index->is_cut |= walk.at.is_past_end || index->lacks_events;
	if (index->is_cut && !index->buffer_count)
		return hfk_fail("%s is cut off before its first event; copy it again", name);
	if (!index->parts[HFK_DAT_HEADERS].size || !index->parts[HFK_DAT_FORMATS].size)
		return refuse_damage(&walk, "its events' formats are missing");
	if (index->counting_clock && !index->parts[HFK_DAT_TSC_TO_NS].size) {
		char clock[32];

		snprintf(clock, sizeof(clock), "the clock '%s'", index->counting_clock);
		return hfk_refuse_clock(name, clock);
	}
	return 0;
}

void hfk_dat_index_release(struct hfk_dat_index *index)
{
	free(index->buffers);
}
