/* SPDX-License-Identifier: GPL-2.0 */
/* What the probes of each trace event gather, for its tracepoint to copy. */
#ifndef HFK_TRACEPOINTS_TRACED_H
#define HFK_TRACEPOINTS_TRACED_H

#include "mm/fault.h"
#include "mm/faultless.h"
#include "tracepoints/timing.h"

struct hfk_traced_fault {
	struct hfk_traced_timing timing;
	struct hfk_fault fault;
	bool again;
	union hfk_named_mapping mapping;
};

struct hfk_traced_pin {
	struct hfk_traced_timing timing;
	unsigned long address;
	unsigned long length;
	u8 via;
	union hfk_named_mapping mapping;
};

struct hfk_traced_faultless {
	struct hfk_traced_timing timing;
	struct hfk_faultless call; /* whose file and mapping may be gone by the return */
	union hfk_named_mapping mapping;
};

struct hfk_traced_invalidation {
	struct hfk_traced_timing timing;
	unsigned long address;
	unsigned long length;
	u8 reason;
};

struct hfk_traced_pressure {
	struct hfk_traced_timing timing;
	u64 max;
	u64 high;
	u8 cause;
	u8 order;
	bool failed;
	char cgroup[HFK_CGROUP_SIZE];
};

/* What is kept of a job while its fence is pending. */
struct hfk_traced_job {
	u64 submit;
	pid_t tgid;
	pid_t tid;
	u32 ioctl;
	pid_t enabler; /* the thread that asked for an interrupt, or 0 */
	bool lazy;
	bool enabled;
	char comm[HFK_COMM_SIZE];
	char driver[HFK_FENCE_NAME_SIZE];
	char timeline[HFK_FENCE_NAME_SIZE];
};

#endif
