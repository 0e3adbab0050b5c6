/* SPDX-License-Identifier: LGPL-2.1 */
/* A capture's metadata and totals. They are complete once its last event has been read. */
#ifndef HFK_EVENT_CAPTURE_H
#define HFK_EVENT_CAPTURE_H

#include "event/clock_pairs.h"
#include "event/profiled.h"

#define HFK_MAX_FACTS 256

/* Keys of facts. */
#define HFK_FACT_SOURCE "source"
#define HFK_SOURCE_IS_USER "user"
#define HFK_FACT_CALLS "calls" /* if set, only this way gave the runtimes' calls */
#define HFK_CALLS_PRELOADED "preload"
#define HFK_FACT_COMMUNICATORS "communicators" /* if set, their making was traced */
#define HFK_FACT_COMMAND "command"
#define HFK_FACT_REDACTED "redacted" /* if set, folders and cgroups have numbers for names */
#define HFK_FACT_CGROUP "cgroup." /* and a path */
#define HFK_FACT_LABELS "labels." /* and a pid */
#define HFK_FACT_HOST "host"
#define HFK_FACT_BOOT "boot_id"
#define HFK_FACT_SUSPENDED "suspended_ns" /* CLOCK_BOOTTIME less CLOCK_MONOTONIC, unless 0 */
#define HFK_FACT_REPLAYED "replayed" /* if set, the clock pairs are not the events' own */
#define HFK_FACT_WATCH "watch" /* gpu-users, chosen or all */
#define HFK_FACT_SOURCES "sources" /* the names of the attached sources */
#define HFK_FACT_DRIVER "driver." /* and the name of a module that was hooked */
#define HFK_FACT_UNSEEN "unseen." /* and a number; the value says which hook was absent */
#define HFK_FACT_PAGE_SIZE "page_size"
#define HFK_FACT_CALL "call." /* and a number; the value is a chosen LIBRARY:SYMBOL */
#define HFK_FACT_ABSENT "absent." /* and a source's name; the value says why */
#define HFK_FACT_COUNTERS "counters" /* the sampled counters' names, or their prefixes */
#define HFK_FACT_COUNTER_INTERVAL "counter_interval_ns"
#define HFK_FACT_UNCOUNTED "uncounted." /* and a counter or its source; the value says why */

/* The host's settings go under their own names. */
#define HFK_FACT_KERNEL "kernel"
#define HFK_FACT_SWAPPINESS "vm.swappiness"
#define HFK_FACT_DIRTY_RATIO "vm.dirty_ratio"
#define HFK_FACT_NUMA_BALANCING "kernel.numa_balancing"
#define HFK_FACT_COMPACTION "vm.compaction_proactiveness"
#define HFK_FACT_COMPACT_LOCKED "vm.compact_unevictable_allowed"
#define HFK_FACT_ZONE_RECLAIM "vm.zone_reclaim_mode"
#define HFK_FACT_TTM_LIMIT "ttm.pages_limit"
#define HFK_FACT_GPU_NODES "gpu_numa_nodes" /* their numbers, if that of every GPU is known */
#define HFK_FACT_WATERMARK_SCALE "vm.watermark_scale_factor"
#define HFK_FACT_THP "transparent_hugepage/enabled"
#define HFK_FACT_THP_DEFRAG "transparent_hugepage/defrag"

struct hfk_fact {
	char *key;
	char *value;
};

struct hfk_capture {
	struct hfk_fact facts[HFK_MAX_FACTS];
	size_t fact_count;
	u64 begin;
	u64 end;
	u64 lead; /* for one host of a merged capture, how much earlier the whole began */
	u64 read_from; /* where reading began, if it skipped ahead; or 0 */
	bool was_left_early; /* @end is only where reading stopped */
	struct hfk_clock_pairs clock;
	struct hfk_profiled *profiled; /* NULL without profilers' files */
	u64 events;
	u64 lost; /* missed calls included */
	u64 missed;
	u64 damaged_chunks;
	u64 repeated_chunks;
	u64 unreadable; /* lines or records of an imported file */
	u64 covered_since; /* since when every CPU's buffer has events; may rise during reading */
	bool truncated;
	/* Stock trace events stood in for hfkmod's records, and tell less about each fence. */
	bool is_from_ftrace;
	bool is_sampled; /* its paging is estimated, and it does not show who woke a thread */
};

int hfk_capture_note(struct hfk_capture *capture, const char *key, const char *value);
const char *hfk_capture_fact(const struct hfk_capture *capture, const char *key);
bool hfk_capture_has_source(const struct hfk_capture *capture, const char *name);
void hfk_capture_release(struct hfk_capture *capture);

/* The time since the capture began, as in the report's AT column. */
static inline u64 hfk_capture_at(const struct hfk_capture *capture, u64 time)
{
	u64 later;

	return sub_sat(__builtin_add_overflow(time, capture->lead, &later) ? UINT64_MAX : later,
		       capture->begin);
}

/* The reverse. */
static inline u64 hfk_capture_time(const struct hfk_capture *capture, u64 at)
{
	return sub_sat(capture->begin + min_u64(at, INT64_MAX), capture->lead);
}

static inline void hfk_capture_count(struct hfk_capture *capture, const struct hfk_event *event)
{
	if (hfk_event_types[event->type].shape != HFK_SHAPE_LOSS) {
		capture->events++;
		return;
	}
	capture->lost += event->lost.count;
	if (event->type == HFK_RECORD_MISSED)
		capture->missed += event->lost.count;
}

#endif
