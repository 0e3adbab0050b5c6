/* SPDX-License-Identifier: LGPL-2.1 */
/* Finds a release's layout, and reads its tables of lines. */
#ifndef HFK_RECORD_PYTHON_LAYOUT_H
#define HFK_RECORD_PYTHON_LAYOUT_H

#include "shared/python.h"

#include "base/base.h"

/* NULL for a release that is not known. */
const struct hfk_python_layout *hfk_python_layout(unsigned int minor);
/* The line of the instruction at @offset in the bytecode, or 0 if it has none. */
u32 hfk_python_line(const struct hfk_python_layout *layout, const u8 *table, size_t size,
		    u32 first_line, u64 offset);

#endif
