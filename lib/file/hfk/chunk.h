/* SPDX-License-Identifier: LGPL-2.1 */
/*
 * A chunk of a .hfk file while it is written. Times and ids are as good as random, and among the
 * entries each would cost the compressor a new search. So they go into columns of their own.
 */
#ifndef HFK_FILE_HFK_CHUNK_H
#define HFK_FILE_HFK_CHUNK_H

#include <endian.h>
#include <string.h>

#include "file/hfk/format.h"

/* A chunk ends at so many bytes of entries and times, or so many turns of the fence slots. */
#define HFK_CHUNK_TARGET (1 << 20)
#define HFK_CHUNK_TARGET_TURNS 65000
/* Room past the target: enough for one event with its names, one fact, or one batch of records. */
#define HFK_CHUNK_SLACK (32 << 10)
#define HFK_CHUNK_MAX_TURNS UINT16_MAX
#define HFK_CHUNK_IDS_SIZE (HFK_CHUNK_MAX_TURNS * (1 + sizeof(u64)))
#define HFK_CHUNK_CAPACITY \
	(HFK_CHUNK_TARGET + HFK_CHUNK_SLACK + HFK_CHUNK_IDS_SIZE + HFK_CHUNK_TRAILER_SIZE)
#define HFK_ID_TABLE_BITS 17

struct hfk_known_id {
	u64 id;
	u32 turn; /* when the id last took a slot */
	u32 place; /* in the table */
};

struct hfk_chunk {
	u64 number; /* counts from 1; a name whose stamp.chunk equals it is in this chunk */
	u8 *at;
	u8 *times_at;
	u8 *ids_at;
	u32 cpu; /* this and the next two are the latest context entry */
	u8 flags;
	u32 task_number;
	u32 id_count;
	struct hfk_chunk_state state;
	/* Not an hfk_map, which would be allocated, grown and faulted in again for each chunk. */
	uint16_t id_table[1 << HFK_ID_TABLE_BITS]; /* numbers in @known_ids, from 1 */
	struct hfk_known_id known_ids[1 + HFK_CHUNK_MAX_TURNS];
	u8 times[HFK_CHUNK_TARGET + HFK_CHUNK_SLACK];
	u8 ids[HFK_CHUNK_IDS_SIZE];
	u8 bytes[HFK_CHUNK_CAPACITY];
};

/* Empties @chunk, which is either zeroed or has been in use. */
void hfk_chunk_begin(struct hfk_chunk *chunk, u64 time);
/* Puts the columns after the entries, and returns the size of it all. */
size_t hfk_chunk_end(struct hfk_chunk *chunk);
u8 *hfk_encode_fence(struct hfk_chunk *chunk, u8 *to, const struct hfk_fence_event *fence);

static inline bool hfk_chunk_is_full(const struct hfk_chunk *chunk)
{
	return (chunk->at - chunk->bytes) + (chunk->times_at - chunk->times) >= HFK_CHUNK_TARGET ||
	       chunk->state.turn >= HFK_CHUNK_TARGET_TURNS;
}

static inline void encode_le32(u8 *to, u32 value)
{
	value = htole32(value);
	memcpy(to, &value, sizeof(value));
}

/* Most numbers take one byte or two, and do without the loop. */
static __always_inline u8 *encode_number(u8 *to, u64 value)
{
	if (likely(value < 0x80)) {
		to[0] = value;
		return to + 1;
	}
	to[0] = value | 0x80;
	value >>= 7;
	if (likely(value < 0x80)) {
		to[1] = value;
		return to + 2;
	}
	for (to++; value >= 0x80; value >>= 7)
		*to++ = value | 0x80;
	*to = value;
	return to + 1;
}

/* Ends the entry at @entry, whose fields take less than 128 bytes. */
static inline u8 *end_short_entry(u8 *entry, u8 type, u8 *end)
{
	entry[0] = type;
	entry[1] = end - entry - 2;
	return end;
}

static inline u8 *encode_context_entry(u8 *to, u32 cpu, u8 flags, u32 task_number)
{
	return end_short_entry(
		to, HFK_ENTRY_CONTEXT,
		encode_number(encode_number(encode_number(to + 2, cpu), flags), task_number));
}

static inline u8 *encode_context(struct hfk_chunk *chunk, u8 *to, u32 cpu, u8 flags,
				 u32 task_number)
{
	if (task_number == chunk->task_number && cpu == chunk->cpu && flags == chunk->flags)
		return to;
	chunk->task_number = task_number;
	chunk->cpu = cpu;
	chunk->flags = flags;
	return encode_context_entry(to, cpu, flags, task_number);
}

/* The id's place in the table, or the free one where it belongs. */
static inline u32 find_id(const struct hfk_chunk *chunk, u64 id)
{
	u32 place = id * 0x9e3779b97f4a7c15 >> (64 - HFK_ID_TABLE_BITS);

	while (unlikely(chunk->known_ids[chunk->id_table[place]].id != id) &&
	       chunk->id_table[place])
		place = (place + 1) % ARRAY_SIZE(chunk->id_table);
	return place;
}

/* Gives the id the next slot, and adds it to the column. */
static inline void take_slot(struct hfk_chunk *chunk, u64 id, u32 place)
{
	u32 number = chunk->id_table[place];
	u8 *to = chunk->ids_at;

	if (number) {
		to = encode_number(to, 1 + hfk_fold_sign((u64)number - 1 - chunk->state.id_number));
	} else {
		number = ++chunk->id_count;
		chunk->id_table[place] = number;
		chunk->known_ids[number] = (struct hfk_known_id){ .id = id, .place = place };
		id = htole64(id);
		*to++ = 0;
		to = mempcpy(to, &id, sizeof(id));
	}
	chunk->ids_at = to;
	chunk->state.id_number = number - 1;
	chunk->known_ids[number].turn = ++chunk->state.turn;
}

/* A fence is given by the age of its slot, and its id goes into a column. */
static __always_inline u8 *encode_fence(struct hfk_chunk *chunk, u8 *to, u64 id, u64 context,
					u64 seqno)
{
	struct hfk_chunk_state *state = &chunk->state;
	u32 place = find_id(chunk, id), number = chunk->id_table[place];
	u32 turn = chunk->known_ids[number].turn, first = state->turn - turn;
	struct hfk_fence_slot *slot;

	if (likely(first < HFK_FENCE_SLOTS)) {
		first <<= HFK_FENCE_SLOT_SHIFT;
	} else {
		take_slot(chunk, id, place);
		turn = state->turn;
		first = HFK_FENCE_NEW_ID;
	}
	slot = &state->fences[turn % HFK_FENCE_SLOTS];
	if (slot->context == context && slot->seqno == seqno)
		return encode_number(to, first);
	slot->context = context;
	slot->seqno = seqno;
	to = encode_number(to, first | HFK_FENCE_NEW_NUMBERS);
	to = encode_number(to, hfk_fold_sign(context - state->context));
	to = encode_number(to, hfk_fold_sign(seqno - state->seqno));
	state->context = context;
	state->seqno = seqno;
	return to;
}

#endif
