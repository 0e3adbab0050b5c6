// SPDX-License-Identifier: GPL-2.0
/*
 * Whatever a program points to may be a device's registers, which a read would act on. Fast GUP
 * takes no lock, and gives only resident, ordinary memory.
 */
#include <linux/mm.h>
#include <linux/sched/task_stack.h>

#include "probe/user_memory.h"

void hfk_user_page_put(struct hfk_user_page *last)
{
	if (last->page)
		put_page(last->page);
	last->page = NULL;
}

static bool turn_to(struct hfk_user_page *last, unsigned long address)
{
	if (last->page && last->address == address)
		return true;
	hfk_user_page_put(last);
	last->address = address;
	if (get_user_pages_fast_only(address, 1, 0, &last->page) != 1)
		last->page = NULL;
	return last->page;
}

size_t hfk_user_page_copy(struct hfk_user_page *last, void *to, unsigned long from, size_t size)
{
	size_t copied = 0;

	while (copied < size && turn_to(last, (from + copied) & PAGE_MASK)) {
		size_t offset = offset_in_page(from + copied);
		size_t part = min_t(size_t, size - copied, PAGE_SIZE - offset);

		memcpy(to + copied, page_address(last->page) + offset, part);
		copied += part;
	}
	return copied;
}

size_t hfk_copy_resident(void *to, unsigned long from, size_t size)
{
	struct hfk_user_page last = {};

	size = hfk_user_page_copy(&last, to, from, size);
	hfk_user_page_put(&last);
	return size;
}

/* During an exec the registers are the old program's, and the memory the new one's. */
struct pt_regs *hfk_user_registers(void)
{
	if (!current->mm || current->in_execve || current->flags & (PF_KTHREAD | PF_IO_WORKER))
		return NULL;
	return task_pt_regs(current);
}
