/* SPDX-License-Identifier: GPL-2.0 */
/* Enough to tell apart the kernels that the rig boots, and no others. */
#ifndef HFK_TIMERGPU_COMPAT_H
#define HFK_TIMERGPU_COMPAT_H

#include <linux/dma-fence-chain.h>
#include <linux/slab.h>
#include <linux/version.h>

/* 5.10 does not define it. */
#ifdef LINUX_VERSION_MAJOR
#include <linux/dma-fence-unwrap.h>

#define DRIVER_CONST const
#else
/* A job has its fences from its init on, and the driver keeps its dependencies. */
#define SCHEDULER_LACKS_ARM
#define LINUX_VERSION_MAJOR 5
#define LINUX_VERSION_PATCHLEVEL 10
#define DRIVER_CONST
#define dma_fence_chain_alloc() kmalloc(sizeof(struct dma_fence_chain), GFP_KERNEL)
#endif

#if LINUX_VERSION_MAJOR > 6 || LINUX_VERSION_PATCHLEVEL >= 12
#define SCHEDULER_HAS_CREDITS
#endif

#if LINUX_VERSION_MAJOR < 7
#define DRIVER_NEEDS_DATE
#define WQ_PERCPU 0
#define hrtimer_setup(timer, callback, clock, mode) \
	(hrtimer_init(timer, clock, mode), (timer)->function = (callback))
#endif

#endif
