/* SPDX-License-Identifier: GPL-2.0 */
/* Small differences between kernels. probes.mk finds out which apply. */
#ifndef HFK_COMPAT_H
#define HFK_COMPAT_H

#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/uaccess.h>

#include "compat/backports.h"
#include "hfk_features.h"

#ifdef CONFIG_PREEMPT_RT
#error "hfkmod does not support PREEMPT_RT: d_path() sleeps there, and probes must not"
#endif
#ifndef CONFIG_64BIT
#error "hfkmod needs a 64-bit kernel"
#endif
#if !defined(CONFIG_KRETPROBES) || !defined(CONFIG_EVENT_TRACING) || \
	!defined(CONFIG_PERF_EVENTS) || !defined(CONFIG_CGROUPS)
#error "hfkmod needs a kernel with KRETPROBES, EVENT_TRACING, PERF_EVENTS and CGROUPS"
#endif

/* What the timer_start tracepoint passes after the timer. */
#ifdef HFK_HAVE_TIMER_START_FLAGS
#define HFK_TIMER_START_REST unsigned long expires, unsigned int flags
#else
#define HFK_TIMER_START_REST unsigned long expires
#endif

/* The type in which workqueue_queue_work passes the CPU. */
#ifdef HFK_HAVE_SIGNED_WORK_CPU
#define HFK_WORK_CPU int
#else
#define HFK_WORK_CPU unsigned int
#endif

/* Where the lock tracepoints are missing, attaching says so, and the reader names a blind spot. */
#ifndef HFK_HAVE_LOCK_CONTENTION
#define check_trace_callback_type_contention_begin(handler) ((void)(handler))
#define check_trace_callback_type_contention_end(handler) ((void)(handler))
#endif

#ifdef HFK_HAVE_EVENT_MODULE
#define hfk_event_module(call) ((call)->module)
#else
#define hfk_event_module(call) ((call)->mod)
#endif

/* Where both workqueues exist, using the older name is logged. */
#ifdef HFK_HAVE_SYSTEM_DFL_WQ
#define HFK_UNBOUND_WQ system_dfl_wq
#else
#define HFK_UNBOUND_WQ system_unbound_wq
#endif

static inline void hfk_vma_change_flags(struct vm_area_struct *vma, vm_flags_t set,
					vm_flags_t clear)
{
#ifdef HFK_HAVE_VM_FLAGS_MOD
	vm_flags_mod(vma, set, clear);
#else
	vma->vm_flags = (vma->vm_flags | set) & ~clear;
#endif
}

/* On x86 and arm64, pmd_bad() is true of every entry but a table, so one test is enough. */
static inline bool hfk_pmd_is_table(pmd_t pmd)
{
	if (IS_ENABLED(CONFIG_X86) || IS_ENABLED(CONFIG_ARM64))
		return !pmd_bad(pmd);
	return pmd_present(pmd) && !pmd_leaf(pmd) && !pmd_bad(pmd);
}

static inline bool hfk_page_maybe_pinned(struct page *page)
{
#ifdef HFK_HAVE_FOLIO_PINNED
	return folio_maybe_dma_pinned(page_folio(page));
#else
	return page_maybe_dma_pinned(page);
#endif
}

/*
 * Whether a fault on the page needs no read, and starts no read-ahead. @entry is from the page cache,
 * with no reference. It may be reused, so read only its flags.
 */
static inline bool hfk_cached_needs_no_read(void *entry)
{
#ifdef HFK_HAVE_FOLIO_PINNED
	struct folio *page = entry;
#else
	struct page *page = entry;
#endif
	unsigned long flags = READ_ONCE(*(unsigned long *)&page->flags);

	/* Outside writeback, PG_reclaim is the mark at which read-ahead goes on. */
	return flags & BIT(PG_uptodate) &&
	       (flags & (BIT(PG_reclaim) | BIT(PG_writeback))) != BIT(PG_reclaim);
}

/* On overlayfs, the path that the program opened and not that of the layer. */
static inline const struct path *hfk_file_path(struct file *file)
{
#ifdef HFK_HAVE_FILE_USER_PATH
	return file_user_path(file);
#else
	return &file->f_path;
#endif
}

static inline bool hfk_interrupts_were_off(struct pt_regs *regs)
{
#ifdef interrupts_enabled
	return !interrupts_enabled(regs);
#else
	return regs_irqs_disabled(regs);
#endif
}

/* At a kernel function's entry. */
static inline void *hfk_return_address(struct pt_regs *regs)
{
#ifdef CONFIG_X86
	return (void *)regs_get_kernel_stack_nth(regs, 0);
#else
	return (void *)procedure_link_pointer(regs);
#endif
}

/* Call under RCU. Without memory cgroups an address space records no owner. */
static inline struct task_struct *hfk_mm_owner(struct mm_struct *mm)
{
#ifdef CONFIG_MEMCG
	return rcu_dereference_raw(mm->owner);
#else
	return NULL;
#endif
}

/*
 * hfk_mm_owner() for an argument of another module's function, whose signature a vendor's build
 * may have changed. NULL unless @mm is an address space whose owner points back at it.
 */
static inline struct task_struct *hfk_untrusted_mm_owner(struct mm_struct *mm)
{
#ifdef CONFIG_MEMCG
	struct task_struct *owner;
	struct mm_struct *owned;

	if (!copy_from_kernel_nofault(&owner, &mm->owner, sizeof(void *)) && owner &&
	    !get_kernel_nofault(owned, &owner->mm) && owned == mm)
		return owner;
#endif
	return NULL;
}

#endif
