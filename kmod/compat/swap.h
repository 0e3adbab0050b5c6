/* SPDX-License-Identifier: GPL-2.0 */
/* What a page table entry stands for, if it is neither present nor empty. */
#ifndef HFK_COMPAT_SWAP_H
#define HFK_COMPAT_SWAP_H

#include <linux/mm.h>
#include <linux/swap.h>
#include <linux/swapops.h>

#include "hfk_features.h"

#ifdef HFK_HAVE_SOFTLEAF
#include <linux/leafops.h>

static inline bool hfk_pte_is_swapped(pte_t pte)
{
	return softleaf_is_swap(softleaf_from_pte(pte));
}

static inline bool hfk_pte_is_migrating(pte_t pte)
{
	return softleaf_is_migration(softleaf_from_pte(pte));
}

static inline bool hfk_pte_is_on_device(pte_t pte)
{
	return softleaf_is_device_private(softleaf_from_pte(pte));
}

static inline bool hfk_pmd_is_on_device(pmd_t pmd)
{
	return pmd_is_device_private_entry(pmd);
}

#else

static inline bool hfk_pte_is_swapped(pte_t pte)
{
	return !non_swap_entry(pte_to_swp_entry(pte));
}

static inline bool hfk_pte_is_migrating(pte_t pte)
{
	return is_migration_entry(pte_to_swp_entry(pte));
}

static inline bool hfk_pte_is_on_device(pte_t pte)
{
	return is_device_private_entry(pte_to_swp_entry(pte));
}

/* These kernels split a huge page before a device takes it. */
static inline bool hfk_pmd_is_on_device(pmd_t pmd)
{
	return false;
}

#endif
#endif
