/* SPDX-License-Identifier: GPL-2.0 */
/* The id by which a paging record refers to its mapping. */
#ifndef HFK_SOURCES_MAPPING_NAME_H
#define HFK_SOURCES_MAPPING_NAME_H

#include <linux/fs.h>
#include <linux/mm.h>

#include "core/emit.h"

int hfk_mapping_prepare(void);
void hfk_mapping_release(void);
/* Returns @id. */
u64 hfk_mapping_emit(unsigned int sessions, u64 id, struct vm_area_struct *vma, pid_t owner_tgid);

/* The id is a hash of the description, so it holds on whichever CPU the fault ends. */
static __always_inline u64 hfk_mapping_name(unsigned int sessions, struct vm_area_struct *vma,
					    pid_t owner_tgid)
{
	const vm_flags_t mode_flags = VM_READ | VM_WRITE | VM_EXEC | VM_MAYSHARE;
	u64 id = hfk_key_add(vma->vm_start | (vma->vm_flags & mode_flags), (u64)owner_tgid << 40);

	id = hfk_key_add(id, vma->vm_end);
	if (vma->vm_file) {
		const struct inode *inode = file_inode(vma->vm_file);

		id = hfk_key_add(id, vma->vm_pgoff);
		id = hfk_key_add(id, inode->i_ino);
		id = hfk_key_add(id, (u64)inode->i_sb->s_dev << 32 | inode->i_generation);
	}
	sessions = hfk_lacking_name(sessions, id);
	return unlikely(sessions) ? hfk_mapping_emit(sessions, id, vma, owner_tgid) : id;
}

#endif
