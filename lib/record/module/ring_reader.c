// SPDX-License-Identifier: LGPL-2.1
#include <stdlib.h>

#include "base/heap.h"
#include "record/module/ring_reader.h"

struct cursor {
	const struct hfk_mapped_ring *ring;
	u64 tail;
	u64 head;
	u64 time; /* of the record at the tail */
};

struct hfk_ring_reader {
	const struct hfk_mapped_ring *rings;
	size_t ring_count;
	u64 limit;
	struct hfk_records *records;
	const struct hfk_name_cache *names;
	size_t heap_size;
	struct cursor heap[]; /* the rings with records left, the earliest first */
};

static const struct hfk_record *record_at(const struct cursor *cursor)
{
	return (const void *)(cursor->ring->data + (cursor->tail & (cursor->ring->size - 1)));
}

/* False if the ring has nothing more for this pass. */
static bool look_at_tail(const struct hfk_ring_reader *reader, struct cursor *cursor)
{
	if (cursor->tail == cursor->head)
		return false;
	cursor->time = record_at(cursor)->time;
	return cursor->time < reader->limit;
}

static bool is_earlier(const void *a, const void *b)
{
	return ((const struct cursor *)a)->time < ((const struct cursor *)b)->time;
}

_Static_assert(sizeof(struct cursor) <= HFK_HEAP_MAX_ITEM, "the heap cannot move a cursor");

static void sift_down(struct hfk_ring_reader *reader, size_t parent)
{
	hfk_heap_sift_down(reader->heap, reader->heap_size, sizeof(struct cursor), parent,
			   is_earlier);
}

void hfk_ring_reader_begin_pass(struct hfk_ring_reader *reader, u64 time)
{
	size_t i;

	hfk_records_forget_old_names(reader->records);
	reader->limit = time;
	reader->heap_size = 0;
	for (i = 0; i < reader->ring_count; i++) {
		struct cursor *cursor = &reader->heap[reader->heap_size];

		cursor->ring = &reader->rings[i];
		cursor->tail = *cursor->ring->tail;
		cursor->head = __atomic_load_n(cursor->ring->head, __ATOMIC_ACQUIRE);
		reader->heap_size += look_at_tail(reader, cursor);
	}
	for (i = reader->heap_size / 2; i > 0; i--)
		sift_down(reader, i - 1);
}

static void step_over(struct hfk_ring_reader *reader, size_t size)
{
	struct cursor *cursor = &reader->heap[0];
	u64 before = cursor->tail;
	bool more;

	cursor->tail += size;
	more = look_at_tail(reader, cursor);
	/* hfkmod reads the tail's cache line for every record, so give room back by sixteenths. */
	if (!more || (before ^ cursor->tail) >= cursor->ring->size / 16)
		__atomic_store_n(cursor->ring->tail, cursor->tail, __ATOMIC_RELEASE);
	if (!more)
		*cursor = reader->heap[--reader->heap_size];
	if (reader->heap_size > 1)
		sift_down(reader, 0);
}

static int refuse_record(const struct cursor *cursor)
{
	return hfk_fail(
		"the ring of CPU %u holds a malformed record; install hfkmod and hfk from one release",
		cursor->ring->cpu);
}

bool hfk_ring_reader_begin_batch(const struct hfk_ring_reader *reader, struct hfk_batch *batch)
{
	const struct cursor *heap = reader->heap;
	size_t child;

	if (!reader->heap_size)
		return false;
	batch->at = (const u8 *)record_at(heap);
	/* A batch's last record must end within the ring's second mapping. */
	batch->end = batch->at + min_u64(heap->head - heap->tail,
					 min_u64(HFK_BATCH_SIZE, heap->ring->size / 2));
	batch->until = reader->limit;
	for (child = 1; child <= 2 && child < reader->heap_size; child++)
		batch->until = min_u64(batch->until, heap[child].time + 1);
	batch->cpu = heap->ring->cpu;
	batch->names = reader->names;
	return true;
}

int hfk_ring_reader_end_batch(struct hfk_ring_reader *reader, const struct hfk_batch *batch)
{
	size_t size = batch->at - (const u8 *)record_at(reader->heap);

	if (size > reader->heap->head - reader->heap->tail)
		return refuse_record(reader->heap);
	step_over(reader, size);
	return 0;
}

int hfk_ring_reader_next(struct hfk_ring_reader *reader, struct hfk_event *event)
{
	int result = 0;

	while (!result && reader->heap_size) {
		const struct cursor *cursor = &reader->heap[0];
		const struct hfk_record *record = record_at(cursor);
		size_t size = record->size;

		if (size < hfk_least_record_size(record->type) || size % HFK_RECORD_ALIGN ||
		    size > cursor->head - cursor->tail)
			return refuse_record(cursor);
		event->cpu = cursor->ring->cpu;
		result = hfk_records_read(reader->records, record, event);
		step_over(reader, size);
	}
	return result;
}

struct hfk_ring_reader *hfk_ring_reader_new(const struct hfk_mapped_ring *rings, size_t count)
{
	struct hfk_ring_reader *reader =
		hfk_zalloc(sizeof(*reader) + count * sizeof(reader->heap[0]));

	if (reader)
		reader->records = hfk_records_new();
	if (!reader || !reader->records) {
		free(reader);
		return NULL;
	}
	reader->rings = rings;
	reader->ring_count = count;
	reader->names = hfk_records_name_cache(reader->records);
	return reader;
}

void hfk_ring_reader_use_unwinder(struct hfk_ring_reader *reader, struct hfk_unwinder *unwinder)
{
	hfk_records_use_unwinder(reader->records, unwinder);
}

void hfk_ring_reader_take_messages(struct hfk_ring_reader *reader)
{
	hfk_records_take_messages(reader->records);
}

void hfk_ring_reader_use_call_probes(struct hfk_ring_reader *reader,
				     struct hfk_call_probes *call_probes)
{
	hfk_records_use_call_probes(reader->records, call_probes);
}

bool hfk_ring_reader_met_unknown_python(const struct hfk_ring_reader *reader)
{
	return hfk_records_met_unknown_python(reader->records);
}

void hfk_ring_reader_free(struct hfk_ring_reader *reader)
{
	if (reader)
		hfk_records_free(reader->records);
	free(reader);
}
