// SPDX-License-Identifier: LGPL-2.1
/* What to change, for each cause. */
#include <inttypes.h>
#include <string.h>

#include "views/report/advice.h"
#include "event/capture.h"

#define BUFFER "@"
#define NEED_NO_FAULT \
	"Or keep @ where the device needs no fault to reach it: in its own memory, or pinned."

struct remedy {
	u8 cause;
	bool (*applies)(const struct hfk_finding *finding); /* NULL for always */
	const char *text; /* in which BUFFER stands for the buffer's name */
	const char *setting;
};

static bool is_file(const struct hfk_finding *finding)
{
	return finding->worst.paging.mapping->mode & HFK_MAPPING_FILE;
}

static bool is_pinned(const struct hfk_finding *finding)
{
	return finding->worst.paging.via == HFK_VIA_PIN || finding->worst.paging.via == HFK_VIA_HMM;
}

static bool may_be_direct_io(const struct hfk_finding *finding)
{
	return finding->worst.paging.via == HFK_VIA_PIN && !finding->worst.paging.ioctl;
}

static bool was_retried(const struct hfk_finding *finding)
{
	return finding->failures;
}

static bool is_device_fault(const struct hfk_finding *finding)
{
	return finding->worst.paging.via == HFK_VIA_DEVICE && !finding->worst.restores;
}

static bool is_in_a_fault(const struct hfk_finding *finding)
{
	return !hfk_is_placeless(finding->worst.paging.mapping);
}

static bool is_managed(const struct hfk_finding *finding)
{
	return !strcmp(finding->worst.paging.mapping->name, "/dev/nvidia-uvm");
}

static bool is_behind_notifier(const struct hfk_finding *finding)
{
	return finding->worst.paging.trigger == HFK_TRIGGER_NOTIFIER_LOCK;
}

static bool stops_queues(const struct hfk_finding *finding)
{
	return finding->worst.paging.trigger == HFK_TRIGGER_TTM;
}

static bool by_unmap(const struct hfk_finding *finding)
{
	return finding->worst.paging.detail == HFK_REASON_UNMAP;
}

static bool by_migration(const struct hfk_finding *finding)
{
	return finding->worst.paging.detail == HFK_REASON_MIGRATION;
}

static bool by_reclaim(const struct hfk_finding *finding)
{
	return finding->worst.paging.detail == HFK_REASON_RECLAIM;
}

static bool by_numa(const struct hfk_finding *finding)
{
	return finding->worst.paging.detail == HFK_REASON_NUMA;
}

static bool by_protection(const struct hfk_finding *finding)
{
	return finding->worst.paging.detail == HFK_REASON_PROTECTION;
}

/* The first that applies is taken. */
static const struct remedy remedies[] = {
	{ HFK_CAUSE_SWAP_IN, is_pinned,
	  "Keep @ resident: mlock it, or allocate it as pinned memory. Failing that, call madvise(MADV_WILLNEED) on all of it well before it is pinned.",
	  HFK_FACT_SWAPPINESS },
	{ HFK_CAUSE_SWAP_IN, NULL, "Keep @ resident: mlock it, or allocate it as pinned memory.",
	  HFK_FACT_SWAPPINESS },
	{ HFK_CAUSE_FILE_READ, NULL,
	  "Read @ ahead of its use, with madvise(MADV_WILLNEED) or readahead(), or read() it into a pinned buffer and copy from there.",
	  NULL },
	{ HFK_CAUSE_FILE_MAP, NULL,
	  "Map @ once and keep it mapped, and fill the mapping ahead of its use with MAP_POPULATE or madvise(MADV_POPULATE_READ).",
	  NULL },
	{ HFK_CAUSE_FIRST_TOUCH, NULL,
	  "Allocate @ once and reuse it, or touch it ahead of its use with MAP_POPULATE or madvise(MADV_POPULATE_WRITE).",
	  HFK_FACT_THP },
	{ HFK_CAUSE_HUGE_PAGE, NULL,
	  "Allocate @ once and reuse it, or touch it ahead of its use. If little of it is used, madvise(MADV_NOHUGEPAGE) saves clearing the rest.",
	  HFK_FACT_THP_DEFRAG },
	{ HFK_CAUSE_COPY_ON_WRITE, is_file,
	  "@ is mapped private and writable (rw-p), so writing or pinning copies each page: map it read-only, or shared.",
	  NULL },
	{ HFK_CAUSE_COPY_ON_WRITE, NULL,
	  "A fork makes every page of @ fault again: mark it madvise(MADV_DONTFORK), or start children with posix_spawn or before it is filled.",
	  NULL },
	{ HFK_CAUSE_DEVICE_MAP, is_managed,
	  "The CPU touched managed memory that was not mapped for it. Bring it over beforehand, with cudaMemPrefetchAsync() to the CPU.",
	  NULL },
	{ HFK_CAUSE_DEVICE_MAP, NULL,
	  "Create and map that buffer of @ once, and reuse it: a persistent mapping faults only on its first use.",
	  NULL },
	{ HFK_CAUSE_USERFAULTFD, NULL,
	  "Have the handler fill @ ahead of its use, or many pages for each fault.", NULL },
	{ HFK_CAUSE_NUMA, NULL,
	  "Set kernel.numa_balancing=0, or bind the process's memory with numactl --membind.",
	  HFK_FACT_NUMA_BALANCING },
	{ HFK_CAUSE_MIGRATION, NULL,
	  "Allocate @ as pinned memory, which is never moved, or leave more memory free so that less is compacted.",
	  HFK_FACT_COMPACTION },
	{ HFK_CAUSE_FILE_WRITE, NULL,
	  "Write into memory, and let another thread save it; or put @ on tmpfs.",
	  HFK_FACT_DIRTY_RATIO },
	{ HFK_CAUSE_RECLAIM, NULL,
	  "Memory ran out. Allocate @ ahead of its use and reuse it, free some memory, or raise vm.watermark_scale_factor so that kswapd starts sooner.",
	  HFK_FACT_WATERMARK_SCALE },
	{ HFK_CAUSE_COMPACTION, is_in_a_fault,
	  "Memory is fragmented. Set transparent_hugepage/defrag to defer, so that faults in @ do not wait for huge pages, or leave out madvise(MADV_HUGEPAGE). A reboot undoes the fragmentation.",
	  HFK_FACT_THP_DEFRAG },
	{ HFK_CAUSE_COMPACTION, NULL,
	  "Memory is fragmented, and the kernel or a driver wanted a large block. Allocate once and reuse it, free some memory, or raise vm.compaction_proactiveness.",
	  HFK_FACT_COMPACTION },
	{ HFK_CAUSE_MEMORY_LIMIT, NULL,
	  "The working set does not fit the limit. Raise the limit, or stream through a bounded buffer and drop what has been used.",
	  NULL },
	{ HFK_CAUSE_MMAP_LOCK, NULL,
	  "Take mmap, munmap, mprotect and fork out of the other threads' loops. To keep malloc from making such calls, raise M_MMAP_THRESHOLD and M_TRIM_THRESHOLD with mallopt().",
	  NULL },
	{ HFK_CAUSE_PINNING, was_retried,
	  "The driver kept retrying hmm_range_fault on @. Copy the data to the heap or to pinned memory first, and look for a newer kernel or driver.",
	  NULL },
	{ HFK_CAUSE_PINNING, may_be_direct_io,
	  "Direct I/O, or a driver, pins @ anew each time. Back it with huge pages, which are pinned faster, or register it once.",
	  HFK_FACT_THP },
	{ HFK_CAUSE_PINNING, is_device_fault, NEED_NO_FAULT, NULL },
	{ HFK_CAUSE_PINNING, NULL,
	  "Register @ with the driver once and reuse it, or allocate it as pinned memory. Huge pages are pinned faster.",
	  HFK_FACT_THP },
	{ HFK_CAUSE_INVALIDATION, is_behind_notifier,
	  "That task touched userptr memory that the GPU was using, and no process can submit until the GPU is done with it. Keep such buffers mapped and mlocked while in use, or copy through the driver's own.",
	  NULL },
	{ HFK_CAUSE_INVALIDATION, by_unmap,
	  "Keep registered buffers mapped and reuse them, or use staged copies, which register nothing: on ROCm, raise GPU_PINNED_MIN_XFER_SIZE.",
	  NULL },
	{ HFK_CAUSE_INVALIDATION, by_migration,
	  "Allocate @ as pinned memory, which is never moved, or free some memory so that less is compacted.",
	  HFK_FACT_COMPACTION },
	{ HFK_CAUSE_INVALIDATION, by_reclaim,
	  "Keep @ resident: mlock it, or allocate it as pinned memory. Or free some memory.",
	  HFK_FACT_SWAPPINESS },
	{ HFK_CAUSE_INVALIDATION, by_numa,
	  "Set kernel.numa_balancing=0, or bind @ to a node with mbind().",
	  HFK_FACT_NUMA_BALANCING },
	{ HFK_CAUSE_INVALIDATION, by_protection,
	  "A fork or mprotect reached @. Mark it madvise(MADV_DONTFORK), or start children with posix_spawn.",
	  NULL },
	{ HFK_CAUSE_INVALIDATION, NULL,
	  "Leave @ alone while it is registered: no madvise(MADV_DONTNEED), free() or munmap. Or allocate it as pinned memory.",
	  NULL },
	{ HFK_CAUSE_BUFFER_MOVE, stops_queues,
	  "Memory for the GPU ran out, and evicting any buffer of a compute process stops all of its queues. Allocate less on the device, or give the process a GPU that no display or other program uses.",
	  NULL },
	{ HFK_CAUSE_BUFFER_MOVE, NULL,
	  "The buffers in use do not fit the device's memory, or the part that the CPU can map. Use less of it or close other GPU programs, keep what the CPU writes in system memory, and enable Resizable BAR.",
	  NULL },
	{ HFK_CAUSE_FAULT_SERVICE, NULL, NEED_NO_FAULT, NULL },
	{ HFK_CAUSE_UNKNOWN, NULL,
	  "The capture does not tell why @ faulted. Record with hfkmod, which reads the page tables.",
	  NULL },
};

static const struct remedy *remedy_for(const struct hfk_finding *finding)
{
	static const struct remedy unknown = {
		.text = "A later release of hfk knows this cause; read the capture with it."
	};
	const struct remedy *remedy;

	for (remedy = remedies; remedy < remedies + ARRAY_SIZE(remedies); remedy++)
		if (remedy->cause == finding->worst.paging.cause &&
		    (!remedy->applies || remedy->applies(finding)))
			return remedy;
	return &unknown;
}

static void name_buffer(struct hfk_long_text *text, const struct hfk_paging *paging)
{
	const struct hfk_mapping *mapping = paging->mapping;

	if (mapping->mode & HFK_MAPPING_FILE && !strstr(mapping->name, " (deleted)"))
		hfk_append(text, "%s", mapping->name);
	else if (paging->length)
		hfk_append(text, "the buffer at 0x%" PRIx64, paging->address);
	else
		hfk_append(text, "that memory");
}

static void quote_limit(struct hfk_long_text *text, const struct hfk_limit *limit)
{
	hfk_append(text, " In the cgroup %s,", limit->cgroup);
	hfk_append(text, " memory.max is %s",
		   limit->max == HFK_UNKNOWN ? "not set" : hfk_format_size(limit->max).s);
	hfk_append(text, " and memory.high is %s.",
		   limit->high == HFK_UNKNOWN ? "not set" : hfk_format_size(limit->high).s);
}

struct hfk_long_text hfk_finding_advice(const struct hfk_finding *finding,
					const struct hfk_capture *capture)
{
	const struct hfk_paging *paging = &finding->worst.paging;
	const struct remedy *remedy = remedy_for(finding);
	const char *value = remedy->setting ? hfk_capture_fact(capture, remedy->setting) : NULL;
	int before = (int)strcspn(remedy->text, BUFFER);
	struct hfk_long_text text = { "" };

	if (is_device_fault(finding) && paging->cause != HFK_CAUSE_BUFFER_MOVE)
		hfk_append(
			&text,
			"The device faulted, so prefetch to it: ibv_advise_mr() for RDMA, cudaMemPrefetchAsync() on CUDA, hipMemPrefetchAsync() on ROCm. ");
	hfk_append(&text, "%.*s", before, remedy->text);
	if (remedy->text[before]) {
		name_buffer(&text, paging);
		hfk_append(&text, "%s", remedy->text + before + 1);
	}
	if (value)
		hfk_append(&text, " %s is %s.", remedy->setting, value);
	if (paging->cause == HFK_CAUSE_MEMORY_LIMIT && paging->limit)
		quote_limit(&text, paging->limit);
	return text;
}

struct hfk_long_text hfk_copies_advice(const struct hfk_copies *copies)
{
	bool is_hip = hfk_is_of_runtime(copies->slowest.engine->call->text, HFK_RUNTIME_HIP);
	struct hfk_long_text text = { "" };

	hfk_append(
		&text,
		"Allocate the buffer at 0x%" PRIx64
		" with %s, or register it once with %s; in PyTorch, pin_memory(). That time includes any wait for earlier work.",
		copies->slowest.call.address, is_hip ? "hipHostMalloc" : "cudaHostAlloc",
		is_hip ? "hipHostRegister" : "cudaHostRegister");
	return text;
}
