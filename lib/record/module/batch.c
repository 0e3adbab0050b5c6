// SPDX-License-Identifier: LGPL-2.1
#include "file/hfk/chunk.h"
#include "record/module/batch.h"

#define KNOWN_CONTEXTS 16

/* A record takes at most twice its size in the chunk. */
_Static_assert(HFK_CHUNK_SLACK / HFK_BATCH_SIZE >= 2, "a batch could overflow the chunk");
_Static_assert((HFK_CHUNK_MAX_TURNS - HFK_CHUNK_TARGET_TURNS) /
			       (HFK_BATCH_SIZE / sizeof(struct hfk_record)) >=
		       1,
	       "a batch could overflow the ids");

/*
 * The sizes of the records that a batch takes: [0] for threads and [1] for fences. 0 for any other.
 */
static const uint16_t record_sizes[2][256] = {
	[0][HFK_RECORD_SLEEP] = sizeof(struct hfk_record),
	[0][HFK_RECORD_BLOCK] = sizeof(struct hfk_record),
	[0][HFK_RECORD_RUN] = sizeof(struct hfk_record),
	[0][HFK_RECORD_PREEMPT] = sizeof(struct hfk_record),
	[0][HFK_RECORD_WAKE] = sizeof(struct hfk_record_target),
	[1][HFK_RECORD_FENCE_INIT] = sizeof(struct hfk_record_fence_start),
	[1][HFK_RECORD_FENCE_EMIT] = sizeof(struct hfk_record_fence_start),
	[1][HFK_RECORD_FENCE_ENABLE... HFK_RECORD_SYNCOBJ_END] = sizeof(struct hfk_record_fence),
};

/* Up to three numbers of 32 bits, as they were encoded. */
struct encoded_fields {
	u8 bytes[16];
	size_t length;
};

/*
 * What a batch has looked up and encoded once. It can be reused, since no name changes in a batch.
 */
struct batch_cache {
	struct hfk_chunk *chunk;
	struct hfk_batch batch;
	u64 contexts[KNOWN_CONTEXTS];
	struct known_context {
		struct encoded_fields entry;
		u32 task_number;
	} known[KNOWN_CONTEXTS];
	/* The latest init and the latest emit, and their fields after the fence. */
	const struct hfk_record_fence_start *starts[2];
	struct encoded_fields start_fields[2];
};

/*
 * What changes with each record. It is passed by value to stay in registers: the compiler must
 * assume that each byte written to the chunk could change the cache.
 */
struct batch_cursor {
	const u8 *from;
	u8 *to;
	u8 *times;
	u64 time;
	u64 context;
	size_t count;
};

static __always_inline u8 *copy_fields(u8 *to, const struct encoded_fields *fields)
{
	memcpy(to, fields->bytes, sizeof(fields->bytes));
	return to + fields->length;
}

/* A record's thread and flags as one word, for a single comparison. It is never zero. */
static __always_inline u64 context_of(const struct hfk_record *record)
{
	static const struct hfk_record others = { .size = UINT16_MAX, .type = UINT8_MAX };
	u64 word, mask;

	memcpy(&word, record, sizeof(word));
	memcpy(&mask, &others, sizeof(mask));
	return word | mask;
}

static __always_inline struct hfk_record record_in(u64 context)
{
	struct hfk_record record = { 0 };

	memcpy(&record, &context, sizeof(context));
	return record;
}

static __always_inline bool has_name(const struct hfk_chunk *chunk, const void *name)
{
	return name && ((const struct hfk_name *)name)->stamp.chunk == chunk->number;
}

static noinline bool cache_context(struct batch_cache *cache, u64 context)
{
	const struct hfk_record record = record_in(context);
	const struct hfk_task *task = hfk_name_cache_task(cache->batch.names, record.tid);
	struct known_context *known = &cache->known[record.tid % KNOWN_CONTEXTS];
	bool has_task = !(record.flags & HFK_CONTEXT_INTERRUPT);

	if (has_task && !has_name(cache->chunk, task))
		return false;
	known->task_number = has_task ? task->head.index : 0;
	known->entry.length = encode_context_entry(known->entry.bytes, cache->batch.cpu,
						   record.flags, known->task_number) -
			      known->entry.bytes;
	cache->contexts[record.tid % KNOWN_CONTEXTS] = context;
	return true;
}

/* NULL if the chunk lacks the thread's name. */
static __always_inline const struct known_context *find_context(struct batch_cache *cache,
								u64 context)
{
	size_t place = record_in(context).tid % KNOWN_CONTEXTS;

	if (unlikely(cache->contexts[place] != context) && !cache_context(cache, context))
		return NULL;
	return &cache->known[place];
}

static __always_inline bool change_context(struct batch_cache *cache, struct batch_cursor *cursor,
					   u64 context)
{
	const struct known_context *known = find_context(cache, context);

	if (unlikely(!known))
		return false;
	cursor->context = context;
	cursor->to = copy_fields(cursor->to, &known->entry);
	return true;
}

/*
 * Writes the record's context and time. False if it is past the batch, steps back, or lacks a name.
 */
static __always_inline bool begin_record(struct batch_cache *cache, struct batch_cursor *cursor,
					 const struct hfk_record *record)
{
	u64 time = record->time, context = context_of(record);

	if (unlikely(time < cursor->time || time >= cache->batch.until))
		return false;
	if (context != cursor->context && !change_context(cache, cursor, context))
		return false;
	cursor->times = encode_number(cursor->times, time - cursor->time);
	cursor->time = time;
	return true;
}

static __always_inline bool encode_wake(struct batch_cache *cache, struct batch_cursor *cursor)
{
	const struct hfk_record_target *record = (const void *)cursor->from;
	const struct hfk_record asleep = { .flags = HFK_CONTEXT_WATCHED,
					   .tid = record->target_tid };
	const struct known_context *target = find_context(cache, context_of(&asleep));
	u32 number;

	if (unlikely(!target))
		return false;
	number = target->task_number;
	if (!begin_record(cache, cursor, &record->header))
		return false;
	cursor->to =
		end_short_entry(cursor->to, HFK_RECORD_WAKE, encode_number(cursor->to + 2, number));
	cursor->from += sizeof(*record);
	return true;
}

/* A switch is two records with one time. This adds the second, if that is next. */
static __always_inline void end_switch(struct batch_cache *cache, struct batch_cursor *cursor)
{
	const struct hfk_record *record = (const void *)cursor->from;

	if (unlikely(cursor->from >= cache->batch.end || record->size != sizeof(*record) ||
		     record->type != HFK_RECORD_RUN || record->time != cursor->time ||
		     context_of(record) == cursor->context) ||
	    !change_context(cache, cursor, context_of(record)))
		return;
	*cursor->times++ = 0;
	cursor->to = end_short_entry(cursor->to, HFK_RECORD_RUN, cursor->to + 2);
	cursor->from += sizeof(*record);
	cursor->count++;
}

/* Threads and fences have a loop each, since a single loop runs out of registers. */
static noinline struct batch_cursor encode_thread_records(struct batch_cache *cache,
							  struct batch_cursor cursor)
{
	do {
		const struct hfk_record *record = (const void *)cursor.from;

		if (unlikely(record->size != record_sizes[0][record->type]))
			break;
		if (record->size == sizeof(*record)) {
			if (!begin_record(cache, &cursor, record))
				break;
			cursor.to = end_short_entry(cursor.to, record->type, cursor.to + 2);
			cursor.from += sizeof(*record);
			end_switch(cache, &cursor);
		} else if (unlikely(record->type != HFK_RECORD_WAKE) ||
			   !encode_wake(cache, &cursor)) {
			break;
		}
	} while (cursor.count++, cursor.from < cache->batch.end);
	return cursor;
}

static noinline bool cache_start(struct batch_cache *cache,
				 const struct hfk_record_fence_start *start, bool is_init)
{
	const struct hfk_timeline *timeline =
		hfk_name_cache_timeline(cache->batch.names, start->timeline);
	struct encoded_fields *fields = &cache->start_fields[is_init];
	u8 *end;

	if (is_init && !has_name(cache->chunk, timeline))
		return false;
	end = encode_number(fields->bytes, is_init ? timeline->head.index : 0);
	fields->length =
		encode_number(encode_number(end, start->ioctl), start->flags) - fields->bytes;
	cache->starts[is_init] = start;
	return true;
}

static __always_inline bool encode_start(struct batch_cache *cache, struct batch_cursor *cursor,
					 u8 type)
{
	const struct hfk_record_fence_start *start = (const void *)cursor->from;
	bool is_init = type == HFK_RECORD_FENCE_INIT;
	const struct hfk_record_fence_start *latest = cache->starts[is_init];
	const struct hfk_record_fence *fence = &start->fence;
	u8 *end;

	if (unlikely(!latest || latest->timeline != start->timeline ||
		     latest->ioctl != start->ioctl || latest->flags != start->flags) &&
	    !cache_start(cache, start, is_init))
		return false;
	if (!begin_record(cache, cursor, &fence->header))
		return false;
	end = encode_fence(cache->chunk, cursor->to + 2, fence->id, fence->context, fence->seqno);
	cursor->to =
		end_short_entry(cursor->to, type, copy_fields(end, &cache->start_fields[is_init]));
	cursor->from += sizeof(*start);
	return true;
}

static noinline struct batch_cursor encode_fence_records(struct batch_cache *cache,
							 struct batch_cursor cursor)
{
	do {
		const struct hfk_record_fence *record = (const void *)cursor.from;
		size_t size = record->header.size;
		u8 *end;

		if (unlikely(size != record_sizes[1][record->header.type]))
			break;
		if (likely(size == sizeof(*record))) {
			if (!begin_record(cache, &cursor, &record->header))
				break;
			end = encode_fence(cache->chunk, cursor.to + 2, record->id, record->context,
					   record->seqno);
			cursor.to = end_short_entry(cursor.to, record->header.type, end);
			cursor.from += sizeof(*record);
		} else if (unlikely(!size) || !encode_start(cache, &cursor, record->header.type)) {
			break;
		}
	} while (cursor.count++, cursor.from < cache->batch.end);
	return cursor;
}

static bool fits_in_batch(u8 type)
{
	return record_sizes[0][type] | record_sizes[1][type];
}

/* Encodes records up to the first that needs the slow path, moves past them, and counts them. */
static size_t encode_batch(struct hfk_chunk *chunk, struct hfk_batch *batch)
{
	const struct hfk_record *record = (const void *)batch->at;
	struct batch_cursor cursor = {
		.from = batch->at,
		.times = chunk->times_at,
		.time = chunk->state.time,
		.context = context_of(record),
	};
	const struct known_context *known;
	struct batch_cache cache;
	size_t before;

	if (record->time >= batch->until || !fits_in_batch(record->type))
		return 0;
	cache.chunk = chunk;
	cache.batch = *batch;
	memset(cache.contexts, 0, sizeof(cache.contexts));
	memset(cache.starts, 0, sizeof(cache.starts));
	known = find_context(&cache, cursor.context);
	if (!known)
		return 0;
	cursor.to = encode_context(chunk, chunk->at, batch->cpu, record->flags, known->task_number);
	do {
		before = cursor.count;
		cursor = record_sizes[0][record->type] ? encode_thread_records(&cache, cursor) :
							 encode_fence_records(&cache, cursor);
		record = (const void *)cursor.from;
	} while (cursor.count > before && cursor.from < batch->end && fits_in_batch(record->type));

	chunk->at = cursor.to;
	chunk->times_at = cursor.times;
	chunk->state.time = cursor.time;
	chunk->flags = record_in(cursor.context).flags;
	chunk->task_number = find_context(&cache, cursor.context)->task_number;
	batch->at = cursor.from;
	return cursor.count;
}

static int add_batches(struct hfk_capture_writer *writer, struct hfk_chunk *chunk,
		       struct hfk_ring_reader *reader, u64 *events)
{
	struct hfk_batch batch;
	size_t count;

	while (hfk_ring_reader_begin_batch(reader, &batch) &&
	       (count = encode_batch(chunk, &batch))) {
		*events += count;
		if (hfk_ring_reader_end_batch(reader, &batch) ||
		    hfk_capture_writer_commit(writer, count))
			return -1;
	}
	return 0;
}

int hfk_batch_write_pass(struct hfk_capture_writer *writer, struct hfk_ring_reader *reader,
			 struct hfk_capture *capture, struct hfk_survey *survey)
{
	struct hfk_chunk *chunk = hfk_capture_writer_chunk(writer);
	struct hfk_event event;
	int result;

	while ((result = hfk_ring_reader_next(reader, &event)) > 0) {
		hfk_capture_count(capture, &event);
		if (hfk_survey_event(survey, capture, &event) ||
		    hfk_capture_writer_add(writer, &event))
			return -1;
		/* Among dense faults or calls, looking for batches would cost more than it saves. */
		if (fits_in_batch(event.type) &&
		    add_batches(writer, chunk, reader, &capture->events))
			return -1;
	}
	return result;
}
