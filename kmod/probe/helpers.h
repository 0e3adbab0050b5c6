/* SPDX-License-Identifier: GPL-2.0 */
/* What handlers of every kind need: the clock, the context, arguments and a hash. */
#ifndef HFK_PROBE_HELPERS_H
#define HFK_PROBE_HELPERS_H

#include <linux/hash.h>
#include <linux/ptrace.h>
#include <linux/sched.h>
#include <linux/timekeeping.h>

/* At a kernel function's entry. @number counts from 1, as in shared/mm_functions.h. */
#define hfk_argument(regs, number) regs_get_kernel_argument(regs, (number)-1)

/* Mixes one more word into the key of a name. Give it no kernel address. */
static inline u64 hfk_key_add(u64 key, u64 word)
{
	key = (key ^ word) * GOLDEN_RATIO_64;
	return key ^ key >> 32;
}

static inline u64 hfk_now(void)
{
	return ktime_get_mono_fast_ns();
}

static inline bool hfk_in_worker(void)
{
	return current->flags & PF_KTHREAD;
}

#endif
