/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the current process's memory, with no lock and no fault. */
#ifndef HFK_PROBE_USER_MEMORY_H
#define HFK_PROBE_USER_MEMORY_H

#include <linux/ptrace.h>

/* The page that was last read, which saves finding it again. It is ready for use when zeroed. */
struct hfk_user_page {
	struct page *page;
	unsigned long address;
};

/* Both copy up to the first absent page, and return the bytes copied. */
size_t hfk_copy_resident(void *to, unsigned long from, size_t size);
size_t hfk_user_page_copy(struct hfk_user_page *last, void *to, unsigned long from, size_t size);
void hfk_user_page_put(struct hfk_user_page *last);
/* NULL unless the current task is a program's thread, and they fit its memory. */
struct pt_regs *hfk_user_registers(void);

#endif
