/* SPDX-License-Identifier: GPL-2.0 */
/* Classifies a fault by its page table entry, at the fault's entry and again at its return. */
#ifndef HFK_MM_CAUSE_H
#define HFK_MM_CAUSE_H

#include <linux/mm_types.h>

#include "uapi/hfk_records.h"

/* A fault that takes this long can afford a second look at its page table entry. */
#define HFK_LONG_FAULT_NS 10000

/* Causes that the entry leaves open, and that the fault's return decides. */
enum hfk_fault_candidate {
	HFK_MAY_READ_FILE = BIT(0),
	HFK_MAY_WRITE_FILE = BIT(1),
	HFK_MAY_BE_SERVED = BIT(2), /* by a userfaultfd handler */
	HFK_MAY_BE_HUGE = BIT(3),
};

/* What a fault looked like on entry. By the fault's return the vma may be freed. */
struct hfk_fault {
	struct mm_struct *mm;
	const struct address_space *file; /* only with HFK_MAY_READ_FILE, and only to compare */
	unsigned long address;
	unsigned long switches;
	unsigned long blocks_read;
	unsigned int flags;
	u8 cause;
	u8 via;
	u8 page_shift; /* of what the fault maps */
	u8 candidates;
	bool was_cached; /* so a sleep was for the page's lock, and not for a read */
	bool refault; /* only for the cause file-read */
};

/*
 * The faults that have asked for a retry, by thread: the retry may run on another CPU,
 * and may lack FAULT_FLAG_TRIED. If two threads meet in a slot, one retry goes unrecognised.
 */
struct hfk_retries {
	u64 slots[512];
};

/* Call all of these functions with interrupts off. */
void hfk_fault_enter(struct hfk_fault *fault, struct vm_area_struct *vma, unsigned long address,
		     unsigned int flags, enum hfk_via via);
void hfk_fault_refine(struct hfk_fault *fault, vm_fault_t result, u64 ns);

/* Then nothing is faulted in. The call is left untimed, so that it counts with the pin around it. */
static inline bool hfk_fault_finds_its_page(const struct hfk_fault *fault)
{
	return fault->cause == HFK_CAUSE_PINNING;
}

static inline u8 hfk_fault_detail(const struct hfk_fault *fault)
{
	return fault->cause == HFK_CAUSE_FILE_READ && fault->refault ? HFK_READ_REFAULT : 0;
}

static inline void hfk_fault_return(struct hfk_fault *fault, vm_fault_t result, u64 ns)
{
	if (fault->candidates || ns >= HFK_LONG_FAULT_NS)
		hfk_fault_refine(fault, result, ns);
}

/*
 * After hfk_fault_return(). Returns whether the fault is a retry. It may be left out for a fault
 * that is no read and asks for no retry, if that has the cause of the thread's previous fault.
 */
bool hfk_fault_track_retry(struct hfk_fault *fault, vm_fault_t result, struct hfk_retries *retries);

#endif
