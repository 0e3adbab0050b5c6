/* SPDX-License-Identifier: GPL-2.0 */
/* What a session's record and a trace event say of a mapping. */
#ifndef HFK_MM_MAPPING_H
#define HFK_MM_MAPPING_H

#include <linux/mm.h>

#include "uapi/hfk_records.h"

/* For a description that is kept through a call, since the mapping may be gone by the return. */
#define HFK_KEPT_NAME_SIZE 256

/* @record ends in its name, which lies in the rest of the room. */
union hfk_named_mapping {
	struct hfk_record_mapping record;
	u8 room[sizeof(struct hfk_record_mapping) + HFK_KEPT_NAME_SIZE];
};

/* Fills in all of @record but its id. @name_size is a multiple of HFK_RECORD_ALIGN. */
void hfk_mapping_describe(struct hfk_record_mapping *record, size_t name_size,
			  struct vm_area_struct *vma, pid_t owner_tgid);
/* The same for a file that the current thread reads. */
void hfk_file_describe(struct hfk_record_mapping *record, size_t name_size, struct file *file);

#endif
