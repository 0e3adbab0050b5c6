// SPDX-License-Identifier: LGPL-2.1
#include "file/hfk/format.h"
#include "file/hfk/lead_in.h"
#include "file/input.h"

#define USUAL_EVENT_BYTES 8
#define STRIDE_BYTES (HFK_MARGIN_EVENTS * USUAL_EVENT_BYTES)

/* The start of a chunk that lies ahead. */
struct mark {
	size_t offset; /* from the stream's position */
	u64 time;
	u64 facts; /* in the chunks before; HFK_UNKNOWN in older files */
};

/* These two return 0 at the end or at damage, which the usual reading then meets. */
static int read_mark(struct hfk_chunk_reader *chunks, struct hfk_stream *stream, struct mark *mark)
{
	int result = hfk_chunk_reader_peek(chunks, stream, mark->offset);
	struct cursor fields = chunks->entries;
	int i;

	if (result <= 0)
		return result;
	fields.at++;
	fields = decode_bytes(&fields);
	decode_number(&fields);
	mark->time = decode_number(&fields);
	for (i = 0; i < HFK_CLOCK_PAIR_FIELDS && has_more(&fields); i++)
		decode_number(&fields);
	mark->facts = has_more(&fields) ? decode_number(&fields) : HFK_UNKNOWN;
	return !fields.bad;
}

static int stride(struct hfk_chunk_reader *chunks, struct hfk_stream *stream, struct mark *mark)
{
	size_t covered, packed, unpacked;
	int result;

	for (covered = 0; covered < STRIDE_BYTES; covered += max_u64(packed, unpacked)) {
		result = hfk_measure_chunk(stream, mark->offset, &packed, &unpacked);
		if (result <= 0)
			return result;
		mark->offset += packed;
	}
	return read_mark(chunks, stream, mark);
}

static int skim(struct hfk_chunk_reader *chunks, struct hfk_stream *stream, size_t size,
		int (*take_facts)(void *owner, struct cursor entries), void *owner)
{
	size_t offset, packed, unpacked;
	int result;

	for (offset = 0; offset < size; offset += packed) {
		result = hfk_measure_chunk(stream, offset, &packed, &unpacked);
		if (result <= 0)
			return result;
		result = hfk_chunk_reader_peek(chunks, stream, offset);
		if (result < 0 || (result && take_facts(owner, chunks->entries)))
			return -1;
	}
	return 0;
}

int hfk_skip_to_lead_in(struct hfk_chunk_reader *chunks, struct hfk_stream *stream, u64 time,
			int (*take_facts)(void *owner, struct cursor entries), void *owner)
{
	struct mark here = { 0 }, near, far;
	int result = read_mark(chunks, stream, &here);
	bool has_moved = false;

	near = here;
	if (result > 0)
		result = stride(chunks, stream, &near);
	while (result > 0 && near.time < sub_sat(time, HFK_MARGIN_NS)) {
		far = near;
		result = stride(chunks, stream, &far);
		if (result <= 0 || far.time >= time)
			break;
		if ((near.facts == HFK_UNKNOWN || near.facts != here.facts) &&
		    skim(chunks, stream, near.offset, take_facts, owner))
			return -1;
		hfk_stream_skip(stream, near.offset);
		has_moved = true;
		far.offset -= near.offset;
		here = near;
		near = far;
	}
	chunks->entries.at = chunks->entries.end;
	return result < 0 ? -1 : has_moved;
}
