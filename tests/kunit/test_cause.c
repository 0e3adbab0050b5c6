// SPDX-License-Identifier: GPL-2.0
/* Classifies real faults in the test's own address space, and planted entries for the rest. */
#include <kunit/test.h>
#include <linux/anon_inodes.h>
#include <linux/mman.h>
#include <linux/mount.h>
#include <linux/shmem_fs.h>
#include <linux/swap.h>
#include <linux/swapops.h>

#include "mm/cause.h"
#include "uapi/hfk.h"

#define READ_FAULT 0
#define WRITE_FAULT FAULT_FLAG_WRITE

/* What the fault does in place of handle_mm_fault(). */
struct pretence {
	vm_fault_t result;
	bool sleeps;
	vm_flags_t vma_flags;
	pte_t *leaves; /* exchanged for the page's entry meanwhile */
};

static enum hfk_via via;
static struct hfk_fault last;
static struct hfk_retries retries;

static int exchange_entry(pte_t *entry, unsigned long address, void *other)
{
	pte_t old = ptep_get(entry);

	set_pte(entry, *(pte_t *)other);
	*(pte_t *)other = old;
	return 0;
}

static enum hfk_cause classify(unsigned long address, unsigned int flags,
			       const struct pretence *pretence)
{
	struct vm_area_struct *vma;
	vm_fault_t result;

	mmap_write_lock(current->mm);
	vma = vma_lookup(current->mm, address);
	if (pretence)
		vm_flags_set(vma, pretence->vma_flags);
	mmap_write_downgrade(current->mm);

	/* A probe's data is not cleared between calls. */
	memset(&last, 1, sizeof(last));
	local_irq_disable();
	hfk_fault_enter(&last, vma, address, flags, via);
	local_irq_enable();
	if (pretence && pretence->sleeps)
		schedule_timeout_uninterruptible(2);
	if (pretence && pretence->leaves)
		apply_to_page_range(current->mm, address, PAGE_SIZE, exchange_entry,
				    pretence->leaves);
	result = pretence ? pretence->result : handle_mm_fault(vma, address, flags, NULL);
	local_irq_disable();
	hfk_fault_return(&last, result, HFK_LONG_FAULT_NS);
	hfk_fault_track_retry(&last, result, &retries);
	local_irq_enable();
	mmap_read_unlock(current->mm);
	return last.cause;
}

#define EXPECT_FAULT(test, address, flags, cause) \
	KUNIT_EXPECT_EQ(test, classify(address, flags, NULL), cause)
#define EXPECT_PRETENDED(test, address, flags, cause, ...) \
	KUNIT_EXPECT_EQ(test, classify(address, flags, &(struct pretence){ __VA_ARGS__ }), cause)

static unsigned long map(struct kunit *test, struct file *file, size_t size, unsigned long flags)
{
	unsigned long address = kunit_vm_mmap(test, file, 0, size, PROT_READ | PROT_WRITE,
					      flags | (file ? 0 : MAP_ANONYMOUS), 0);

	KUNIT_ASSERT_FALSE(test, !address || IS_ERR_VALUE(address));
	return address;
}

KUNIT_DEFINE_ACTION_WRAPPER(put_file, fput, struct file *);

static struct file *keep_file(struct kunit *test, struct file *file)
{
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, file);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, put_file, file), 0);
	return file;
}

static struct file *shared_memory(struct kunit *test)
{
	return keep_file(test, shmem_file_setup("kunit", PAGE_SIZE, 0));
}

static struct vfsmount *ramfs;

/* ramfs reads a page that is not cached as a disk's file system does, but for the wait. */
static struct file *cold_file(struct kunit *test)
{
	struct path root = { .mnt = ramfs, .dentry = ramfs->mnt_root };
	struct file *file = keep_file(test, file_open_root(&root, ".", O_RDWR | O_TMPFILE, 0600));

	i_size_write(file_inode(file), PAGE_SIZE);
	return file;
}

static void untouched_memory(struct kunit *test)
{
	unsigned long address = map(test, NULL, 2 * PAGE_SIZE, MAP_PRIVATE);

	EXPECT_FAULT(test, address, WRITE_FAULT, HFK_CAUSE_FIRST_TOUCH);
	KUNIT_EXPECT_EQ(test, last.page_shift, PAGE_SHIFT);
	EXPECT_FAULT(test, address + PAGE_SIZE, WRITE_FAULT, HFK_CAUSE_FIRST_TOUCH);
}

static void write_to_the_zero_page_copies_nothing(struct kunit *test)
{
	unsigned long address = map(test, NULL, PAGE_SIZE, MAP_PRIVATE);

	EXPECT_FAULT(test, address, READ_FAULT, HFK_CAUSE_FIRST_TOUCH);
	EXPECT_FAULT(test, address, WRITE_FAULT, HFK_CAUSE_FIRST_TOUCH);
}

static void pin_of_a_present_page_faults_nothing_in(struct kunit *test)
{
	unsigned long address = map(test, NULL, PAGE_SIZE, MAP_PRIVATE);

	via = HFK_VIA_HMM;
	EXPECT_FAULT(test, address, READ_FAULT, HFK_CAUSE_FIRST_TOUCH);
	EXPECT_FAULT(test, address, READ_FAULT, HFK_CAUSE_PINNING);
	EXPECT_FAULT(test, address, WRITE_FAULT, HFK_CAUSE_FIRST_TOUCH);
	EXPECT_FAULT(test, address, WRITE_FAULT, HFK_CAUSE_PINNING);
	via = HFK_VIA_CPU;
	EXPECT_FAULT(test, address, WRITE_FAULT, HFK_CAUSE_FIRST_TOUCH);
}

static void huge_page(struct kunit *test)
{
	unsigned long address = ALIGN(map(test, NULL, 2 * PMD_SIZE, MAP_PRIVATE), PMD_SIZE);

	EXPECT_FAULT(test, address + PAGE_SIZE, WRITE_FAULT, HFK_CAUSE_HUGE_PAGE);
	KUNIT_EXPECT_EQ(test, last.page_shift, PMD_SHIFT);
	/* As when another thread got there first. */
	EXPECT_FAULT(test, address, WRITE_FAULT, HFK_CAUSE_FIRST_TOUCH);
	KUNIT_EXPECT_EQ(test, last.page_shift, PAGE_SHIFT);
}

static void shared_memory_new_mapped_and_copied(struct kunit *test)
{
	struct file *file = shared_memory(test);
	unsigned long copy = map(test, file, PAGE_SIZE, MAP_PRIVATE);

	EXPECT_FAULT(test, map(test, file, PAGE_SIZE, MAP_SHARED), WRITE_FAULT,
		     HFK_CAUSE_FIRST_TOUCH);
	EXPECT_FAULT(test, map(test, file, PAGE_SIZE, MAP_SHARED), WRITE_FAULT, HFK_CAUSE_FILE_MAP);
	EXPECT_FAULT(test, copy, READ_FAULT, HFK_CAUSE_FILE_MAP);
	EXPECT_FAULT(test, copy, WRITE_FAULT, HFK_CAUSE_COPY_ON_WRITE);
}

static void shared_memory_in_swap(struct kunit *test)
{
	struct file *file = shared_memory(test);
	unsigned long address = map(test, file, PAGE_SIZE, MAP_SHARED);
	struct xarray *pages = &file->f_mapping->i_pages;

	xa_store_irq(pages, 0, swp_to_radix_entry(swp_entry(0, 1)), GFP_ATOMIC);
	EXPECT_PRETENDED(test, address, READ_FAULT, HFK_CAUSE_SWAP_IN);
	xa_erase_irq(pages, 0);
}

static void file_cold_cached_and_copied(struct kunit *test)
{
	struct file *file = cold_file(test);

	EXPECT_FAULT(test, map(test, file, PAGE_SIZE, MAP_SHARED), READ_FAULT, HFK_CAUSE_FILE_READ);
	EXPECT_FAULT(test, map(test, file, PAGE_SIZE, MAP_SHARED), READ_FAULT, HFK_CAUSE_FILE_MAP);
	EXPECT_FAULT(test, map(test, file, PAGE_SIZE, MAP_PRIVATE), WRITE_FAULT,
		     HFK_CAUSE_COPY_ON_WRITE);
}

static void sleep_on_a_file_is_told_by_its_page(struct kunit *test)
{
	struct file *file = cold_file(test);
	unsigned long address = map(test, file, PAGE_SIZE, MAP_SHARED);

	EXPECT_PRETENDED(test, address, READ_FAULT, HFK_CAUSE_FILE_READ, .sleeps = true);
	EXPECT_FAULT(test, map(test, file, PAGE_SIZE, MAP_SHARED), READ_FAULT, HFK_CAUSE_FILE_READ);
	EXPECT_PRETENDED(test, address, READ_FAULT, HFK_CAUSE_FILE_MAP, .sleeps = true);
	EXPECT_PRETENDED(test, address, WRITE_FAULT, HFK_CAUSE_FILE_WRITE, .sleeps = true);
	EXPECT_PRETENDED(test, address, WRITE_FAULT, HFK_CAUSE_FILE_MAP);
}

static void retry_has_the_cause_of_its_wait(struct kunit *test)
{
	struct file *file = cold_file(test);
	unsigned long address = map(test, file, PAGE_SIZE, MAP_PRIVATE);

	/* A plain read stands in for the one that the first try waits for. */
	EXPECT_PRETENDED(test, address, READ_FAULT, HFK_CAUSE_FILE_READ, VM_FAULT_RETRY, true);
	KUNIT_ASSERT_EQ(test, kernel_read(file, &(char){ 0 }, 1, &(loff_t){ 0 }), 1);
	KUNIT_ASSERT_EQ(test, set_cpus_allowed_ptr(current, cpumask_of(!raw_smp_processor_id())),
			0);
	EXPECT_PRETENDED(test, address, READ_FAULT, HFK_CAUSE_FILE_READ);
	EXPECT_PRETENDED(test, address, READ_FAULT, HFK_CAUSE_FILE_MAP);

	/* The page is cached now, so this sleep is for its lock. */
	EXPECT_PRETENDED(test, address, WRITE_FAULT, HFK_CAUSE_COPY_ON_WRITE, VM_FAULT_RETRY, true);
	EXPECT_PRETENDED(test, address, WRITE_FAULT | FAULT_FLAG_TRIED, HFK_CAUSE_COPY_ON_WRITE);
}

static void userfaultfd_takes_a_wait(struct kunit *test)
{
	unsigned long address = map(test, NULL, PAGE_SIZE, MAP_PRIVATE);

	EXPECT_PRETENDED(test, address, READ_FAULT, HFK_CAUSE_FIRST_TOUCH, VM_FAULT_RETRY, true);
	EXPECT_PRETENDED(test, address, READ_FAULT, HFK_CAUSE_FIRST_TOUCH, VM_FAULT_RETRY, false,
			 VM_UFFD_MISSING);
	EXPECT_PRETENDED(test, address, READ_FAULT, HFK_CAUSE_USERFAULTFD, VM_FAULT_RETRY, true);
	EXPECT_PRETENDED(test, address, READ_FAULT, HFK_CAUSE_USERFAULTFD);
	EXPECT_PRETENDED(test, address, READ_FAULT, HFK_CAUSE_FIRST_TOUCH);
}

static int map_device(struct file *file, struct vm_area_struct *vma)
{
	static const struct vm_operations_struct operations = {};

	vma->vm_ops = &operations;
	vm_flags_set(vma, VM_PFNMAP);
	return 0;
}

static void device_memory(struct kunit *test)
{
	static const struct file_operations device = { .owner = THIS_MODULE, .mmap = map_device };
	struct file *file = keep_file(test, anon_inode_getfile("kunit", &device, NULL, O_RDWR));

	EXPECT_PRETENDED(test, map(test, file, PAGE_SIZE, MAP_SHARED), WRITE_FAULT,
			 HFK_CAUSE_DEVICE_MAP);
}

static void expect_entry(struct kunit *test, pte_t entry, enum hfk_cause cause)
{
	unsigned long address = map(test, NULL, PAGE_SIZE, MAP_PRIVATE);
	bool waits = !pte_present(entry);
	int err = apply_to_page_range(current->mm, address, PAGE_SIZE, exchange_entry, &entry);

	KUNIT_ASSERT_EQ(test, err, 0);
	/* A wait for an absent page is its own, even where userfaultfd serves the missing ones. */
	EXPECT_PRETENDED(test, address, WRITE_FAULT, cause, VM_FAULT_RETRY, waits, VM_UFFD_MISSING);
	apply_to_page_range(current->mm, address, PAGE_SIZE, exchange_entry, &entry);
}

static void swap_entry(struct kunit *test)
{
	expect_entry(test, swp_entry_to_pte(swp_entry(0, 1)), HFK_CAUSE_SWAP_IN);
}

static void migration_entry(struct kunit *test)
{
	expect_entry(test, swp_entry_to_pte(make_writable_migration_entry(1)), HFK_CAUSE_MIGRATION);
}

static void empty_entry_that_a_move_then_marks(struct kunit *test)
{
	unsigned long address = map(test, NULL, PAGE_SIZE, MAP_PRIVATE);
	pte_t entry = swp_entry_to_pte(make_writable_migration_entry(1));

	EXPECT_PRETENDED(test, address, READ_FAULT, HFK_CAUSE_MIGRATION, .leaves = &entry);
	apply_to_page_range(current->mm, address, PAGE_SIZE, exchange_entry, &entry);
	EXPECT_PRETENDED(test, address, READ_FAULT, HFK_CAUSE_FIRST_TOUCH);
}

static void numa_hint(struct kunit *test)
{
	expect_entry(test, pfn_pte(1, PAGE_NONE), HFK_CAUSE_NUMA);
}

static int mount_ramfs(struct kunit_suite *suite)
{
	ramfs = vfs_kern_mount(get_fs_type("ramfs"), SB_KERNMOUNT, "ramfs", NULL);
	return PTR_ERR_OR_ZERO(ramfs);
}

static void unmount_ramfs(struct kunit_suite *suite)
{
	if (!IS_ERR(ramfs))
		mntput(ramfs);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(untouched_memory),
	KUNIT_CASE(write_to_the_zero_page_copies_nothing),
	KUNIT_CASE(pin_of_a_present_page_faults_nothing_in),
	KUNIT_CASE(huge_page),
	KUNIT_CASE(shared_memory_new_mapped_and_copied),
	KUNIT_CASE(shared_memory_in_swap),
	KUNIT_CASE(file_cold_cached_and_copied),
	KUNIT_CASE(sleep_on_a_file_is_told_by_its_page),
	KUNIT_CASE(retry_has_the_cause_of_its_wait),
	KUNIT_CASE(userfaultfd_takes_a_wait),
	KUNIT_CASE(device_memory),
	KUNIT_CASE(swap_entry),
	KUNIT_CASE(migration_entry),
	KUNIT_CASE(empty_entry_that_a_move_then_marks),
	KUNIT_CASE(numa_hint),
	{},
};

static struct kunit_suite suite = {
	.name = "cause",
	.suite_init = mount_ramfs,
	.suite_exit = unmount_ramfs,
	.test_cases = cases,
};

kunit_test_suite(suite);
