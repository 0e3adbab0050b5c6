// SPDX-License-Identifier: GPL-2.0
/* Tells from the system call that a thread is in which file it waits for. */
#include <linux/file.h>
#include <linux/pagemap.h>

#include "compat/syscall.h"
#include "mm/faultless.h"
#include "mm/refault.h"
#include "probe/helpers.h"

/* The search for the next missing page ends here, and a read-ahead beyond it goes untimed. */
#define MAX_PAGES_AHEAD 8192

/* Arguments count from 1, and 0 is none. */
static const struct read_call {
	int number;
	u8 file;
	u8 offset; /* without it, or if it is negative, the file's position holds */
	u8 offset_pointer; /* if that is not NULL, the offset is unknown */
	u8 count;
	u8 target;
} read_calls[] = {
	{ __NR_read, .file = 1, .count = 3 },
	{ __NR_pread64, .file = 1, .offset = 4, .count = 3 },
	{ __NR_readv, .file = 1 },
	{ __NR_preadv, .file = 1, .offset = 4 },
	{ __NR_preadv2, .file = 1, .offset = 4 },
	{ __NR_readahead, .file = 1, .offset = 2, .count = 3 },
	{ __NR_splice, .file = 1, .offset_pointer = 2, .count = 5 },
	{ __NR_sendfile, .file = 2, .offset_pointer = 3, .count = 4, .target = 1 },
};

/* With a reference, or NULL. A pipe, a socket and a terminal have no pages. */
static struct file *file_with_pages(unsigned int descriptor)
{
	struct file *file = fget(descriptor);

	if (!file || S_ISREG(file_inode(file)->i_mode) || S_ISBLK(file_inode(file)->i_mode))
		return file;
	fput(file);
	return NULL;
}

static void find_range(struct hfk_faultless *call, const struct read_call *read,
		       const unsigned long *arguments)
{
	loff_t size = i_size_read(call->file->f_mapping->host);
	loff_t offset = read->offset ? (loff_t)arguments[read->offset - 1] : -1;

	if (offset < 0)
		offset = READ_ONCE(call->file->f_pos);
	if (offset < 0 || offset >= size ||
	    (read->offset_pointer && arguments[read->offset_pointer - 1]))
		return;
	call->address = offset;
	call->length = min_t(u64, read->count ? arguments[read->count - 1] : 1, size - offset);
}

static bool is_in_read(struct hfk_faultless *call)
{
	const struct read_call *read = read_calls;
	unsigned long arguments[6];
	int number = hfk_native_syscall();
	struct file *target;

	while (read->number != number)
		if (++read == read_calls + ARRAY_SIZE(read_calls))
			return false;
	syscall_get_arguments(current, task_pt_regs(current), arguments);
	/* In a copy from one file to another, a wait may be for the writing. */
	target = read->target ? file_with_pages(arguments[read->target - 1]) : NULL;
	if (target) {
		fput(target);
		return false;
	}
	call->file = file_with_pages(arguments[read->file - 1]);
	if (!call->file)
		return false;
	call->via = HFK_VIA_READ;
	find_range(call, read, arguments);
	return true;
}

bool hfk_read_wait(struct hfk_faultless *call, struct pt_regs *regs)
{
	if (!is_in_read(call))
		return false;
	call->cause = HFK_CAUSE_FILE_READ;
	/* Direct I/O passes the page cache by. */
	if (!(call->file->f_flags & O_DIRECT) && hfk_is_refault(call->file->f_mapping))
		call->detail = HFK_READ_REFAULT;
	return true;
}

/* Faults read ahead too, and learn here whether those pages had been evicted. */
bool hfk_read_ahead(struct hfk_faultless *call, struct pt_regs *regs)
{
	const struct readahead_control *ahead = (void *)hfk_argument(regs, 1);
	struct address_space *pages = ahead->mapping;
	pgoff_t missing;
	void *entry;

	rcu_read_lock();
	missing = page_cache_next_miss(pages, ahead->_index, MAX_PAGES_AHEAD);
	rcu_read_unlock();
	entry = xa_load(&pages->i_pages, missing);
	if ((entry && !xa_is_value(entry)) ||
	    (loff_t)missing << PAGE_SHIFT >= i_size_read(pages->host))
		return false;
	hfk_refault_note(pages, entry);
	if (!hfk_read_wait(call, regs))
		return false;
	/* On overlayfs, the file that the program has open is not the one with the pages. */
	hfk_refault_note(call->file->f_mapping, entry);
	call->detail = xa_is_value(entry) ? HFK_READ_REFAULT : 0;
	return true;
}

/* A driver takes its buffer's pages in an ioctl, or as the buffer is mapped. */
bool hfk_shared_swap_in(struct hfk_faultless *call, struct pt_regs *regs)
{
	call->cause = HFK_CAUSE_SWAP_IN;
	if (is_in_read(call))
		return true;
	call->via = HFK_VIA_DRIVER;
	call->length = PAGE_SIZE;
	return hfk_current_ioctl() || hfk_native_syscall() == __NR_mmap;
}
