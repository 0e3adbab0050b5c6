// SPDX-License-Identifier: GPL-2.0
/*
 * Why a fault happened. The fault's flags cannot tell: most faults of a swap-in are
 * minor. The page table entry can, and reading it needs no further probe that
 * every process on the machine would pay for.
 */
#include <linux/hugetlb.h>
#include <linux/magic.h>
#include <linux/mm.h>
#include <linux/pagemap.h>
#include <linux/task_io_accounting_ops.h>

#include "compat/compat.h"
#include "compat/swap.h"
#include "mm/cause.h"
#include "mm/refault.h"
#include "probe/helpers.h"
#include "uapi/hfk.h"

enum entry {
	ENTRY_NO_TABLE, /* so a huge page could go here */
	ENTRY_EMPTY,
	ENTRY_SWAPPED,
	ENTRY_MIGRATING,
	ENTRY_ON_DEVICE,
	ENTRY_NUMA_HINT,
	ENTRY_ZERO_PAGE,
	ENTRY_HUGE_ZERO_PAGE,
	ENTRY_READ_ONLY,
	ENTRY_WRITABLE,
};

/*
 * The fault's lock keeps the upper tables alive. A table of ptes is freed only
 * after an IPI or a grace period, and both wait for this CPU to enable interrupts.
 */
static __always_inline pmd_t read_pmd(struct mm_struct *mm, unsigned long address)
{
	pgd_t *pgdp = pgd_offset(mm, address);
	p4d_t *p4dp;
	pud_t *pudp, pud;

	if (!pgd_present(READ_ONCE(*pgdp)))
		return __pmd(0);
	p4dp = p4d_offset(pgdp, address);
	if (!p4d_present(READ_ONCE(*p4dp)))
		return __pmd(0);
	pudp = pud_offset(p4dp, address);
	/* From here down an entry may be a huge page, and may change. */
	pud = READ_ONCE(*pudp);
	if (!pud_present(pud) || pud_leaf(pud))
		return __pmd(0);
	return READ_ONCE(*pmd_offset_lockless(pudp, pud, address));
}

static enum entry absent_entry(pte_t pte)
{
	if (pte_none(pte))
		return ENTRY_EMPTY;
	if (hfk_pte_is_swapped(pte))
		return ENTRY_SWAPPED;
	if (hfk_pte_is_on_device(pte))
		return ENTRY_ON_DEVICE;
	return hfk_pte_is_migrating(pte) ? ENTRY_MIGRATING : ENTRY_EMPTY;
}

static noinline enum entry huge_entry(pmd_t pmd, struct vm_area_struct *vma)
{
	if (!pmd_present(pmd))
		return hfk_pmd_is_on_device(pmd) ? ENTRY_ON_DEVICE : ENTRY_MIGRATING;
	if (pmd_protnone(pmd))
		return ENTRY_NUMA_HINT;
	/* A migration or a split has begun, and holds the pmd's lock. */
	if (pmd_leaf(pmd) && !pmd_access_permitted(pmd, false))
		return ENTRY_MIGRATING;
	if (pmd_write(pmd))
		return ENTRY_WRITABLE;
	/* The test for the huge zero page itself is not exported. */
	if (vma_is_anonymous(vma) && pmd_leaf(pmd) && !PageAnon(pmd_page(pmd)))
		return ENTRY_HUGE_ZERO_PAGE;
	return ENTRY_READ_ONLY;
}

static enum entry read_entry(const struct hfk_fault *fault, struct vm_area_struct *vma)
{
	pmd_t pmd = read_pmd(fault->mm, fault->address);
	pte_t pte;

	if (unlikely(!hfk_pmd_is_table(pmd)))
		return pmd_none(pmd) ? ENTRY_NO_TABLE : huge_entry(pmd, vma);

	pte = READ_ONCE(*pte_offset_kernel(&pmd, fault->address));
	if (!pte_present(pte))
		return absent_entry(pte);
	if (pte_protnone(pte))
		return ENTRY_NUMA_HINT;
	if (is_zero_pfn(pte_pfn(pte)))
		return ENTRY_ZERO_PAGE;
	return pte_write(pte) ? ENTRY_WRITABLE : ENTRY_READ_ONLY;
}

static bool maps_device(const struct vm_area_struct *vma)
{
	umode_t mode;

	if (!vma->vm_file || !vma->vm_ops)
		return false;
	mode = file_inode(vma->vm_file)->i_mode;
	return vma->vm_flags & (VM_IO | VM_PFNMAP) || !(S_ISREG(mode) || S_ISBLK(mode));
}

static bool copies_on_write(const struct hfk_fault *fault, const struct vm_area_struct *vma)
{
	return fault->flags & (FAULT_FLAG_WRITE | FAULT_FLAG_UNSHARE) &&
	       !(vma->vm_flags & VM_SHARED);
}

static bool is_shared_memory(const struct file *file)
{
	return file->f_mapping->host->i_sb->s_magic == TMPFS_MAGIC;
}

static noinline enum hfk_cause missing_file_page(struct hfk_fault *fault,
						 struct vm_area_struct *vma)
{
	struct address_space *mapping = vma->vm_file->f_mapping;
	void *page = xa_load(&mapping->i_pages,
			     vma->vm_pgoff + PHYS_PFN(fault->address - vma->vm_start));

	if (is_shared_memory(vma->vm_file)) {
		/* Shared memory keeps its swap entries in the file, not in the page table. */
		if (xa_is_value(page))
			return HFK_CAUSE_SWAP_IN;
		if (!page)
			return HFK_CAUSE_FIRST_TOUCH;
	} else {
		fault->candidates |= HFK_MAY_READ_FILE;
		fault->was_cached = page && !xa_is_value(page) && hfk_cached_needs_no_read(page);
		fault->blocks_read = task_io_get_inblock(current);
		fault->file = mapping;
		if (!page || xa_is_value(page))
			hfk_refault_note(mapping, page);
	}
	return copies_on_write(fault, vma) ? HFK_CAUSE_COPY_ON_WRITE : HFK_CAUSE_FILE_MAP;
}

static enum hfk_cause missing_page(struct hfk_fault *fault, struct vm_area_struct *vma,
				   enum entry entry)
{
	if (!vma_is_anonymous(vma))
		return vma->vm_file ? missing_file_page(fault, vma) : HFK_CAUSE_FILE_MAP;
	if (entry == ENTRY_NO_TABLE)
		fault->candidates |= HFK_MAY_BE_HUGE;
	return HFK_CAUSE_FIRST_TOUCH;
}

/* HMM and nvidia-uvm fault each page of a range, even one that already allows the access. */
static bool is_needless(const struct hfk_fault *fault, enum entry entry)
{
	if (fault->via == HFK_VIA_CPU || fault->flags & (FAULT_FLAG_TRIED | FAULT_FLAG_UNSHARE))
		return false;
	return entry == ENTRY_WRITABLE ||
	       (entry != ENTRY_NUMA_HINT && !(fault->flags & FAULT_FLAG_WRITE));
}

static enum hfk_cause classify(struct hfk_fault *fault, struct vm_area_struct *vma)
{
	enum entry entry;

	if (is_vm_hugetlb_page(vma)) {
		fault->page_shift = __ffs(vma_kernel_pagesize(vma));
		return HFK_CAUSE_HUGE_PAGE;
	}
	if (maps_device(vma))
		return HFK_CAUSE_DEVICE_MAP;
	if (vma->vm_file && fault->flags & FAULT_FLAG_WRITE && vma->vm_flags & VM_SHARED &&
	    !is_shared_memory(vma->vm_file))
		fault->candidates |= HFK_MAY_WRITE_FILE;

	entry = read_entry(fault, vma);
	switch (entry) {
	case ENTRY_NO_TABLE:
	case ENTRY_EMPTY:
		return missing_page(fault, vma, entry);
	case ENTRY_SWAPPED:
		return HFK_CAUSE_SWAP_IN;
	case ENTRY_MIGRATING:
		return HFK_CAUSE_MIGRATION;
	case ENTRY_ON_DEVICE:
		return HFK_CAUSE_DEVICE_MIGRATION;
	case ENTRY_NUMA_HINT:
		if (vma_is_accessible(vma))
			return HFK_CAUSE_NUMA;
		break;
	case ENTRY_READ_ONLY:
		if (copies_on_write(fault, vma))
			return HFK_CAUSE_COPY_ON_WRITE;
		break;
	case ENTRY_HUGE_ZERO_PAGE:
		fault->candidates |= HFK_MAY_BE_HUGE;
		break;
	case ENTRY_ZERO_PAGE:
	case ENTRY_WRITABLE:
		break;
	}
	if (is_needless(fault, entry))
		return HFK_CAUSE_PINNING;
	/* The first write after a read, or another thread got there first. */
	return vma_is_anonymous(vma) ? HFK_CAUSE_FIRST_TOUCH : HFK_CAUSE_FILE_MAP;
}

__flatten void hfk_fault_enter(struct hfk_fault *fault, struct vm_area_struct *vma,
			       unsigned long address, unsigned int flags, enum hfk_via via)
{
	fault->via = via;
	fault->mm = vma->vm_mm;
	fault->address = address;
	fault->flags = flags;
	fault->page_shift = PAGE_SHIFT;
	fault->switches = current->nvcsw;
	fault->candidates = 0;
	fault->cause = classify(fault, vma);
	if (vma->vm_flags & (VM_UFFD_MISSING | VM_UFFD_WP | VM_UFFD_MINOR) &&
	    fault->cause != HFK_CAUSE_SWAP_IN && fault->cause != HFK_CAUSE_MIGRATION &&
	    fault->cause != HFK_CAUSE_DEVICE_MIGRATION)
		fault->candidates |= HFK_MAY_BE_SERVED;
}

/* A retry alone proves nothing: a fault under a vma's lock may just want the mmap lock. */
static enum hfk_cause cause_of_wait(const struct hfk_fault *fault, vm_fault_t result)
{
	bool slept = current->nvcsw != fault->switches;
	bool may_write = fault->candidates & HFK_MAY_WRITE_FILE;

	if (fault->candidates & HFK_MAY_READ_FILE &&
	    (result & VM_FAULT_MAJOR || (slept && !may_write && !fault->was_cached) ||
	     task_io_get_inblock(current) != fault->blocks_read))
		return HFK_CAUSE_FILE_READ;
	if (may_write && slept)
		return HFK_CAUSE_FILE_WRITE;
	if (fault->candidates & HFK_MAY_BE_SERVED && slept && result & VM_FAULT_RETRY)
		return HFK_CAUSE_USERFAULTFD;
	return fault->cause;
}

/* Migration clears a pte before it sets its own entry. A fault in between spins on the pte lock. */
static bool met_migration(const struct hfk_fault *fault, pmd_t pmd)
{
	pte_t pte;

	if (!hfk_pmd_is_table(pmd))
		return false;
	pte = READ_ONCE(*pte_offset_kernel(&pmd, fault->address));
	return !pte_present(pte) && absent_entry(pte) == ENTRY_MIGRATING;
}

void hfk_fault_refine(struct hfk_fault *fault, vm_fault_t result, u64 ns)
{
	bool may_be_huge, may_have_spun;
	pmd_t pmd;

	fault->cause = cause_of_wait(fault, result);
	fault->refault = fault->cause == HFK_CAUSE_FILE_READ && hfk_is_refault(fault->file);
	may_be_huge = fault->candidates & HFK_MAY_BE_HUGE && fault->cause == HFK_CAUSE_FIRST_TOUCH;
	may_have_spun = ns >= HFK_LONG_FAULT_NS && (fault->cause == HFK_CAUSE_FIRST_TOUCH ||
						    fault->cause == HFK_CAUSE_FILE_MAP);

	/* After a retry or a completion the lock is gone, and the tables may be too. */
	if (!(may_be_huge || may_have_spun) || result & (VM_FAULT_RETRY | VM_FAULT_COMPLETED))
		return;
	pmd = read_pmd(fault->mm, fault->address);
	if (may_be_huge && pmd_present(pmd) && pmd_leaf(pmd)) {
		fault->cause = HFK_CAUSE_HUGE_PAGE;
		fault->page_shift = PMD_SHIFT;
	} else if (may_have_spun && met_migration(fault, pmd)) {
		fault->cause = HFK_CAUSE_MIGRATION;
	}
}

/*
 * A retry finds the page in place, and no longer shows why it was absent. FAULT_FLAG_TRIED does not
 * tell either: a wait for the lock of a cached page sets it too.
 */
bool hfk_fault_track_retry(struct hfk_fault *fault, vm_fault_t result, struct hfk_retries *retries)
{
	u64 *slot = &retries->slots[(u32)current->pid % ARRAY_SIZE(retries->slots)];
	u64 key = hfk_key_add(fault->address, current->pid) << 16;
	u64 earlier = READ_ONCE(*slot), next;
	u8 earlier_cause = earlier;
	bool is_retry = earlier - (u16)earlier == key;

	if (is_retry && current->nvcsw == fault->switches &&
	    (earlier_cause == HFK_CAUSE_FILE_READ || earlier_cause == HFK_CAUSE_USERFAULTFD)) {
		fault->cause = earlier_cause;
		fault->refault = (u8)(earlier >> 8);
	}
	next = result & VM_FAULT_RETRY ? key | hfk_fault_detail(fault) << 8 | fault->cause : 0;
	if (next != earlier)
		WRITE_ONCE(*slot, next);
	return is_retry;
}
