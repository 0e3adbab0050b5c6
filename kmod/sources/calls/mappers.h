/* SPDX-License-Identifier: GPL-2.0 */
/* What must be known of the processes that map a file, before their code is changed. */
#ifndef HFK_SOURCES_CALLS_MAPPERS_H
#define HFK_SOURCES_CALLS_MAPPERS_H

#include <linux/fs.h>
#include <linux/mm.h>

static inline bool hfk_maps_code(const struct vm_area_struct *vma)
{
	return vma->vm_file && vma->vm_flags & VM_EXEC && S_ISREG(file_inode(vma->vm_file)->i_mode);
}

/* It lasts until the end of the RCU section. */
static inline const char *hfk_file_name(const struct file *file)
{
	return (const char *)READ_ONCE(file->f_path.dentry->d_name.name);
}

/* HFK_LIBRARY_PRELOADED, and HFK_LIBRARY_DEBUGGED for valgrind. Call with the mmap lock. */
u32 hfk_mapper_flags(struct mm_struct *mm);
/*
 * Waits until no process that maps @file holds its mmap lock for long. False at a fatal signal or
 * once @is_stopping. With NULL for that, nothing but half a minute ends the wait.
 */
bool hfk_mappers_await_idle(struct file *file, const bool *is_stopping);

#endif
