// SPDX-License-Identifier: LGPL-2.1
/*
 * The words for each cause: what happened, and what to change. This file does not compile
 * unless each cause in shared/causes.h has its ID_words and its ID_remedies. The first remedy
 * that applies is taken, or else the last.
 */
#include <string.h>

#include "event/capture.h"
#include "views/report/causes.h"

#define NEED_NO_FAULT \
	"Or keep @ where the device needs no fault to reach it: in its own memory, or pinned."
#define STAY_ON_ONE_SIDE \
	"The CPU and the GPU take turns with @. Prefetch it to the side that uses it next, with cudaMemPrefetchAsync() or hipMemPrefetchAsync(), or give it a preferred location."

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

static bool is_read(const struct hfk_finding *finding)
{
	return finding->worst.paging.via == HFK_VIA_READ;
}

static bool is_for_a_driver(const struct hfk_finding *finding)
{
	return finding->worst.paging.via == HFK_VIA_DRIVER;
}

static bool is_refault(const struct hfk_finding *finding)
{
	return hfk_is_refault(&finding->worst.paging);
}

static bool was_retried(const struct hfk_finding *finding)
{
	return finding->failures;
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

static bool by_device_migration(const struct hfk_finding *finding)
{
	return finding->worst.paging.detail == HFK_REASON_DEVICE_MIGRATION;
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

static const struct hfk_cause_words SWAP_IN_words = {
	"read", "back from swap", .faultless = "waited for pages to come back from swap"
};
static const struct hfk_remedy SWAP_IN_remedies[] = {
	{ is_read,
	  "@ is in a file system in memory, whose pages went to swap. Mount that with noswap, or keep the cgroup that wrote it out of swap with memory.swap.max=0.",
	  HFK_FACT_SWAPPINESS },
	{ is_for_a_driver,
	  "A driver's buffer was pushed out while it was idle. Keep the program's cgroup out of swap with memory.swap.max=0, or free some memory. If the driver uses TTM, raise ttm.pages_limit.",
	  HFK_FACT_SWAPPINESS },
	{ is_pinned,
	  "Keep @ resident: mlock it, or allocate it as pinned memory. Failing that, call madvise(MADV_WILLNEED) on all of it well before it is pinned.",
	  HFK_FACT_SWAPPINESS },
	{ NULL, "Keep @ resident: mlock it, or allocate it as pinned memory.",
	  HFK_FACT_SWAPPINESS },
};

static const struct hfk_cause_words FILE_READ_words = {
	"waited for a file to be read", .faultless = "waited in a read call for a file's pages"
};
static const struct hfk_remedy FILE_READ_remedies[] = {
	{ is_refault,
	  "The page cache could not hold @, so reading ahead does not help. Give it room: raise the cgroup's memory limit, or free some memory. Or read each part only once.",
	  NULL },
	{ is_read,
	  "Read @ on another thread ahead of its use, so that the disk works while the GPU does. Or keep it cached, or on faster storage.",
	  NULL },
	{ NULL,
	  "Read @ ahead of its use, with madvise(MADV_WILLNEED) or readahead(), or read() it into a pinned buffer and copy from there.",
	  NULL },
};

static const struct hfk_cause_words FILE_MAP_words = { .before = "mapped cached pages" };
static const struct hfk_remedy FILE_MAP_remedies[] = {
	{ NULL,
	  "Map @ once and keep it mapped, and fill the mapping ahead of its use with MAP_POPULATE or madvise(MADV_POPULATE_READ).",
	  NULL },
};

static const struct hfk_cause_words FIRST_TOUCH_words = { "touched", .after = "of new memory" };
static const struct hfk_remedy FIRST_TOUCH_remedies[] = {
	{ NULL,
	  "Allocate @ once and reuse it, or touch it ahead of its use with MAP_POPULATE or madvise(MADV_POPULATE_WRITE).",
	  HFK_FACT_THP },
};

static const struct hfk_cause_words HUGE_PAGE_words = { .before = "waited for new huge pages" };
static const struct hfk_remedy HUGE_PAGE_remedies[] = {
	{ NULL,
	  "Allocate @ once and reuse it, or touch it ahead of its use. If little of it is used, madvise(MADV_NOHUGEPAGE) saves clearing the rest.",
	  HFK_FACT_THP_DEFRAG },
};

static const struct hfk_cause_words COPY_ON_WRITE_words = { "wrote to",
							    .after = "that was copy-on-write" };
static const struct hfk_remedy COPY_ON_WRITE_remedies[] = {
	{ is_file,
	  "@ is mapped private and writable (rw-p), so writing or pinning copies each page: map it read-only, or shared.",
	  NULL },
	{ NULL,
	  "A fork makes every page of @ fault again: mark it madvise(MADV_DONTFORK), or start children with posix_spawn or before it is filled.",
	  NULL },
};

static const struct hfk_cause_words DEVICE_MAP_words = { .before = "mapped a driver's buffer" };
static const struct hfk_remedy DEVICE_MAP_remedies[] = {
	{ is_managed,
	  "The CPU touched managed memory that was not mapped for it. Bring it over beforehand, with cudaMemPrefetchAsync() to the CPU.",
	  NULL },
	{ NULL,
	  "Create and map that buffer of @ once, and reuse it: a persistent mapping faults only on its first use.",
	  NULL },
};

static const struct hfk_cause_words USERFAULTFD_words = {
	.before = "waited for a userfaultfd handler to fill memory"
};
static const struct hfk_remedy USERFAULTFD_remedies[] = {
	{ NULL, "Have the handler fill @ ahead of its use, or many pages for each fault.", NULL },
};

static const struct hfk_cause_words NUMA_words = {
	"took NUMA hint faults", .without_faults = "scanned its memory for NUMA balancing"
};
static const struct hfk_remedy NUMA_remedies[] = {
	{ NULL, "Set kernel.numa_balancing=0, or bind the process's memory with numactl --membind.",
	  HFK_FACT_NUMA_BALANCING },
};

static const struct hfk_cause_words MIGRATION_words = { "waited for pages to be moved",
							.without_faults =
								"waited for pages to be moved" };
static const struct hfk_remedy MIGRATION_remedies[] = {
	{ NULL,
	  "Allocate @ as pinned memory, which is never moved, or leave more memory free so that less is compacted.",
	  HFK_FACT_COMPACTION },
};

static const struct hfk_cause_words FILE_WRITE_words = {
	.before = "waited for writeback in a shared file"
};
static const struct hfk_remedy FILE_WRITE_remedies[] = {
	{ NULL, "Write into memory, and let another thread save it; or put @ on tmpfs.",
	  HFK_FACT_DIRTY_RATIO },
};

static const struct hfk_cause_words RECLAIM_words = { .without_faults = "had to reclaim memory" };
static const struct hfk_remedy RECLAIM_remedies[] = {
	{ NULL,
	  "Memory ran out. Allocate @ ahead of its use and reuse it, free some memory, or raise vm.watermark_scale_factor so that kswapd starts sooner.",
	  HFK_FACT_WATERMARK_SCALE },
};

static const struct hfk_cause_words COMPACTION_words = { .without_faults =
								 "had to compact memory" };
static const struct hfk_remedy COMPACTION_remedies[] = {
	{ is_in_a_fault,
	  "Memory is fragmented. Set transparent_hugepage/defrag to defer, so that faults in @ do not wait for huge pages, or leave out madvise(MADV_HUGEPAGE). A reboot undoes the fragmentation.",
	  HFK_FACT_THP_DEFRAG },
	{ NULL,
	  "Memory is fragmented, and the kernel or a driver wanted a large block. Allocate once and reuse it, free some memory, or raise vm.compaction_proactiveness.",
	  HFK_FACT_COMPACTION },
};

static const struct hfk_cause_words MEMORY_LIMIT_words = { .without_faults =
								   "was held at its memory limit" };
static const struct hfk_remedy MEMORY_LIMIT_remedies[] = {
	{ NULL,
	  "The working set does not fit the limit. Raise the limit, or stream through a bounded buffer and drop what has been used.",
	  NULL },
};

static const struct hfk_cause_words MMAP_LOCK_words = { .without_faults =
								"waited for its mmap lock" };
static const struct hfk_remedy MMAP_LOCK_remedies[] = {
	{ NULL,
	  "Take mmap, munmap, mprotect and fork out of the other threads' loops. To keep malloc from making such calls, raise M_MMAP_THRESHOLD and M_TRIM_THRESHOLD with mallopt().",
	  NULL },
};

static const struct hfk_cause_words PINNING_words = {
	.without_faults = "waited for its pages to be pinned or mirrored"
};
static const struct hfk_remedy PINNING_remedies[] = {
	{ was_retried,
	  "The driver kept retrying hmm_range_fault on @. Copy the data to the heap or to pinned memory first, and look for a newer kernel or driver.",
	  NULL },
	{ may_be_direct_io,
	  "Direct I/O, or a driver, pins @ anew each time. Back it with huge pages, which are pinned faster, or register it once.",
	  HFK_FACT_THP },
	{ hfk_is_device_fault, NEED_NO_FAULT, NULL },
	{ NULL,
	  "Register @ with the driver once and reuse it, or allocate it as pinned memory. Huge pages are pinned faster.",
	  HFK_FACT_THP },
};

static const struct hfk_cause_words INVALIDATION_words = {
	.without_faults = "was held up as the device's view of its memory was invalidated"
};
static const struct hfk_remedy INVALIDATION_remedies[] = {
	{ is_behind_notifier,
	  "That task touched userptr memory that the GPU was using, and no process can submit until the GPU is done with it. Keep such buffers mapped and mlocked while in use, or copy through the driver's own.",
	  NULL },
	{ by_unmap,
	  "Keep registered buffers mapped and reuse them, or use staged copies, which register nothing: on ROCm, raise GPU_PINNED_MIN_XFER_SIZE.",
	  NULL },
	{ by_migration,
	  "Allocate @ as pinned memory, which is never moved, or free some memory so that less is compacted.",
	  HFK_FACT_COMPACTION },
	{ by_device_migration, STAY_ON_ONE_SIDE, NULL },
	{ by_reclaim,
	  "Keep @ resident: mlock it, or allocate it as pinned memory. Or free some memory.",
	  HFK_FACT_SWAPPINESS },
	{ by_numa, "Set kernel.numa_balancing=0, or bind @ to a node with mbind().",
	  HFK_FACT_NUMA_BALANCING },
	{ by_protection,
	  "A fork or mprotect reached @. Mark it madvise(MADV_DONTFORK), or start children with posix_spawn.",
	  NULL },
	{ NULL,
	  "Leave @ alone while it is registered: no madvise(MADV_DONTNEED), free() or munmap. Or allocate it as pinned memory.",
	  NULL },
};

static const struct hfk_cause_words FAULT_SERVICE_words = {
	.without_faults = "waited for a driver to serve its device's faults"
};
static const struct hfk_remedy FAULT_SERVICE_remedies[] = {
	{ NULL, NEED_NO_FAULT, NULL },
};

static const struct hfk_cause_words BUFFER_MOVE_words = {
	.without_faults = "waited for a driver to move buffers"
};
static const struct hfk_remedy BUFFER_MOVE_remedies[] = {
	{ stops_queues,
	  "Memory for the GPU ran out, and evicting any buffer of a compute process stops all of its queues. Allocate less on the device, or give the process a GPU that no display or other program uses.",
	  NULL },
	{ NULL,
	  "The buffers in use do not fit the device's memory, or the part that the CPU can map. Use less of it or close other GPU programs, keep what the CPU writes in system memory, and enable Resizable BAR.",
	  NULL },
};

static const struct hfk_cause_words FORK_words = { .without_faults =
							   "had its memory copied by fork" };
static const struct hfk_remedy FORK_remedies[] = {
	{ NULL,
	  "A fork copies the page tables of @, and every page of it that is pinned. Start children with posix_spawn, or fork them once, before it is filled and pinned.",
	  NULL },
};

static const struct hfk_cause_words UNMAP_words = { .without_faults = "freed memory" };
static const struct hfk_remedy UNMAP_remedies[] = {
	{ is_file,
	  "Keep @ mapped and reuse it, or unmap it on a thread that nothing waits for, with no lock held.",
	  NULL },
	{ NULL,
	  "Allocate @ once and reuse it. If malloc frees it, raise MALLOC_MMAP_THRESHOLD_ and MALLOC_TRIM_THRESHOLD_ above its size. Huge pages are freed faster.",
	  HFK_FACT_THP },
};

static const struct hfk_cause_words BUFFER_ALLOC_words = {
	.without_faults = "waited for a driver to allocate and clear buffers"
};
static const struct hfk_remedy BUFFER_ALLOC_remedies[] = {
	{ NULL,
	  "Create GPU buffers and textures once and reuse them, or create them ahead of their use on another thread.",
	  NULL },
};

static const struct hfk_cause_words SWAP_OUT_words = {
	.without_faults = "waited for a driver to push other buffers out"
};
static const struct hfk_remedy SWAP_OUT_remedies[] = {
	{ NULL,
	  "The GPU's buffers do not fit the system memory that the driver may use. Keep fewer of them, or free some memory. If the driver uses TTM, raise ttm.pages_limit.",
	  NULL },
};

static const struct hfk_cause_words DEVICE_MIGRATION_words = { "fetched",
							       .after = "back from the GPU" };
static const struct hfk_remedy DEVICE_MIGRATION_remedies[] = {
	{ NULL, STAY_ON_ONE_SIDE, NULL },
};

static const struct hfk_cause_words UNKNOWN_words = { "faulted in memory",
						      .without_faults = "paged" };
static const struct hfk_remedy UNKNOWN_remedies[] = {
	{ NULL,
	  "The capture does not tell why @ faulted. Record with hfkmod, which reads the page tables.",
	  NULL },
};

#define CAUSE(id, name) \
	[HFK_CAUSE_##id] = { &id##_words, id##_remedies, ARRAY_SIZE(id##_remedies) },

static const struct {
	const struct hfk_cause_words *words;
	const struct hfk_remedy *remedies;
	size_t remedy_count;
} causes[HFK_CAUSE_COUNT] = { HFK_FOR_EACH_CAUSE(CAUSE) };

const struct hfk_cause_words *hfk_cause_words(unsigned int cause)
{
	return cause < HFK_CAUSE_COUNT ? causes[cause].words : &UNKNOWN_words;
}

const struct hfk_remedy *hfk_cause_remedy(const struct hfk_finding *finding)
{
	static const struct hfk_remedy upgrade = {
		.text = "A later release of hfk knows this cause; read the capture with it."
	};
	unsigned int cause = finding->worst.paging.cause;
	const struct hfk_remedy *remedy, *last;

	if (cause >= HFK_CAUSE_COUNT)
		return &upgrade;
	remedy = causes[cause].remedies;
	last = remedy + causes[cause].remedy_count - 1;
	while (remedy < last && remedy->applies && !remedy->applies(finding))
		remedy++;
	return remedy;
}
