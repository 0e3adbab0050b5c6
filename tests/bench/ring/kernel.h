/* SPDX-License-Identifier: GPL-2.0 */
/* What kmod/core/ring.c needs of the kernel, for a thread that stands for a CPU. */
#ifndef HFK_BENCH_RING_KERNEL_H
#define HFK_BENCH_RING_KERNEL_H

#include <semaphore.h>

#include "base/base.h"

#define min(a, b) min_u64(a, b)
#define barrier() __atomic_signal_fence(__ATOMIC_SEQ_CST)
#define READ_ONCE(variable) __atomic_load_n(&(variable), __ATOMIC_RELAXED)
#define WRITE_ONCE(variable, value) __atomic_store_n(&(variable), value, __ATOMIC_RELAXED)
/* ring.c says how these pair. */
#define smp_load_acquire(pointer) __atomic_load_n(pointer, __ATOMIC_ACQUIRE)
/* The same. */
#define smp_store_release(pointer, value) __atomic_store_n(pointer, value, __ATOMIC_RELEASE)

typedef unsigned long local_t;
typedef sem_t wait_queue_head_t;
struct vm_area_struct;

struct irq_work {
	sem_t *readers;
};

#define irq_work_queue(work) sem_post((work)->readers)
#define local_read(local) READ_ONCE(*(local))
#define local_xchg(local, value) __atomic_exchange_n(local, value, __ATOMIC_RELAXED)
#define local_add_return(amount, local) __atomic_add_fetch(local, amount, __ATOMIC_RELAXED)

#ifdef __x86_64__
/* One instruction each, which no signal splits, and no bus lock. */
static inline void local_add(long amount, local_t *local)
{
	__asm__ volatile("addq %1, %0" : "+m"(*local) : "er"(amount));
}

static inline unsigned long local_cmpxchg(local_t *local, unsigned long old, unsigned long value)
{
	__asm__ volatile("cmpxchgq %2, %1" : "+a"(old), "+m"(*local) : "r"(value) : "memory");
	return old;
}
#else
#define local_add local_add_return
#define local_cmpxchg __sync_val_compare_and_swap
#endif

#endif
