/* SPDX-License-Identifier: LGPL-2.1 */
/* How a chunk gives a fence: by the age of its slot, and with its id in a column. */
#ifndef HFK_FILE_HFK_CHUNK_FENCES_H
#define HFK_FILE_HFK_CHUNK_FENCES_H

#include "file/hfk/chunk.h"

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
