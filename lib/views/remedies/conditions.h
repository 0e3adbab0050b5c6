/* SPDX-License-Identifier: LGPL-2.1 */
/* What is known around a finding's paging. Remedies are chosen by it. */
#ifndef HFK_VIEWS_REMEDIES_CONDITIONS_H
#define HFK_VIEWS_REMEDIES_CONDITIONS_H

#include "event/event.h"

/* Each holds only where the capture shows it. */
enum hfk_condition {
	/* Of the memory. */
	HFK_IF_DATA_FILE,
	HFK_IF_CODE,
	HFK_IF_PRIVATE, /* anonymous, and not shared */
	HFK_IF_OWN_MAPPING, /* private, and neither the heap nor a stack */
	HFK_IF_LARGE, /* it can hold huge pages */
	HFK_IF_BATCH, /* a tensor that PyTorch passes between processes */
	HFK_IF_RUNTIME_OWNS, /* a runtime's allocator paged */
	HFK_IF_REPEATED, /* the process frees such memory, and takes it again */
	HFK_IF_REMOTE, /* the file is behind a network or FUSE */
	HFK_IF_SHORT_READ_AHEAD,
	/* Of the paging. */
	HFK_IF_REFAULT,
	HFK_IF_READ,
	HFK_IF_DRIVER,
	HFK_IF_TTM, /* TTM had pushed the buffer out, or does so */
	HFK_IF_DEVICE_FAULT,
	HFK_IF_RETRIED,
	HFK_IF_UNMAPPED, /* that is what invalidated the device's view */
	HFK_IF_BEHIND_NOTIFIER,
	HFK_IF_QUEUES_STOP,
	/* Of the holder of the mmap lock, if it is no thread of the process. */
	HFK_IF_OTHER_PROCESS,
	HFK_IF_KHUGEPAGED,
	HFK_IF_KERNEL_WORKER,
	/* Of the process. */
	HFK_IF_CUDA,
	HFK_IF_ROCM,
	HFK_IF_TORCH,
	HFK_IF_LOADER, /* a worker of PyTorch's DataLoader */
	HFK_IF_CHECKPOINT,
	HFK_IF_CHILD,
	HFK_IF_PARENT,
	HFK_IF_CHILDREN_WROTE, /* to this mapping */
	HFK_IF_OVERSUBSCRIBED, /* its GPU's faults have had to evict memory */
	HFK_IF_FRAGMENTED, /* it has had to compact memory */
	/* Of its cgroup and its host. */
	HFK_IF_AT_LIMIT,
	HFK_IF_NO_LIMIT,
	HFK_IF_EVICTED, /* the paging comes of a lack of memory */
	HFK_IF_NEIGHBOUR, /* another program took much of that memory */
	HFK_IF_THP_NEVER,
	HFK_IF_THP_RESTRICTED,
	HFK_IF_DEFRAG_WAITS,
	HFK_CONDITIONS
};

#define HFK_IF(condition) (UINT64_C(1) << HFK_IF_##condition)

/* Holds references to its names. */
struct hfk_circumstances {
	u64 conditions;
	u8 cause; /* the one to remedy. For an invalidation, that is what was behind it */
	struct hfk_limit *limit; /* that was reached; NULL if none was, or if it has no name */
	u64 needed_bytes; /* an estimate of the memory with which nothing would be evicted, or 0 */
	struct hfk_task *neighbour;
	u64 neighbour_bytes;
};

static inline void hfk_circumstances_drop(const struct hfk_circumstances *circumstances)
{
	hfk_put(circumstances->limit);
	hfk_put(circumstances->neighbour);
}

#endif
