// SPDX-License-Identifier: LGPL-2.1
#include "file/hfk/chunk.h"

_Static_assert(HFK_MAX_CHUNK_SIZE / HFK_CHUNK_CAPACITY >= 2, "readers could refuse the chunk");

void hfk_chunk_begin(struct hfk_chunk *chunk, u64 time)
{
	for (; chunk->id_count; chunk->id_count--)
		chunk->id_table[chunk->known_ids[chunk->id_count].place] = 0;
	/* Entry 0 stands for an unknown id, which so looks like an id that has lost its slot. */
	chunk->known_ids[0].turn = -HFK_FENCE_SLOTS;
	chunk->number++;
	chunk->at = chunk->bytes;
	chunk->times_at = chunk->times;
	chunk->ids_at = chunk->ids;
	chunk->cpu = 0;
	chunk->task_number = 0;
	chunk->flags = 0;
	chunk->state = (struct hfk_chunk_state){ .time = time };
}

size_t hfk_chunk_end(struct hfk_chunk *chunk)
{
	size_t times = chunk->times_at - chunk->times, ids = chunk->ids_at - chunk->ids;
	u8 *trailer = mempcpy(mempcpy(chunk->at, chunk->times, times), chunk->ids, ids);

	encode_le32(trailer, times);
	encode_le32(trailer + sizeof(u32), ids);
	return trailer + HFK_CHUNK_TRAILER_SIZE - chunk->bytes;
}

u8 *hfk_encode_fence(struct hfk_chunk *chunk, u8 *to, const struct hfk_fence_event *fence)
{
	return encode_fence(chunk, to, fence->id, fence->context, fence->seqno);
}
