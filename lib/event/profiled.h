/* SPDX-License-Identifier: LGPL-2.1 */
/* What profilers' files add to a capture: the device's own work, and the program's operators. */
#ifndef HFK_EVENT_PROFILED_H
#define HFK_EVENT_PROFILED_H

#include "hfk/hfk.h"

#include "event/operators.h"

#define HFK_MAX_PROFILED_DEVICES 256
#define HFK_MAX_PROFILED_FUNCTIONS 512
#define HFK_SHORTEST_IDLE_GAP_NS NS_PER_MS
/* How far a profiler's times of the device may be from its times of the host. */
#define HFK_DEVICE_CLOCK_NS (200 * NS_PER_US)

enum hfk_profiler {
	HFK_PROFILER_KINETO,
	HFK_PROFILER_NSIGHT,
	HFK_PROFILER_ROCPROF,
};

enum hfk_copy_direction {
	HFK_COPY_UNKNOWN,
	HFK_COPY_TO_DEVICE,
	HFK_COPY_TO_HOST,
	HFK_COPY_WITHIN_DEVICE, /* or between two devices */
	HFK_COPY_DIRECTIONS,
};

/* One run of a profiler: a file, or rocprofv3's several files of one process. */
struct hfk_profiler_run {
	char name[256];
	enum hfk_profiler profiler;
	u64 rank; /* may be HFK_UNKNOWN */
	u64 begin; /* this and the next are on the capture's clock, once it is placed */
	u64 end;
	bool is_joined; /* with a capture; the rest is set only then */
	s64 offset; /* to add to the file's times, at its beginning */
	u64 uncertainty_ns;
	u64 matched_calls; /* that refined the offset */
};

struct hfk_device_totals {
	u64 number; /* may be HFK_UNKNOWN */
	size_t run;
	u64 busy_ns;
	u64 idle_gaps;
	u64 idle_gaps_ns;
};

struct hfk_copy_totals {
	u64 count;
	u64 bytes; /* HFK_UNKNOWN unless each has its size */
	u64 ns;
};

struct hfk_function_totals {
	char name[64];
	u64 count;
	u64 ns;
};

/* Of the whole files, whatever part of them the capture covers. */
struct hfk_profiler_totals {
	struct hfk_profiler_run runs[HFK_MAX_PROFILER_FILES];
	size_t run_count;
	struct hfk_device_totals devices[HFK_MAX_PROFILED_DEVICES];
	size_t device_count;
	struct hfk_copy_totals copies[HFK_COPY_DIRECTIONS][HFK_MEMORY_PINNED + 1];
	struct hfk_function_totals functions[HFK_MAX_PROFILED_FUNCTIONS];
	size_t function_count;
};

struct hfk_profiled {
	struct hfk_profiler_totals totals;
	struct hfk_operators operators; /* only while the capture is read */
	bool is_alone; /* there is no capture but the files */
	/*
	 * The files' calls are made this much late. An early one would cut off the paging that ends
	 * just before it, whole, whereas a late one cuts off only this much.
	 */
	u64 lateness_ns;
};

/* A kernel, a copy or a memset. It is told as the call that gave it to the device returns. */
struct hfk_device_work {
	const struct hfk_task *task;
	u64 call_begin;
	u64 call_end;
	u64 begin;
	u64 end;
	u64 stream;
	u64 known_until; /* the file has all of the process's work until then */
	bool is_copy;
};

/* An idle gap of a device, or a slow copy. It is told soon after it has ended. */
struct hfk_device_delay {
	struct hfk_task *task; /* whose call ended the gap, or made the copy; may be NULL */
	struct hfk_note *range; /* in which that thread spent most of it; may be NULL */
	struct hfk_note *next_range; /* of a gap: the range of that call; may be NULL */
	struct hfk_note *call; /* may be NULL */
	size_t device; /* its place in the totals */
	u64 begin;
	u64 end;
	u64 host_end; /* from then on, the thread had done its part */
	bool is_copy; /* the rest is of a copy */
	u8 direction;
	u8 memory;
	u64 bytes;
	u64 expected_ns;
};

struct hfk_device_listener {
	int (*on_work)(void *owner, const struct hfk_device_work *work);
	int (*on_delay)(void *owner, const struct hfk_device_delay *delay);
	void *owner;
};

static inline const char *hfk_profiler_name(enum hfk_profiler profiler)
{
	static const char *const names[] = {
		[HFK_PROFILER_KINETO] = "kineto",
		[HFK_PROFILER_NSIGHT] = "nsight-systems",
		[HFK_PROFILER_ROCPROF] = "rocprofv3",
	};

	return names[profiler];
}

#endif
