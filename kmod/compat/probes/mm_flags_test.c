// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>

static bool __maybe_unused probe(struct mm_struct *mm)
{
	return mm_flags_test(0, mm);
}
