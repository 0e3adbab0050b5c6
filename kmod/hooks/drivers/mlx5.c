// SPDX-License-Identifier: GPL-2.0
/* mlx5 has no tracepoint for paging. What it shares with other NICs is in rdma.c. */
#include <linux/kernel.h>

#include "hooks/hooks.h"

static const struct hfk_hook core_hooks[] = {
	{ HFK_HOOK_EVENT, "mlx5_cmd", "which firmware commands fail" },
	{ HFK_HOOK_EVENT, "mlx5_fw", "the firmware's log" },
};

static const struct hfk_hook ib_hooks[] = {
	{ HFK_HOOK_CALL, "mlx5_ib_eqe_pf_action", "the whole of the NIC's faults",
	  HFK_HOOK_WORKERS_ONLY },
	{ HFK_HOOK_CALL, "mlx5_ib_page_fault_resume", "when the NIC goes on after a fault",
	  HFK_HOOK_WORKERS_ONLY | HFK_HOOK_OPTIONAL },
	{ HFK_HOOK_CALL, "mlx5_ib_prefetch_mr_work", "which paging is only a prefetch",
	  HFK_HOOK_WORKERS_ONLY },
};

HFK_DEFINE_HOOK_TABLE(mlx5_core, core_hooks, .name = "mlx5_core", .system = "mlx5");
HFK_DEFINE_HOOK_TABLE(mlx5_ib, ib_hooks, .name = "mlx5_ib");
