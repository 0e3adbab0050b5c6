/* SPDX-License-Identifier: GPL-2.0 */
/* The uprobes in one file, for one session. The session's lock for calls serialises these. */
#ifndef HFK_SOURCES_CALLS_CALLS_H
#define HFK_SOURCES_CALLS_CALLS_H

#include <linux/fs.h>
#include <linux/list.h>
#include <linux/mm.h>

#include "uapi/hfk.h"

struct hfk_uprobed_file {
	struct file *file; /* a mapping's file, which on overlayfs is the layer's */
	unsigned int session_number;
	u32 number;
	char name[HFK_LIBRARY_NAME_SIZE];
	const bool *is_stopping; /* the session's, which ends a wait to place a probe */
	loff_t size; /* size and written_ns are from when the file was found */
	u64 written_ns;
	struct list_head probes;
};

void hfk_uprobed_file_init(struct hfk_uprobed_file *probed, struct file *file);
bool hfk_uprobed_file_changed(const struct hfk_uprobed_file *probed);
int hfk_calls_place(struct hfk_uprobed_file *probed, const struct hfk_call_probe *request);
/* Writes the breakpoints into processes that came to be watched after they mapped the file. */
void hfk_calls_reapply(struct hfk_uprobed_file *probed);
/* Moves the file's probes to @removed, for hfk_calls_free(). After that the file can be put. */
void hfk_calls_remove(struct hfk_uprobed_file *probed, struct list_head *removed);
void hfk_calls_free(struct list_head *removed);
/* Whether the current task is writing or removing breakpoints, and whether any task is. */
bool hfk_is_writing_probes(void);
bool hfk_probes_are_changing(void);
/* Says that @task's process maps the file. Call with interrupts off. */
void hfk_emit_library(unsigned int session_number, struct task_struct *task, u32 number,
		      const char *name, u32 flags);

/* Whether the current task's fault is caused only by hfkmod's uprobes. For any context. */
static inline bool hfk_is_uprobe_fault(const struct vm_area_struct *vma)
{
	/* Only the page on which probed instructions are stepped looks like this. */
	if (!vma->vm_file)
		return (vma->vm_flags & (VM_IO | VM_EXEC)) == (VM_IO | VM_EXEC);
	return vma->vm_mm != current->mm && hfk_is_writing_probes();
}

#endif
