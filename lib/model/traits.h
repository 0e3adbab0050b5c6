/* SPDX-License-Identifier: LGPL-2.1 */
/* What each process shows of itself over a whole capture. The choice of remedies depends on it. */
#ifndef HFK_MODEL_TRAITS_H
#define HFK_MODEL_TRAITS_H

#include "base/map.h"
#include "event/capture.h"

#define HFK_MAX_TRAITS 4096

/* A child inherits these three. */
#define HFK_USES_CUDA 0x1
#define HFK_USES_ROCM 0x2
#define HFK_USES_TORCH 0x4
#define HFK_IS_FORKED 0x8 /* and has not run another program since */
#define HFK_HAS_FORKED 0x10
#define HFK_HAS_COMPACTED 0x20
#define HFK_MAKES_BATCHES 0x40 /* as a worker of PyTorch's DataLoader */
#define HFK_READ_CHECKPOINT 0x80

#define HFK_WRITTEN_RANGES 8

struct hfk_address_range {
	u64 start;
	u64 end;
};

/* Holds references to its names. */
struct hfk_traits {
	struct hfk_task *task;
	struct hfk_limit *limit; /* the latest that held it up, or NULL */
	u32 flags;
	u32 parent; /* the host's pid, if it is forked */
	u64 taken_bytes; /* of new memory, and of files that it had read from storage */
	u64 freed_bytes; /* that it has not taken again */
	u64 retaken_bytes;
	u64 file_unmaps;
	/* The mappings that its forked children have written to. The last grows to hold any more. */
	struct hfk_address_range written[HFK_WRITTEN_RANGES];
};

/* Ready for use when zeroed. */
struct hfk_traits_table {
	struct hfk_map by_pid;
	u64 page_size;
};

static inline bool hfk_shows_traits(const struct hfk_event *event)
{
	return event->type == HFK_RECORD_PAGING || event->type == HFK_RECORD_FORK ||
	       event->type == HFK_RECORD_EXEC || event->type == HFK_RECORD_LIBRARY;
}

/* Takes the events that show traits. Processes past HFK_MAX_TRAITS have none. */
int hfk_traits_add(struct hfk_traits_table *table, const struct hfk_capture *capture,
		   const struct hfk_event *event);
void hfk_traits_release(struct hfk_traits_table *table);
bool hfk_children_wrote_to(const struct hfk_traits *traits, const struct hfk_mapping *mapping);
/* Whether PyTorch made the mapping, to pass a tensor between processes. */
bool hfk_is_torch_batch(const struct hfk_mapping *mapping);

#endif
