/* SPDX-License-Identifier: LGPL-2.1 */
/* Merges mapped rings into one stream of events in time order. */
#ifndef HFK_RECORD_MODULE_RING_READER_H
#define HFK_RECORD_MODULE_RING_READER_H

#include "event/event.h"
#include "record/module/records.h"
#include "record/module/session.h"
#include "record/module/call_probes.h"
#include "elf/unwind.h"

#define HFK_RUN_SIZE 8192

struct hfk_live;

/* The records of one ring that are next: those that begin before @end, and before @until. */
struct hfk_run {
	const u8 *at;
	const u8 *end; /* at most HFK_RUN_SIZE bytes on */
	u64 until;
	u32 cpu;
	const struct hfk_names_at_hand *names;
};

/* The rings must outlive it. */
struct hfk_live *hfk_live_new(const struct hfk_mapped_ring *rings, size_t count, u64 ring_size);
/* Without one, stacks are dropped. It must outlive @live. */
void hfk_live_use_unwinder(struct hfk_live *live, struct hfk_unwinder *unwinder);
void hfk_live_use_tracer(struct hfk_live *live, const struct hfk_tracer *tracer);
/* Starts a pass over the records that are stamped before @time, which a flush returned. */
void hfk_live_begin(struct hfk_live *live, u64 time);
/* 1 for an event, 0 at the end of the pass, -1 on failure. */
int hfk_live_next(struct hfk_live *live, struct hfk_event *event);
/*
 * For a consumer that reads some records itself. It may take none that defines a name, or that
 * an unwinder or a tracer must see. False at the end of the pass.
 */
bool hfk_live_run(const struct hfk_live *live, struct hfk_run *run);
/* Steps over the records before run->at. */
int hfk_live_end_run(struct hfk_live *live, const struct hfk_run *run);
void hfk_live_free(struct hfk_live *live);

#endif
