/* SPDX-License-Identifier: LGPL-2.1 */
/* Turns the module's records into events, and keeps the names that they refer to. */
#ifndef HFK_RECORD_MODULE_RECORDS_H
#define HFK_RECORD_MODULE_RECORDS_H

#include "event/event.h"
#include "record/module/call_probes.h"
#include "elf/unwind.h"

struct hfk_records;

/* A direct-mapped cache of tasks and timelines. It holds no references of its own. */
struct hfk_name_cache {
	struct hfk_task *tasks[1024];
	struct {
		u64 id;
		struct hfk_timeline *timeline;
	} timelines[64];
};

/* These two return NULL if the name is not in the cache. */
static inline struct hfk_task *hfk_name_cache_task(const struct hfk_name_cache *names, u32 tid)
{
	struct hfk_task *task = names->tasks[tid % ARRAY_SIZE(names->tasks)];

	return task && task->host_tid == tid ? task : NULL;
}

static inline struct hfk_timeline *hfk_name_cache_timeline(const struct hfk_name_cache *names,
							   u64 id)
{
	size_t i = id % ARRAY_SIZE(names->timelines);

	return names->timelines[i].id == id ? names->timelines[i].timeline : NULL;
}

struct hfk_records *hfk_records_new(void);
void hfk_records_use_unwinder(struct hfk_records *records, struct hfk_unwinder *unwinder);
/* Those of libhfk-preload.so, which are otherwise left out. */
void hfk_records_take_messages(struct hfk_records *records);
void hfk_records_use_call_probes(struct hfk_records *records, struct hfk_call_probes *call_probes);
const struct hfk_name_cache *hfk_records_name_cache(const struct hfk_records *records);
bool hfk_records_met_unknown_python(const struct hfk_records *records);
void hfk_records_free(struct hfk_records *records);

static inline size_t hfk_least_record_size(u8 type)
{
	return sizeof(struct hfk_record) + hfk_event_types[type].least_payload;
}

/* 1 if the record is an event. Give it all records, in time order. */
int hfk_records_read(struct hfk_records *records, const struct hfk_record *record,
		     struct hfk_event *event);
/* Call after a flush, and not while an event is in use. */
void hfk_records_forget_old_names(struct hfk_records *records);

#endif
