// SPDX-License-Identifier: LGPL-2.1
#include "file/hfk/chunk_fences.h"
#include "record/module/batch.h"

#define KNOWN_CONTEXTS 16

/* A record takes at most twice its size in the chunk. */
_Static_assert(HFK_CHUNK_SLACK / HFK_RUN_SIZE >= 2, "a batch could overflow the chunk");
_Static_assert((HFK_CHUNK_MAX_TURNS - HFK_CHUNK_TARGET_TURNS) /
			       (HFK_RUN_SIZE / sizeof(struct hfk_record)) >=
		       1,
	       "a batch could overflow the ids");

/* The sizes of the records that a run takes: those of threads, and those of fences. */
static const uint16_t run_sizes[2][256] = {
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
struct snippet {
	u8 bytes[16];
	size_t length;
};

/* No name changes during a run, so what it has looked up and encoded once can be repeated. */
struct desk {
	struct hfk_chunk *chunk;
	struct hfk_run run;
	u64 contexts[KNOWN_CONTEXTS];
	struct known_context {
		struct snippet entry;
		u32 task_number;
	} known[KNOWN_CONTEXTS];
	/* The latest init and the latest emit, and their fields after the fence. */
	const struct hfk_record_fence_start *starts[2];
	struct snippet start_fields[2];
};

/* What changes with each record. To the compiler, each byte written could change the desk. */
struct pen {
	const u8 *from;
	u8 *to;
	u8 *times;
	u64 time;
	u64 context;
	size_t count;
};

static __always_inline u8 *put_snippet(u8 *to, const struct snippet *snippet)
{
	memcpy(to, snippet->bytes, sizeof(snippet->bytes));
	return to + snippet->length;
}

/* The thread and the flags, to compare at once. It is never zero. */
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
	return name && ((const struct hfk_name *)name)->stamp == chunk->number;
}

static noinline bool learn_context(struct desk *desk, u64 context)
{
	const struct hfk_record record = record_in(context);
	const struct hfk_task *task = hfk_task_at_hand(desk->run.names, record.tid);
	struct known_context *known = &desk->known[record.tid % KNOWN_CONTEXTS];
	bool has_task = !(record.flags & HFK_CONTEXT_INTERRUPT);

	if (has_task && !has_name(desk->chunk, task))
		return false;
	known->task_number = has_task ? task->head.index : 0;
	known->entry.length = put_context_entry(known->entry.bytes, desk->run.cpu, record.flags,
						known->task_number) -
			      known->entry.bytes;
	desk->contexts[record.tid % KNOWN_CONTEXTS] = context;
	return true;
}

/* NULL if the chunk lacks the thread's name. */
static __always_inline const struct known_context *find_context(struct desk *desk, u64 context)
{
	size_t place = record_in(context).tid % KNOWN_CONTEXTS;

	if (unlikely(desk->contexts[place] != context) && !learn_context(desk, context))
		return NULL;
	return &desk->known[place];
}

static __always_inline bool change_context(struct desk *desk, struct pen *pen, u64 context)
{
	const struct known_context *known = find_context(desk, context);

	if (unlikely(!known))
		return false;
	pen->context = context;
	pen->to = put_snippet(pen->to, &known->entry);
	return true;
}

/* Writes its context and its time. False if it is past the run, steps back, or lacks a name. */
static __always_inline bool begin_record(struct desk *desk, struct pen *pen,
					 const struct hfk_record *record)
{
	u64 time = record->time, context = context_of(record);

	if (unlikely(time < pen->time || time >= desk->run.until))
		return false;
	if (context != pen->context && !change_context(desk, pen, context))
		return false;
	pen->times = put_number(pen->times, time - pen->time);
	pen->time = time;
	return true;
}

static __always_inline bool add_wake(struct desk *desk, struct pen *pen)
{
	const struct hfk_record_target *record = (const void *)pen->from;
	const struct hfk_record asleep = { .flags = HFK_CONTEXT_WATCHED,
					   .tid = record->target_tid };
	const struct known_context *target = find_context(desk, context_of(&asleep));
	u32 number;

	if (unlikely(!target))
		return false;
	number = target->task_number;
	if (!begin_record(desk, pen, &record->header))
		return false;
	pen->to = end_short_entry(pen->to, HFK_RECORD_WAKE, put_number(pen->to + 2, number));
	pen->from += sizeof(*record);
	return true;
}

/* A switch is two records with one time. This adds the second, if that is next. */
static __always_inline void end_switch(struct desk *desk, struct pen *pen)
{
	const struct hfk_record *record = (const void *)pen->from;

	if (unlikely(pen->from >= desk->run.end || record->size != sizeof(*record) ||
		     record->type != HFK_RECORD_RUN || record->time != pen->time ||
		     context_of(record) == pen->context) ||
	    !change_context(desk, pen, context_of(record)))
		return;
	*pen->times++ = 0;
	pen->to = end_short_entry(pen->to, HFK_RECORD_RUN, pen->to + 2);
	pen->from += sizeof(*record);
	pen->count++;
}

/* Two loops, since one for threads and for fences runs out of registers. */
static noinline struct pen add_of_threads(struct desk *desk, struct pen pen)
{
	do {
		const struct hfk_record *record = (const void *)pen.from;

		if (unlikely(record->size != run_sizes[0][record->type]))
			break;
		if (record->size == sizeof(*record)) {
			if (!begin_record(desk, &pen, record))
				break;
			pen.to = end_short_entry(pen.to, record->type, pen.to + 2);
			pen.from += sizeof(*record);
			end_switch(desk, &pen);
		} else if (unlikely(record->type != HFK_RECORD_WAKE) || !add_wake(desk, &pen)) {
			break;
		}
	} while (pen.count++, pen.from < desk->run.end);
	return pen;
}

static noinline bool learn_start(struct desk *desk, const struct hfk_record_fence_start *start,
				 bool is_init)
{
	const struct hfk_timeline *timeline =
		hfk_timeline_at_hand(desk->run.names, start->timeline);
	struct snippet *fields = &desk->start_fields[is_init];
	u8 *end;

	if (is_init && !has_name(desk->chunk, timeline))
		return false;
	end = put_number(fields->bytes, is_init ? timeline->head.index : 0);
	fields->length = put_number(put_number(end, start->ioctl), start->flags) - fields->bytes;
	desk->starts[is_init] = start;
	return true;
}

static __always_inline bool add_start(struct desk *desk, struct pen *pen, u8 type)
{
	const struct hfk_record_fence_start *start = (const void *)pen->from;
	bool is_init = type == HFK_RECORD_FENCE_INIT;
	const struct hfk_record_fence_start *latest = desk->starts[is_init];
	const struct hfk_record_fence *fence = &start->fence;
	u8 *end;

	if (unlikely(!latest || latest->timeline != start->timeline ||
		     latest->ioctl != start->ioctl || latest->flags != start->flags) &&
	    !learn_start(desk, start, is_init))
		return false;
	if (!begin_record(desk, pen, &fence->header))
		return false;
	end = put_fence(desk->chunk, pen->to + 2, fence->id, fence->context, fence->seqno);
	pen->to = end_short_entry(pen->to, type, put_snippet(end, &desk->start_fields[is_init]));
	pen->from += sizeof(*start);
	return true;
}

static noinline struct pen add_of_fences(struct desk *desk, struct pen pen)
{
	do {
		const struct hfk_record_fence *record = (const void *)pen.from;
		size_t size = record->header.size;
		u8 *end;

		if (unlikely(size != run_sizes[1][record->header.type]))
			break;
		if (likely(size == sizeof(*record))) {
			if (!begin_record(desk, &pen, &record->header))
				break;
			end = put_fence(desk->chunk, pen.to + 2, record->id, record->context,
					record->seqno);
			pen.to = end_short_entry(pen.to, record->header.type, end);
			pen.from += sizeof(*record);
		} else if (unlikely(!size) || !add_start(desk, &pen, record->header.type)) {
			break;
		}
	} while (pen.count++, pen.from < desk->run.end);
	return pen;
}

static bool hfk_run_takes(u8 type)
{
	return run_sizes[0][type] | run_sizes[1][type];
}

/* Encodes records up to the first that needs the slow path, moves past them, and counts them. */
static size_t hfk_chunk_add_run(struct hfk_chunk *chunk, struct hfk_run *run)
{
	const struct hfk_record *record = (const void *)run->at;
	struct pen pen = {
		.from = run->at,
		.times = chunk->times_at,
		.time = chunk->state.time,
		.context = context_of(record),
	};
	const struct known_context *known;
	struct desk desk;
	size_t before;

	if (record->time >= run->until || !hfk_run_takes(record->type))
		return 0;
	desk.chunk = chunk;
	desk.run = *run;
	memset(desk.contexts, 0, sizeof(desk.contexts));
	memset(desk.starts, 0, sizeof(desk.starts));
	known = find_context(&desk, pen.context);
	if (!known)
		return 0;
	pen.to = put_context(chunk, chunk->at, run->cpu, record->flags, known->task_number);
	do {
		before = pen.count;
		pen = run_sizes[0][record->type] ? add_of_threads(&desk, pen) :
						   add_of_fences(&desk, pen);
		record = (const void *)pen.from;
	} while (pen.count > before && pen.from < run->end && hfk_run_takes(record->type));

	chunk->at = pen.to;
	chunk->times_at = pen.times;
	chunk->state.time = pen.time;
	chunk->flags = record_in(pen.context).flags;
	chunk->task_number = find_context(&desk, pen.context)->task_number;
	run->at = pen.from;
	return pen.count;
}

static int add_batches(struct hfk_capture_writer *writer, struct hfk_chunk *chunk,
		       struct hfk_live *live, u64 *events)
{
	struct hfk_run run;
	size_t count;

	while (hfk_live_run(live, &run) && (count = hfk_chunk_add_run(chunk, &run))) {
		*events += count;
		if (hfk_live_end_run(live, &run) || hfk_capture_writer_commit(writer, count))
			return -1;
	}
	return 0;
}

int hfk_batch_write_pass(struct hfk_capture_writer *writer, struct hfk_live *live,
			 struct hfk_capture *capture)
{
	struct hfk_chunk *chunk = hfk_capture_writer_chunk(writer);
	struct hfk_event event;
	int result;

	while ((result = hfk_live_next(live, &event)) > 0) {
		hfk_capture_count(capture, &event);
		if (hfk_capture_writer_add(writer, &event))
			return -1;
		/* Among dense faults or calls, looking for batches would cost more than it saves. */
		if (hfk_run_takes(event.type) && add_batches(writer, chunk, live, &capture->events))
			return -1;
	}
	return result;
}
