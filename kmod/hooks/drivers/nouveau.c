// SPDX-License-Identifier: GPL-2.0
/* nouveau has no tracepoints. Its jobs show as fences, and in the GPU scheduler's events. */
#include <linux/kernel.h>

#include "hooks/hooks.h"

static const struct hfk_hook hooks[] = {
	{ HFK_HOOK_CALL, "nouveau_bo_move", "buffer moves",
	  .arguments = { { "evict", 1, HFK_ARGUMENT_U32 } } },
	/* A kernel without this function, such as Debian's, serves no such faults. */
	{ HFK_HOOK_CALL, "nouveau_svm_fault", "the service of SVM faults",
	  HFK_HOOK_OPTIONAL | HFK_HOOK_WORKERS_ONLY },
};

HFK_DEFINE_HOOK_TABLE(nouveau, hooks, .name = "nouveau");
