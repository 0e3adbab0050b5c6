// SPDX-License-Identifier: GPL-2.0
/* The core of on-demand paging, which every RDMA driver uses, and Soft-RoCE. */
#include <linux/kernel.h>

#include "hooks/hooks.h"

/* These functions moved from ib_uverbs to ib_core, so they are probed without a module name. */
static const struct hfk_hook odp_hooks[] = {
	{ HFK_HOOK_CALL, "ib_umem_odp_map_dma_and_lock", "which faults are a NIC's",
	  HFK_HOOK_IN_IMAGE | HFK_HOOK_WORKERS_ONLY },
	{ HFK_HOOK_ENTRY,
	  "ib_umem_odp_unmap_dma_pages",
	  "who takes pages from a NIC",
	  HFK_HOOK_IN_IMAGE | HFK_HOOK_INVALIDATES,
	  { { "start", 1, HFK_ARGUMENT_U64 }, { "end", 2, HFK_ARGUMENT_U64 } } },
};

/* Older kernels have no on-demand paging in Soft-RoCE. */
static const struct hfk_hook rxe_hooks[] = {
	{ HFK_HOOK_CALL, "rxe_ib_prefetch_mr_work", "which paging is only a prefetch",
	  HFK_HOOK_WORKERS_ONLY | HFK_HOOK_OPTIONAL },
};

HFK_DEFINE_HOOK_TABLE(odp, odp_hooks, .name = "ib_uverbs");
HFK_DEFINE_HOOK_TABLE(rxe, rxe_hooks, .name = "rdma_rxe");
