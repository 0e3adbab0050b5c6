/* SPDX-License-Identifier: LGPL-2.1 */
/*
 * Indexes the parts of a trace.dat before libtracecmd opens it. libtracecmd tells neither the clock
 * nor that a file is cut off, and gives up on a cut file and on an option that it mistakes.
 */
#ifndef HFK_FILE_IMPORT_DAT_INDEX_H
#define HFK_FILE_IMPORT_DAT_INDEX_H

#include "base/base.h"

#define HFK_DAT_MAGIC "\x17\x08\x44tracing"
/* The largest size of one part of the header, or one chunk of events, compressed or not. */
#define HFK_MAX_DAT_PART (64 << 20)

/* The ids of options, and of version 7's sections. */
enum hfk_dat_id {
	HFK_DAT_OPTIONS = 0,
	HFK_DAT_DATE = 1,
	HFK_DAT_BUFFER = 3,
	HFK_DAT_CLOCK = 4,
	HFK_DAT_OFFSET = 7,
	HFK_DAT_CPU_COUNT = 8,
	HFK_DAT_TSC_TO_NS = 14,
	HFK_DAT_STRINGS = 15,
	HFK_DAT_HEADERS = 16,
	HFK_DAT_OWN_FORMATS = 17, /* ftrace's, among them that of trace_marker */
	HFK_DAT_FORMATS = 18,
	HFK_DAT_SYMBOLS = 19,
	HFK_DAT_NAMES = 21,
	HFK_DAT_TEXT = 22,
	HFK_DAT_IDS,
};

struct hfk_dat_extent {
	u64 offset;
	u64 size;
	bool is_compressed;
};

/* One CPU's events in one instance. Compressed, they are a count and that many chunks. */
struct hfk_dat_buffer {
	struct hfk_dat_extent extent;
	u32 cpu;
};

struct hfk_dat_index {
	int fd;
	const char *name;
	u64 file_size;
	bool is_big_endian;
	u8 long_size;
	u32 page_size;
	char compression[16];
	const char *counting_clock; /* the clock's name, if it counts and does not tell the time */
	struct hfk_dat_extent parts[HFK_DAT_IDS]; /* a section, or else an option's data */
	u64 symbol_bytes;
	u64 event_bytes;
	struct hfk_dat_buffer *buffers;
	size_t buffer_count;
	size_t buffer_capacity;
	bool lacks_events; /* since the file is cut off */
	bool is_cut;
	bool has_odd_option;
	bool has_mixed_pages;
};

/* Reads on from an offset. Once it has run past the end, it gives only zeroes. */
struct hfk_dat_cursor {
	const struct hfk_dat_index *index;
	u64 offset;
	bool is_past_end;
};

/* Call hfk_dat_index_release() even if this fails. */
int hfk_dat_index_read(struct hfk_dat_index *index, int fd, const char *name);
void hfk_dat_index_release(struct hfk_dat_index *index);
void hfk_dat_take(struct hfk_dat_cursor *cursor, void *bytes, size_t size);
u64 hfk_dat_take_number(struct hfk_dat_cursor *cursor, size_t size);

#endif
