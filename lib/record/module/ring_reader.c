// SPDX-License-Identifier: LGPL-2.1
#include <stdlib.h>

#include "record/module/ring_reader.h"

struct cursor {
	const struct hfk_mapped_ring *ring;
	u64 tail;
	u64 head;
	u64 time; /* of the record at the tail */
};

struct hfk_live {
	const struct hfk_mapped_ring *rings;
	size_t ring_count;
	u64 ring_size;
	u64 run_size;
	u64 limit;
	struct hfk_records *records;
	const struct hfk_names_at_hand *names;
	size_t heap_size;
	struct cursor heap[]; /* the rings with records left, the earliest first */
};

static const struct hfk_record *record_at(const struct hfk_live *live, const struct cursor *cursor)
{
	return (const void *)(cursor->ring->data + (cursor->tail & (live->ring_size - 1)));
}

/* False if the ring has nothing more for this pass. */
static bool look_at_tail(const struct hfk_live *live, struct cursor *cursor)
{
	if (cursor->tail == cursor->head)
		return false;
	cursor->time = record_at(live, cursor)->time;
	return cursor->time < live->limit;
}

static void sift_down(struct hfk_live *live, size_t parent)
{
	struct cursor *heap = live->heap;
	struct cursor moved;
	size_t child;

	for (; 2 * parent + 1 < live->heap_size; parent = child) {
		child = 2 * parent + 1;
		if (child + 1 < live->heap_size && heap[child + 1].time < heap[child].time)
			child++;
		if (heap[parent].time <= heap[child].time)
			return;
		moved = heap[parent];
		heap[parent] = heap[child];
		heap[child] = moved;
	}
}

void hfk_live_begin(struct hfk_live *live, u64 time)
{
	size_t i;

	hfk_records_forget_old_names(live->records);
	live->limit = time;
	live->heap_size = 0;
	for (i = 0; i < live->ring_count; i++) {
		struct cursor *cursor = &live->heap[live->heap_size];

		cursor->ring = &live->rings[i];
		cursor->tail = *cursor->ring->tail;
		cursor->head = __atomic_load_n(cursor->ring->head, __ATOMIC_ACQUIRE);
		live->heap_size += look_at_tail(live, cursor);
	}
	for (i = live->heap_size / 2; i > 0; i--)
		sift_down(live, i - 1);
}

static void step_over(struct hfk_live *live, size_t size)
{
	struct cursor *cursor = &live->heap[0];
	u64 before = cursor->tail;
	bool more;

	cursor->tail += size;
	more = look_at_tail(live, cursor);
	/* The writer reads this line for every record, so give room back by sixteenths. */
	if (!more || (before ^ cursor->tail) >= live->ring_size / 16)
		__atomic_store_n(cursor->ring->tail, cursor->tail, __ATOMIC_RELEASE);
	if (!more)
		*cursor = live->heap[--live->heap_size];
	if (live->heap_size > 1)
		sift_down(live, 0);
}

static int refuse_record(const struct cursor *cursor)
{
	return hfk_fail(
		"the ring of CPU %u holds a malformed record; install hfkmod and hfk from one release",
		cursor->ring->cpu);
}

bool hfk_live_run(const struct hfk_live *live, struct hfk_run *run)
{
	const struct cursor *heap = live->heap;
	size_t child;

	if (!live->heap_size)
		return false;
	run->at = (const u8 *)record_at(live, heap);
	run->end = run->at + min_u64(heap->head - heap->tail, live->run_size);
	run->until = live->limit;
	for (child = 1; child <= 2 && child < live->heap_size; child++)
		run->until = min_u64(run->until, heap[child].time + 1);
	run->cpu = heap->ring->cpu;
	run->names = live->names;
	return true;
}

int hfk_live_end_run(struct hfk_live *live, const struct hfk_run *run)
{
	size_t size = run->at - (const u8 *)record_at(live, live->heap);

	if (size > live->heap->head - live->heap->tail)
		return refuse_record(live->heap);
	step_over(live, size);
	return 0;
}

int hfk_live_next(struct hfk_live *live, struct hfk_event *event)
{
	int result = 0;

	while (!result && live->heap_size) {
		const struct cursor *cursor = &live->heap[0];
		const struct hfk_record *record = record_at(live, cursor);
		size_t size = record->size;

		if (size < hfk_least_record_size(record->type) || size % HFK_RECORD_ALIGN ||
		    size > cursor->head - cursor->tail)
			return refuse_record(cursor);
		event->cpu = cursor->ring->cpu;
		result = hfk_records_read(live->records, record, event);
		step_over(live, size);
	}
	return result;
}

struct hfk_live *hfk_live_new(const struct hfk_mapped_ring *rings, size_t count, u64 ring_size)
{
	struct hfk_live *live = hfk_zalloc(sizeof(*live) + count * sizeof(live->heap[0]));

	if (live)
		live->records = hfk_records_new();
	if (!live || !live->records) {
		free(live);
		return NULL;
	}
	live->rings = rings;
	live->ring_count = count;
	live->ring_size = ring_size;
	/* Its last record must end within the ring's second mapping. */
	live->run_size = min_u64(HFK_RUN_SIZE, ring_size / 2);
	live->names = hfk_records_at_hand(live->records);
	return live;
}

void hfk_live_use_unwinder(struct hfk_live *live, struct hfk_unwinder *unwinder)
{
	hfk_records_use_unwinder(live->records, unwinder);
}

void hfk_live_use_tracer(struct hfk_live *live, const struct hfk_tracer *tracer)
{
	hfk_records_use_tracer(live->records, tracer);
}

void hfk_live_free(struct hfk_live *live)
{
	if (live)
		hfk_records_free(live->records);
	free(live);
}
