/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* The record that names a call stack. Only a session that asks for stacks gets it. */
#ifndef _UAPI_HFK_STACKS_H
#define _UAPI_HFK_STACKS_H

#include "hfk_records.h"

#define HFK_STACK_MAX_REGISTERS 32
#define HFK_STACK_MAX_USER_SIZE 32768
#define HFK_STACK_MAX_KERNEL_SIZE 2048

/* hfk_record_stack.flags */
#define HFK_STACK_CROWDED 0x1 /* the ring had no room for the whole stack */
#define HFK_STACK_KERNEL_CUT 0x2 /* the kernel's outermost frames are left out */

/*
 * The data is, in this order:
 *  - the thread's user registers, by their DWARF numbers;
 *  - the kernel's frames, the innermost first, as lines of "symbol" or
 *    "symbol [module]", padded with NULs;
 *  - the user stack, from user_address upwards.
 * A kernel thread, or a process that is not watched, has only the kernel's frames.
 */
struct hfk_record_stack {
	struct hfk_record header; /* tid is the thread whose stack it is */
	__u64 id;
	__u64 ip; /* in user space, or 0 */
	__u64 user_address; /* the stack pointer, or a little below it */
	__u32 tgid;
	__u16 machine; /* as in ELF; 0 if hfkmod cannot read this program's registers */
	__u16 flags;
	__u16 register_count;
	__u16 kernel_size; /* in bytes, as is the next; multiples of HFK_RECORD_ALIGN */
	__u16 user_size;
	__u16 reserved;
	__u64 data[];
};

#define HFK_PYTHON_MAX_FRAMES 128
#define HFK_PYTHON_CODE_SIZE 144

enum hfk_python_part {
	HFK_PYTHON_NAME,
	HFK_PYTHON_FILE,
	HFK_PYTHON_LINE_TABLE,
	HFK_PYTHON_PARTS,
};

/* Names a code object of CPython. The data is a copy of the start of each part's object. */
struct hfk_record_python_code {
	struct hfk_record header;
	__u64 id;
	__u64 address;
	__u8 code[HFK_PYTHON_CODE_SIZE];
	__u16 sizes[HFK_PYTHON_PARTS]; /* multiples of HFK_RECORD_ALIGN */
	__u16 reserved;
	__u8 data[];
};

struct hfk_python_frame {
	__u64 code; /* an id */
	__u64 instruction; /* the frame's own field */
};

/* With the source "python-samples", each sample of a perf event with this config1 gets a record. */
#define HFK_SAMPLE_MARK 0x68666b73616d706cULL

/*
 * A thread's Python frames, the innermost first. As a HFK_RECORD_PYTHON_STACK it precedes the stack
 * that has its id. As a HFK_RECORD_PYTHON_SAMPLE it precedes a sample of perf's.
 */
struct hfk_record_python_stack {
	struct hfk_record header; /* tid is the thread whose stack it is */
	__u64 id;
	__u32 tgid;
	__u16 minor; /* a release of Python 3 whose threads and frames are laid out as these were */
	__u16 is_cut; /* outer frames are left out */
	struct hfk_python_frame frames[];
};

#endif
