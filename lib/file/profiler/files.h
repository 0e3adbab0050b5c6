/* SPDX-License-Identifier: LGPL-2.1 */
/*
 * The contents of profilers' files, which are in no order and may be larger than memory. A parser
 * adds each file's calls, device work and ranges. Placing them on a capture's clock then makes one
 * list of marks and one of ranges, both in time order, which join.c merges with the capture.
 */
#ifndef HFK_FILE_PROFILER_FILES_H
#define HFK_FILE_PROFILER_FILES_H

#include "base/sorter.h"
#include "base/text.h"
#include "event/capture.h"
#include "event/profiled.h"
#include "file/stream.h"

#define HFK_MAX_PROFILED_TIME (UINT64_C(1) << 61)
#define HFK_MAX_PROFILER_NOTICES 16
#define HFK_MAX_KNOTS 64
#define HFK_NO_NAME 0

/* At that time of a file, its clock was so far from the capture's. */
struct hfk_knot {
	u64 time;
	s64 offset;
};

/* What struct hfk_profiler_run does not show. */
struct hfk_profiled_run {
	struct hfk_profiler_run *shown;
	u64 begin; /* this and the next are on the file's clock */
	u64 end;
	u64 base; /* the wall time at which that clock is 0, or HFK_UNKNOWN */
	u32 pid; /* of the first process that it names, or 0 */
	u32 pid_in_name;
	u64 group; /* the same for rocprofv3's files of one process */
	struct hfk_knot knots[HFK_MAX_KNOTS];
	size_t knot_count;
	bool has_match; /* the capture has one of its processes */

	/* For writing a Kineto trace back. The offsets are in the unpacked text. */
	int fd;
	off_t start;
	u64 events_end; /* of the last whole event */
	const char *missing_end; /* what closes the text after that, if it is cut off; or NULL */
};

struct hfk_profiled_process {
	struct hfk_profiled_run *run;
	u32 pid; /* may be 0 */
	u32 name;
	u64 work_end; /* of its last work on a device, or 0 */
	bool has_own_calls; /* in the capture */
	struct hfk_profiled_thread *threads; /* the first of a list */
};

struct hfk_profiled_thread {
	struct hfk_profiled_run *run;
	u32 pid; /* this and the next are 0 if the file does not tell */
	u32 tid;
	u64 first_call; /* its beginning, or 0 */
	u64 last_call; /* its end */
	struct hfk_profiled_process *process; /* the rest is set by the placing */
	struct hfk_profiled_thread *sibling;
	struct hfk_task *task; /* held; NULL if the capture lacks the thread */
};

/* In the order in which the marks of one call come. */
enum hfk_mark {
	HFK_MARK_CALL,
	HFK_MARK_WORK,
	HFK_MARK_RETURN,
	HFK_MARK_IDLE_GAP,
	HFK_MARK_SLOW_COPY,
};

/* A call, a piece of the device's work, or both. Times are 0 for the part that it lacks. */
struct hfk_span {
	u64 order; /* what it is sorted by first: a process, or the time of its mark */
	u64 correlation; /* the same for a call and its work, or 0 */
	u64 call_begin;
	u64 call_end;
	u64 begin;
	u64 end;
	u64 bytes; /* may be HFK_UNKNOWN */
	u64 since; /* the beginning of an idle gap or a slow copy */
	u32 thread;
	u32 name; /* of the call */
	u32 stream;
	u8 device;
	u8 mark;
	u8 call_kind;
	u8 is_copy : 1;
	u8 direction : 2;
	u8 memory : 2;
};

struct hfk_profiled_range {
	u64 begin;
	u64 end;
	u32 thread;
	u32 name;
};

struct hfk_profiled_name {
	struct hfk_note *call; /* with its runtime, once it is known to name a call */
	struct hfk_function_totals *totals; /* may be NULL */
	u32 number;
	u8 call_kind;
	char text[];
};

struct hfk_profiler_files {
	struct hfk_profiler_totals totals;
	struct hfk_profiled_run runs[HFK_MAX_PROFILER_FILES];
	struct hfk_map devices; /* their totals */
	struct hfk_map processes;
	struct hfk_profiled_thread *threads;
	size_t thread_count;
	size_t thread_capacity;
	struct hfk_map thread_numbers; /* each plus 1 */
	struct hfk_profiled_name **names;
	size_t name_count;
	size_t name_capacity;
	size_t name_bytes;
	struct hfk_map names_by_text;
	/* The bytes a second of the fastest large copy, by direction. */
	u64 fastest[HFK_COPY_DIRECTIONS][HFK_MEMORY_PINNED + 1];

	char notices[HFK_MAX_PROFILER_NOTICES][320];
	size_t notice_count;
	u64 entries;
	u64 unreadable;
	bool is_cut;

	struct hfk_sorter spans; /* by their correlation */
	struct hfk_sorter unplaced_ranges;

	bool is_spent; /* the placing has begun */
	bool is_placed;
	bool is_alone;
	u64 lateness_ns;
	struct hfk_sorter marks;
	struct hfk_sorter ranges;
};

/* NULL past the limit. */
struct hfk_profiled_run *hfk_run_new(struct hfk_profiler_files *files, enum hfk_profiler profiler,
				     const char *name);
int hfk_profiled_thread(struct hfk_profiler_files *files, struct hfk_profiled_run *run, u32 pid,
			u32 tid, u32 *number);
/* NULL on failure. */
struct hfk_profiled_process *hfk_profiled_process(struct hfk_profiler_files *files,
						  struct hfk_profiled_run *run, u32 pid);
int hfk_profiled_name(struct hfk_profiler_files *files, const char *text, size_t length,
		      u32 *number);
/* Takes the correlation, the times of the call, the bytes, the thread and the name. */
int hfk_add_call(struct hfk_profiler_files *files, struct hfk_span span);
/* Takes the correlation, the times on the device, the thread, the stream and the rest of a copy. */
int hfk_add_work(struct hfk_profiler_files *files, struct hfk_span span, u64 device);
int hfk_add_range(struct hfk_profiler_files *files, struct hfk_profiled_range range);
void hfk_add_notice(struct hfk_profiler_files *files, const char *format, ...) __printf(2, 3);

/* As a span has it: above 0, and low enough to be shifted. */
static inline u64 hfk_span_time(s64 ns)
{
	return ns < 1 ? 1 : min_u64(ns, HFK_MAX_PROFILED_TIME);
}

static inline bool hfk_is_copy_call(u8 kind)
{
	return kind == HFK_CALL_COPY || kind == HFK_CALL_ASYNC_COPY;
}

static inline bool hfk_is_wait_call(u8 kind)
{
	return kind == HFK_CALL_SYNCHRONISE || kind == HFK_CALL_SYNCHRONISE_ALL;
}

static inline bool hfk_is_job_call(u8 kind)
{
	return kind != HFK_CALL_OTHER && kind != HFK_CALL_LAUNCH;
}

#endif
