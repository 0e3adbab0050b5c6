/* SPDX-License-Identifier: LGPL-2.1 */
/* Reads the mapped rings of all CPUs as one stream of events in time order. */
#ifndef HFK_RECORD_MODULE_RING_READER_H
#define HFK_RECORD_MODULE_RING_READER_H

#include "event/event.h"
#include "record/module/records.h"
#include "record/module/session.h"
#include "record/module/call_probes.h"
#include "elf/unwind.h"

#define HFK_BATCH_SIZE 8192

struct hfk_ring_reader;

/*
 * A batch is the next records of one ring: those that begin before @end, and are older than @until.
 */
struct hfk_batch {
	const u8 *at;
	const u8 *end; /* at most HFK_RUN_SIZE bytes on */
	u64 until;
	u32 cpu;
	const struct hfk_name_cache *names;
};

/* The rings must outlive the reader. */
struct hfk_ring_reader *hfk_ring_reader_new(const struct hfk_mapped_ring *rings, size_t count);
/* Without an unwinder, stacks are dropped. The unwinder must outlive @reader. */
void hfk_ring_reader_use_unwinder(struct hfk_ring_reader *reader, struct hfk_unwinder *unwinder);
void hfk_ring_reader_take_messages(struct hfk_ring_reader *reader);
void hfk_ring_reader_use_call_probes(struct hfk_ring_reader *reader,
				     struct hfk_call_probes *call_probes);
bool hfk_ring_reader_met_unknown_python(const struct hfk_ring_reader *reader);
/* Starts a pass over the records that are stamped before @time, which a flush returned. */
void hfk_ring_reader_begin_pass(struct hfk_ring_reader *reader, u64 time);
/* 1 for an event, 0 at the end of the pass, -1 on failure. */
int hfk_ring_reader_next(struct hfk_ring_reader *reader, struct hfk_event *event);
/*
 * For a consumer that reads a batch of records itself. It must stop at a record that defines a
 * name, or that the unwinder or the call probes must see. Returns false at the end of the pass.
 */
bool hfk_ring_reader_begin_batch(const struct hfk_ring_reader *reader, struct hfk_batch *batch);
/* Steps over the records before batch->at. */
int hfk_ring_reader_end_batch(struct hfk_ring_reader *reader, const struct hfk_batch *batch);
void hfk_ring_reader_free(struct hfk_ring_reader *reader);

#endif
