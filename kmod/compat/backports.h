/* SPDX-License-Identifier: GPL-2.0 */
/* What kernels before 6.1 lack, under the names that it has there. */
#ifndef HFK_COMPAT_BACKPORTS_H
#define HFK_COMPAT_BACKPORTS_H

#include <linux/dma-fence-chain.h>
#include <linux/kprobes.h>
#include <linux/magic.h>
#include <linux/mm.h>
#include <linux/pid_namespace.h>

#include "hfk_features.h"

/* Flags that such a kernel never sets. */
#ifndef HFK_HAVE_FAULT_FLAG_UNSHARE
#define FAULT_FLAG_UNSHARE 0
#endif
#ifndef HFK_HAVE_VM_FAULT_COMPLETED
#define VM_FAULT_COMPLETED ((__force vm_fault_t)0)
#endif
#ifndef VM_UFFD_MINOR
#define VM_UFFD_MINOR 0
#endif

#ifndef FUSE_SUPER_MAGIC
#define FUSE_SUPER_MAGIC 0x65735546
#endif

#ifndef HFK_HAVE_VMA_LOOKUP
static inline struct vm_area_struct *vma_lookup(struct mm_struct *mm, unsigned long address)
{
	return find_vma_intersection(mm, address, address + 1);
}
#endif

#ifndef HFK_HAVE_EXPORTED_FIND_GE_PID
static inline struct pid *hfk_find_ge_pid(int number, struct pid_namespace *namespace)
{
	return idr_get_next(&namespace->idr, &number);
}

#define find_ge_pid hfk_find_ge_pid
#endif

#ifndef HFK_HAVE_CHAIN_CONTAINED
static inline struct dma_fence *dma_fence_chain_contained(struct dma_fence *fence)
{
	return to_dma_fence_chain(fence) ? to_dma_fence_chain(fence)->fence : fence;
}
#endif

#ifndef HFK_HAVE_GET_KRETPROBE
static inline struct kretprobe *get_kretprobe(struct kretprobe_instance *instance)
{
	return READ_ONCE(instance->rp);
}
#endif

#ifndef HFK_HAVE_FTRACE_REGS
#define ftrace_regs pt_regs
#endif

#ifndef __flatten
#define __flatten __attribute__((__flatten__))
#endif

#endif
