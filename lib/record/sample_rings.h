/* SPDX-License-Identifier: LGPL-2.1 */
/* A perf event on each CPU's clock, whose samples come out in time order. */
#ifndef HFK_RECORD_SAMPLE_RINGS_H
#define HFK_RECORD_SAMPLE_RINGS_H

#include "base/base.h"

struct hfk_sample_rings;

/* A sample of any thread that is not idle, watched or not. */
struct hfk_raw_sample {
	u64 time;
	u64 kernel_address; /* each of these two may be 0 */
	u64 user_address;
	u64 lost; /* if not 0, this is no sample but a gap, from @time to @until */
	u64 until;
	u32 tid; /* the recorder's */
	u32 cpu;
};

/* @ring_size is a limit in bytes for each CPU, or 0. */
struct hfk_sample_rings *hfk_sample_rings_new(u64 period_ns, u64 ring_size);
/* Empties the kernel's rings into a queue. With @stop, no more samples are taken. */
int hfk_sample_rings_collect(struct hfk_sample_rings *rings, bool stop);
/* Takes the earliest sample, if it lies before @time. It lasts until the next collection. */
const struct hfk_raw_sample *hfk_sample_rings_next(struct hfk_sample_rings *rings, u64 time);
void hfk_sample_rings_free(struct hfk_sample_rings *rings);

#endif
