/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The functions in which a thread pages without a fault. None of them runs in a read that finds its
 * pages cached, so such a read pays for no probe.
 *
 * A row of the kernel's own is X(step, "function"), and may add the function's name in older
 * kernels. A row of a module's is X(step, "function", "what it shows", whether a build may lack it).
 */
#ifndef HFK_MM_FAULTLESS_H
#define HFK_MM_FAULTLESS_H

#include <linux/mm_types.h>

#include "probe/attach.h"
#include "uapi/hfk_records.h"

/* clang-format off */

/* X(step, ID), where sessions get the call from HFK_SOURCE_ID. */
#define HFK_FOR_EACH_FAULTLESS_STEP(X)	\
	X(read_wait, READS)		\
	X(read_ahead, READS)		\
	X(shared_swap_in, SHARED_SWAP)	\
	X(fork_copy, FORK)		\
	X(memfd_pin, BUFFERS)		\
	X(gem_pages, BUFFERS)		\
	X(i915_pages, BUFFERS)		\
	X(ttm_pages, BUFFERS)		\
	X(ttm_swap_in, BUFFERS)		\
	X(swap_out, BUFFERS)		\
	X(ttm_move, BUFFERS)

/* Linux 5.10 has the last inlined, and waits for that read in the first. */
#define HFK_READ_PROBES(X)				\
	X(read_wait, "io_schedule")			\
	X(read_wait, "io_schedule_timeout")		\
	X(read_ahead, "page_cache_sync_ra")		\
	X(read_ahead, "page_cache_async_ra")		\
	X(read_wait, "filemap_read_folio")

#define HFK_SHARED_SWAP_PROBES(X) X(shared_swap_in, "shmem_swapin_folio", "shmem_swapin_page")
#define HFK_FORK_PROBES(X) X(fork_copy, "copy_page_range")
/* udmabuf calls it from Linux 6.11. */
#define HFK_UDMABUF_PROBES(X) X(memfd_pin, "memfd_pin_folios")

#define HFK_FUSE_PROBES(X) X(read_wait, "fuse_direct_io", "waits in direct reads", false)
#define HFK_NFS_PROBES(X) X(read_wait, "nfs_file_direct_read", "waits in direct reads", false)
#define HFK_DRM_PROBES(X) X(gem_pages, "drm_gem_get_pages", "the allocation of buffers", false)

#define HFK_I915_PROBES(X)								\
	X(i915_pages, "shmem_sg_alloc_table", "the allocation of buffers", false)	\
	X(swap_out, "i915_gem_shrink", "buffers that are pushed out", false)

/* amdgpu-dkms has a TTM of its own, which puts "amd" before the names that it exports. */
#define HFK_TTM_PROBES(X, prefix)							\
	X(ttm_pages, prefix "ttm_tt_populate", "the allocation of buffers", false)	\
	X(ttm_swap_in, prefix "ttm_tt_swapin", "buffers that come back from swap", false) \
	X(ttm_swap_in, prefix "ttm_tt_restore", "buffers that come back from a backup", true) \
	X(swap_out, prefix "ttm_global_swapout", "buffers that are pushed out", false) \
	X(ttm_move, prefix "ttm_mem_evict_first", "waits for evictions", false)		\
	X(ttm_move, prefix "ttm_lru_walk_for_evict", "waits for evictions", false)	\
	X(ttm_move, prefix "ttm_bo_move_memcpy", "buffers that the CPU moves", false)

/* clang-format on */

/* Its user defines the entry handler hfk_USER_STEP. */
#define HFK_FAULTLESS_PROBE(user, step, exit, state, function, ...)                             \
	{                                                                                       \
		.kind = HFK_PROBE_TIMED, .name = (function), .older_name = "" __VA_ARGS__,      \
		.on_call = hfk_##user##_##step, .on_return = (exit), .call_size = sizeof(state) \
	}

/* What is left to learn as a call returns. All but the first are no paging if they were brief. */
enum hfk_ending {
	HFK_ENDS_AS_BEGUN,
	HFK_ENDS_MAYBE_IDLE,
	HFK_ENDS_WITH_PAGE_COUNT,
	HFK_ENDS_WITH_PAGE_ARRAY,
};

/* What one call is for. It has a file that is read, a mapping, or neither. */
struct hfk_faultless {
	struct file *file; /* with a reference, which hfk_faultless_put() drops */
	struct hfk_record_mapping *described; /* in place of a file that may be gone */
	struct vm_area_struct *vma;
	u64 address; /* in a file that is read, the offset */
	u64 length;
	u8 cause;
	u8 via;
	u8 detail;
	u8 ending;
	bool holds_mmap_lock; /* which hfk_faultless_put() releases */
};

/* At a function's entry, in task context. Fills in a zeroed @call, or is false for no paging. */
typedef bool hfk_faultless_step(struct hfk_faultless *call, struct pt_regs *regs);

#define HFK_DECLARE_STEP(step, source) \
	bool hfk_##step(struct hfk_faultless *call, struct pt_regs *regs);
HFK_FOR_EACH_FAULTLESS_STEP(HFK_DECLARE_STEP)

void hfk_faultless_put(const struct hfk_faultless *call);
/* Whether a call that took @ns and returned @result was paging. It may set @length. */
bool hfk_faultless_end(enum hfk_ending ending, unsigned long result, u64 ns, u64 *length);

#endif
