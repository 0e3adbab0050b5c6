/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What each file's latest missing page showed. Only a page that is still missing tells whether it
 * had been evicted, and most waits are for pages that are already on their way.
 */
#ifndef HFK_MM_REFAULT_H
#define HFK_MM_REFAULT_H

#include <linux/fs.h>

/* @entry is what the page cache has in the place of a missing page. */
void hfk_refault_note(const struct address_space *file, const void *entry);
/* In these two, @file is only compared, so it may have been freed. */
bool hfk_is_refault(const struct address_space *file);
bool hfk_missed_a_page_since(const struct address_space *file, u64 time);

#endif
