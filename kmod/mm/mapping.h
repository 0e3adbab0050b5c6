/* SPDX-License-Identifier: GPL-2.0 */
/* What a session's record and a trace event say of a mapping. */
#ifndef HFK_MM_MAPPING_H
#define HFK_MM_MAPPING_H

#include <linux/mm.h>

#include "uapi/hfk_records.h"

/* Fills in all of @record but its id. @name_size is a multiple of HFK_RECORD_ALIGN. */
void hfk_mapping_describe(struct hfk_record_mapping *record, size_t name_size,
			  struct vm_area_struct *vma, pid_t owner_tgid);

#endif
