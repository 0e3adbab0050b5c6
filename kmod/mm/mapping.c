// SPDX-License-Identifier: GPL-2.0
/* Describes a mapping, which the caller holds locked, or a file that is being read. */
#include <linux/dcache.h>
#include <linux/kdev_t.h>

#include "compat/compat.h"
#include "mm/mapping.h"

static const char *anonymous_name(struct vm_area_struct *vma)
{
	const struct mm_struct *mm = vma->vm_mm;

	if (vma->vm_ops)
		return "[vdso]";
	if (vma->vm_start < mm->brk && vma->vm_end > mm->start_brk)
		return "[heap]";
	return vma->vm_flags & VM_GROWSDOWN ? "[stack]" : "[anon]";
}

/* d_path() may take spinlocks. A thread that pages holds none, since paging sleeps. */
static const char *file_name(struct file *file, char *buffer, size_t size)
{
	const struct path *path = hfk_file_path(file);
	/* An exiting task has no root to resolve against. */
	const char *name = current->fs ? d_path(path, buffer, size) : ERR_PTR(-ENOENT);

	if (!IS_ERR(name))
		return name;
	snprintf(buffer, size, ".../%pd", path->dentry);
	return buffer;
}

static u32 mode_of(const struct vm_area_struct *vma)
{
	return (vma->vm_flags & VM_READ ? HFK_MAPPING_READ : 0) |
	       (vma->vm_flags & VM_WRITE ? HFK_MAPPING_WRITE : 0) |
	       (vma->vm_flags & VM_EXEC ? HFK_MAPPING_EXEC : 0) |
	       (vma->vm_flags & VM_MAYSHARE ? HFK_MAPPING_SHARED : 0);
}

static void describe_inode(struct hfk_record_mapping *record, const struct inode *inode)
{
	record->inode = inode->i_ino;
	record->device = new_encode_dev(inode->i_sb->s_dev);
	record->mode |= HFK_MAPPING_FILE;
}

static void describe_mapped_file(struct hfk_record_mapping *record,
				 const struct vm_area_struct *vma)
{
	const struct path *path = hfk_file_path(vma->vm_file);
	const struct file *program;

	describe_inode(record, file_inode(vma->vm_file));
	record->offset = (u64)vma->vm_pgoff << PAGE_SHIFT;
	rcu_read_lock();
	/* By dentry: on overlayfs the mapping holds another struct file. */
	program = rcu_dereference(vma->vm_mm->exe_file);
	if (program && READ_ONCE(program->f_path.dentry) == path->dentry)
		record->mode |= HFK_MAPPING_PROGRAM;
	rcu_read_unlock();
}

/* @name may lie in the record's own room for it. */
static void set_name(struct hfk_record_mapping *record, size_t name_size, const char *name)
{
	size_t length = strnlen(name, name_size - 1);
	size_t padded = ALIGN(length + 1, HFK_RECORD_ALIGN);

	memmove(record->name, name, length);
	memset(record->name + length, 0, padded - length);
	record->header.size = sizeof(*record) + padded;
}

void hfk_mapping_describe(struct hfk_record_mapping *record, size_t name_size,
			  struct vm_area_struct *vma, pid_t owner_tgid)
{
	const char *name;

	*record = (struct hfk_record_mapping){
		.header.type = HFK_RECORD_MAPPING,
		.start = vma->vm_start,
		.end = vma->vm_end,
		.mode = mode_of(vma),
		.owner_tgid = owner_tgid,
	};
	if (vma->vm_file) {
		describe_mapped_file(record, vma);
		name = file_name(vma->vm_file, record->name, name_size);
	} else {
		name = anonymous_name(vma);
	}
	set_name(record, name_size, name);
}

void hfk_file_describe(struct hfk_record_mapping *record, size_t name_size, struct file *file)
{
	*record = (struct hfk_record_mapping){
		.header.type = HFK_RECORD_MAPPING,
		.end = max_t(loff_t, i_size_read(file->f_mapping->host), 1),
		.mode = HFK_MAPPING_READ,
		.owner_tgid = current->tgid,
	};
	describe_inode(record, file_inode(file));
	set_name(record, name_size, file_name(file, record->name, name_size));
}
