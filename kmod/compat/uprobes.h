/* SPDX-License-Identifier: GPL-2.0 */
/* The differences between kernels' uprobes, and between machines' calling conventions. */
#ifndef HFK_COMPAT_UPROBES_H
#define HFK_COMPAT_UPROBES_H

#include <linux/fs.h>
#include <linux/hw_breakpoint.h>
#include <linux/mm.h>
#include <linux/ptrace.h>
#include <linux/sched/coredump.h>
#include <linux/uaccess.h>
#include <linux/uprobes.h>

#include "compat/backports.h"
#include "hfk_features.h"

/* The last parameters of a consumer's handler and of its filter. */
#ifdef HFK_HAVE_UPROBE_HANDLER_DATA
#define HFK_UPROBE_REGS struct pt_regs *regs, __u64 *data
#else
#define HFK_UPROBE_REGS struct pt_regs *regs
#endif
#ifdef HFK_HAVE_UPROBE_FILTER_CONTEXT
#define HFK_UPROBE_MM enum uprobe_filter_ctx context, struct mm_struct *mm
#else
#define HFK_UPROBE_MM struct mm_struct *mm
#endif

struct hfk_uprobe {
	struct uprobe_consumer consumer;
	struct inode *inode;
	loff_t offset;
	struct uprobe *handle;
};

static inline int hfk_uprobe_register(struct hfk_uprobe *probe)
{
#ifdef HFK_HAVE_UPROBE_UNREGISTER_SYNC
	probe->handle = uprobe_register(probe->inode, probe->offset, 0, &probe->consumer);
	return PTR_ERR_OR_ZERO(probe->handle);
#else
	return uprobe_register(probe->inode, probe->offset, &probe->consumer);
#endif
}

/* The handler may run on until hfk_uprobes_synchronize(). */
static inline void hfk_uprobe_unregister(struct hfk_uprobe *probe)
{
#ifdef HFK_HAVE_UPROBE_UNREGISTER_SYNC
	uprobe_unregister_nosync(probe->handle, &probe->consumer);
#else
	uprobe_unregister(probe->inode, probe->offset, &probe->consumer);
#endif
}

static inline void hfk_uprobes_synchronize(void)
{
#ifdef HFK_HAVE_UPROBE_UNREGISTER_SYNC
	uprobe_unregister_sync();
#endif
}

static inline bool hfk_has_uprobes(struct mm_struct *mm)
{
#ifdef HFK_HAVE_MM_FLAGS_TEST
	return mm_flags_test(MMF_HAS_UPROBES, mm);
#else
	return test_bit(MMF_HAS_UPROBES, &mm->flags);
#endif
}

static inline u64 hfk_inode_written_ns(const struct inode *inode)
{
#ifdef HFK_HAVE_INODE_GET_MTIME
	struct timespec64 time = inode_get_mtime(inode);
#else
	struct timespec64 time = inode->i_mtime;
#endif

	return timespec64_to_ns(&time);
}

/*
 * A file through which the reader can read a mapped @file. That is @file itself, since FUSE and NFS
 * may refuse root a new open, but a backing file of overlayfs must not get a descriptor.
 */
static inline struct file *hfk_file_to_share(struct file *file)
{
#ifdef HFK_HAVE_FILE_USER_PATH
	if (file->f_mode & FMODE_BACKING)
		return dentry_open(&file->f_path, O_RDONLY | O_LARGEFILE, file->f_cred);
#endif
	return get_file(file);
}

/* 0 where the read would fault: tracing must not do the program's paging for it. */
static inline u64 hfk_user_word(unsigned long address)
{
	u64 word;

	return copy_from_user_nofault(&word, (const void __user *)address, sizeof(word)) ? 0 : word;
}

#ifdef CONFIG_X86_64

#define HFK_BREAKPOINT_LENGTH sizeof(long)
/* The bytes that a call puts on the stack. */
#define HFK_CALL_PUSHES 8

/*
 * Whether the thread has entered the kernel by a breakpoint instruction. That has moved the
 * instruction pointer on, until uprobes moves it back.
 */
static inline bool hfk_is_at_breakpoint(struct pt_regs *regs)
{
	u8 code[2];

	return !copy_from_user_nofault(code, (const void __user *)regs->ip - 1, sizeof(code)) &&
	       (code[0] == UPROBE_SWBP_INSN || code[1] == UPROBE_SWBP_INSN);
}

/* Call this and the next at a function's first instruction. @index counts from 0. */
static inline u64 hfk_user_argument(struct pt_regs *regs, unsigned int index)
{
	const u64 first[] = { regs->di, regs->si, regs->dx, regs->cx, regs->r8, regs->r9 };

	if (index < ARRAY_SIZE(first))
		return first[index];
	return hfk_user_word(regs->sp + HFK_CALL_PUSHES + 8 * (index - ARRAY_SIZE(first)));
}

static inline u64 hfk_user_return_address(struct pt_regs *regs)
{
	return hfk_user_word(regs->sp);
}

#else

#define HFK_BREAKPOINT_LENGTH HW_BREAKPOINT_LEN_4
#define HFK_CALL_PUSHES 0

static inline bool hfk_is_at_breakpoint(struct pt_regs *regs)
{
#if defined(CONFIG_ARM64) && defined(CONFIG_UPROBES)
	return (u32)hfk_user_word(regs->pc) == (__force u32)UPROBE_SWBP_INSN;
#else
	return false;
#endif
}

static inline u64 hfk_user_argument(struct pt_regs *regs, unsigned int index)
{
#ifdef CONFIG_ARM64
	return index < 8 ? regs->regs[index] : hfk_user_word(regs->sp + 8 * (index - 8));
#else
	return 0;
#endif
}

static inline u64 hfk_user_return_address(struct pt_regs *regs)
{
#ifdef CONFIG_ARM64
	return procedure_link_pointer(regs);
#else
	return 0;
#endif
}

#endif
#endif
