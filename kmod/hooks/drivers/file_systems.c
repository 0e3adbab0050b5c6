// SPDX-License-Identifier: GPL-2.0
/* The file systems whose direct reads wait for a server, and not for a block device. */
#include <linux/kernel.h>

#include "hooks/hooks.h"

static const struct hfk_hook fuse_hooks[] = { HFK_FUSE_PROBES(HFK_PAGING_HOOK) };
static const struct hfk_hook nfs_hooks[] = { HFK_NFS_PROBES(HFK_PAGING_HOOK) };

HFK_DEFINE_HOOK_TABLE(fuse, fuse_hooks, .name = "fuse");
HFK_DEFINE_HOOK_TABLE(nfs, nfs_hooks, .name = "nfs");
