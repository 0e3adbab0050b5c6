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
/* The id of a file that the current thread reads. */
u64 hfk_file_name(unsigned int sessions, struct file *file);
/* The same, from hfk_file_describe(). */
u64 hfk_described_file_name(unsigned int sessions, struct hfk_record_mapping *record);

static __always_inline u64 hfk_key_add_inode(u64 key, const struct inode *inode)
{
	return hfk_key_add(hfk_key_add(key, inode->i_ino),
			   (u64)inode->i_sb->s_dev << 32 | inode->i_generation);
}

/* The id is a hash of the description, so it holds on whichever CPU the fault ends. */
static __always_inline u64 hfk_mapping_name(unsigned int sessions, struct vm_area_struct *vma,
					    pid_t owner_tgid)
{
	const vm_flags_t mode_flags = VM_READ | VM_WRITE | VM_EXEC | VM_MAYSHARE;
	u64 id = hfk_key_add(vma->vm_start | (vma->vm_flags & mode_flags), (u64)owner_tgid << 40);

	id = hfk_key_add(id, vma->vm_end);
	if (vma->vm_file)
		id = hfk_key_add_inode(hfk_key_add(id, vma->vm_pgoff), file_inode(vma->vm_file));
	sessions = hfk_lacking_name(sessions, id);
	return unlikely(sessions) ? hfk_mapping_emit(sessions, id, vma, owner_tgid) : id;
}

#endif
