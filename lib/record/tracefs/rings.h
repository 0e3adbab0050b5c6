/* SPDX-License-Identifier: LGPL-2.1 */
/* Reads the rings of tracefs's instances as one stream of records in time order. */
#ifndef HFK_RECORD_TRACEFS_RINGS_H
#define HFK_RECORD_TRACEFS_RINGS_H

#include "base/base.h"

struct hfk_trace_rings;
struct tracefs_instance;

/* A record's data lasts until the next record is taken. */
struct hfk_raw_record {
	const void *data; /* NULL for a loss, which comes before its gap */
	size_t size;
	u64 time; /* of a loss, the end of the gap */
	u64 lost;
	u32 cpu;
};

struct hfk_trace_rings *hfk_trace_rings_new(void);
int hfk_trace_rings_add(struct hfk_trace_rings *rings, struct tracefs_instance *instance);
/* The descriptor polls as readable when a ring fills. */
int hfk_trace_rings_fd(const struct hfk_trace_rings *rings);
/* Starts a pass over the records that are stamped before @time. */
int hfk_trace_rings_begin(struct hfk_trace_rings *rings, u64 time);
/* 1 for a record, 0 at the end of the pass, -1 on failure. */
int hfk_trace_rings_next(struct hfk_trace_rings *rings, struct hfk_raw_record *record);
void hfk_trace_rings_free(struct hfk_trace_rings *rings);

#endif
