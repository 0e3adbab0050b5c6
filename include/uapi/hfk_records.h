/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The records in hfkmod's rings. A record may grow at its end and new types
 * may appear, so step from one to the next by hfk_record.size.
 */
#ifndef _UAPI_HFK_RECORDS_H
#define _UAPI_HFK_RECORDS_H

#include <linux/types.h>

#define HFK_RECORD_ALIGN 8
#define HFK_COMM_SIZE 16
#define HFK_FENCE_NAME_SIZE 32
#define HFK_PATH_SIZE 1024
#define HFK_CGROUP_SIZE 256
#define HFK_MODULE_DATA_SIZE 512

enum hfk_record_type {
	HFK_RECORD_LOST = 1, /* hfk_record_lost: the ring was full */
	HFK_RECORD_MISSED = 2, /* hfk_record_lost: a probe could not run */
	HFK_RECORD_TASK = 3, /* hfk_record_task */
	HFK_RECORD_MAPPING = 4, /* hfk_record_mapping */
	HFK_RECORD_TIMELINE = 5, /* hfk_record_timeline */
	HFK_RECORD_FENCE_INIT = 6, /* hfk_record_fence_start */
	HFK_RECORD_FENCE_EMIT = 7, /* hfk_record_fence_start */
	HFK_RECORD_FENCE_ENABLE = 8, /* hfk_record_fence, as are the next six */
	HFK_RECORD_FENCE_SIGNAL = 9,
	HFK_RECORD_FENCE_DESTROY = 10,
	HFK_RECORD_WAIT_BEGIN = 11,
	HFK_RECORD_WAIT_END = 12,
	HFK_RECORD_SYNCOBJ_BEGIN = 13,
	HFK_RECORD_SYNCOBJ_END = 14,
	HFK_RECORD_PAGING = 15, /* hfk_record_paging */
	HFK_RECORD_SLEEP = 16, /* header only, as are the next three */
	HFK_RECORD_BLOCK = 17, /* a sleep that no signal interrupts */
	HFK_RECORD_EXEC = 18,
	HFK_RECORD_EXIT = 19,
	HFK_RECORD_WAKE = 20, /* hfk_record_target */
	HFK_RECORD_FORK = 21, /* hfk_record_target */
	HFK_RECORD_OPEN = 22, /* header only: watched from here, as it opens a GPU or its runtime */
	/* These two are also written for a program that competes with a watched thread for a CPU. */
	HFK_RECORD_RUN = 23, /* header only: the thread gets a CPU */
	HFK_RECORD_PREEMPT = 24, /* header only: it loses the CPU, and stays runnable */
	HFK_RECORD_SERVICE = 25, /* hfk_record_service */
	HFK_RECORD_WORK_DONE = 26, /* hfk_record_work */
	HFK_RECORD_FENCE_MEMBER = 27, /* hfk_record_fence: what the chain just created holds */
	HFK_RECORD_MODULE = 28, /* hfk_record_module */
	HFK_RECORD_FORMAT = 29, /* hfk_record_format */
	HFK_RECORD_LIMIT = 30, /* hfk_record_limit */
	HFK_RECORD_STACK = 31, /* hfk_record_stack, in hfk_stacks.h */
	HFK_RECORD_OWNER = 32, /* hfk_record_target: whose memory the next module record is about */
	HFK_RECORD_CALL = 33, /* this and the next two are in hfk_calls.h */
	HFK_RECORD_RETURN = 34,
	HFK_RECORD_LIBRARY = 35,
	HFK_RECORD_RANGE = 36, /* hfk_record_range */
	HFK_RECORD_PRELOADED = 37, /* hfk_record_preloaded, in hfk_calls.h */
	HFK_RECORD_PYTHON_CODE = 38, /* this and the next two are in hfk_stacks.h */
	HFK_RECORD_PYTHON_STACK = 39,
	HFK_RECORD_PYTHON_SAMPLE = 40,
	/* From 0x70, the numbers are kept for what the recorder adds to a capture. */
};

/* hfk_record.flags */
#define HFK_CONTEXT_INTERRUPT 0x1 /* belongs to no thread; tid is 0 */
#define HFK_CONTEXT_WATCHED 0x2 /* the session records this thread's paging */
#define HFK_CONTEXT_KERNEL 0x4 /* a kernel thread */
/* These tell why a watched thread leaves its CPU. */
#define HFK_CONTEXT_THROTTLED 0x8 /* its cgroup has used up its CPU quota */
#define HFK_CONTEXT_MUTEX 0x10 /* it waits for a mutex of the C library */
#define HFK_CONTEXT_RECEIVING 0x20 /* it waits for data from a socket or a file */
#define HFK_CONTEXT_TRACER 0x40 /* it waits only because hfkmod traces calls */

struct hfk_record {
	__u16 size; /* with this header; a multiple of HFK_RECORD_ALIGN */
	__u8 type;
	__u8 flags;
	__u32 tid; /* in the host's pid namespace */
	__u64 time; /* CLOCK_MONOTONIC, in ns */
};

/* The header holds the time of the first loss, so it sorts before the gap. */
struct hfk_record_lost {
	struct hfk_record header;
	__u64 count;
	__u64 until;
};

/*
 * Tasks, mappings, timelines, formats, limits and stacks are named before the first
 * record that refers to them, and again after each flush. A mapping or a limit is
 * named when the call begins, so perhaps in another ring and many flushes earlier.
 */
struct hfk_record_task {
	struct hfk_record header; /* tid is the task that is named */
	__u64 start_time; /* tells a reused tid apart */
	__u32 tgid;
	__u32 reader_tid; /* in the opener's pid namespace; 0 if not visible */
	__u32 reader_tgid;
	__u32 inner_tgid; /* in the task's own pid namespace */
	char comm[HFK_COMM_SIZE];
	char process_comm[HFK_COMM_SIZE];
	/* Its cgroup2 path may follow: at most HFK_CGROUP_SIZE bytes that end in NUL. */
};

/* The whole of that record, for a task in another pid namespace than the opener. */
struct hfk_record_contained_task {
	struct hfk_record_task task;
	char cgroup[HFK_CGROUP_SIZE];
	__u32 inner_tid; /* in the task's own pid namespace */
	__u32 reserved;
};

/* hfk_record_mapping.mode */
#define HFK_MAPPING_READ 0x1
#define HFK_MAPPING_WRITE 0x2
#define HFK_MAPPING_EXEC 0x4
#define HFK_MAPPING_SHARED 0x8
#define HFK_MAPPING_FILE 0x10
#define HFK_MAPPING_PROGRAM 0x20 /* the file that the process executes */

/* A file that is read, and not mapped, lies from 0 to its size. */
struct hfk_record_mapping {
	struct hfk_record header;
	__u64 id;
	__u64 start;
	__u64 end;
	__u64 offset; /* of start in the file, in bytes */
	__u64 inode;
	__u32 device; /* encoded as st_dev */
	__u32 mode;
	__u32 owner_tgid; /* the process whose address space holds the mapping */
	__u32 reserved;
	char name[]; /* ends in NUL; at most HFK_PATH_SIZE bytes */
};

struct hfk_record_timeline {
	struct hfk_record header;
	__u64 id;
	char driver[HFK_FENCE_NAME_SIZE];
	char name[HFK_FENCE_NAME_SIZE];
};

struct hfk_record_fence {
	struct hfk_record header;
	__u64 id; /* a keyed hash of the address, which is reused after destroy */
	__u64 context;
	__u64 seqno;
};

/* hfk_record_fence_start.flags */
#define HFK_FENCE_LAZY 0x1 /* unless enabled, it signals only when it is polled */
#define HFK_FENCE_UNASKED 0x2 /* made in a fault or an exit, and not in a system call */

struct hfk_record_fence_start {
	struct hfk_record_fence fence;
	__u64 timeline; /* 0 at emit */
	__u32 ioctl; /* that the thread is in, or 0 */
	__u32 flags;
};

/* Why a thread paged. */
enum hfk_cause {
	HFK_CAUSE_SWAP_IN = 0,
	HFK_CAUSE_FILE_READ = 1,
	HFK_CAUSE_FILE_MAP = 2,
	HFK_CAUSE_FIRST_TOUCH = 3,
	HFK_CAUSE_HUGE_PAGE = 4,
	HFK_CAUSE_COPY_ON_WRITE = 5,
	HFK_CAUSE_DEVICE_MAP = 6,
	HFK_CAUSE_USERFAULTFD = 7,
	HFK_CAUSE_NUMA = 8,
	HFK_CAUSE_MIGRATION = 9,
	HFK_CAUSE_FILE_WRITE = 10,
	HFK_CAUSE_RECLAIM = 11,
	HFK_CAUSE_COMPACTION = 12,
	HFK_CAUSE_MEMORY_LIMIT = 13,
	HFK_CAUSE_MMAP_LOCK = 14,
	HFK_CAUSE_PINNING = 15,
	HFK_CAUSE_INVALIDATION = 16,
	HFK_CAUSE_FAULT_SERVICE = 17, /* in no record: the reader tells it from a driver's events */
	HFK_CAUSE_BUFFER_MOVE = 18,
	HFK_CAUSE_UNKNOWN = 19, /* in no record: a fault that tracefs cannot tell more of */
	HFK_CAUSE_FORK = 20,
	HFK_CAUSE_UNMAP = 21,
	HFK_CAUSE_BUFFER_ALLOC = 22,
	HFK_CAUSE_SWAP_OUT = 23,
	HFK_CAUSE_DEVICE_MIGRATION = 24,
};

/* Why an MMU notifier was called. */
enum hfk_reason {
	HFK_REASON_UNKNOWN = 0, /* the thread only waited for another's invalidation */
	HFK_REASON_UNMAP = 1,
	HFK_REASON_MIGRATION = 2,
	HFK_REASON_RECLAIM = 3,
	HFK_REASON_NUMA = 4,
	HFK_REASON_PROTECTION = 5,
	HFK_REASON_DISCARD = 6,
	HFK_REASON_DEVICE_MIGRATION = 7, /* to or from a device's own memory */
};

/* Who asked for the page. */
enum hfk_via {
	HFK_VIA_CPU = 0,
	HFK_VIA_PIN = 1,
	HFK_VIA_HMM = 2,
	HFK_VIA_DEVICE = 3, /* in no record: the reader tells it from HFK_RECORD_SERVICE */
	HFK_VIA_READ = 4, /* this and the next take no fault */
	HFK_VIA_DRIVER = 5,
};

/* The detail of a file-read whose pages had been evicted. */
#define HFK_READ_REFAULT 1

/*
 * Adjacent faults, or timed calls, of one thread. The header holds the end of the last
 * fault or call. The first may enclose earlier records, whose time is then in both.
 */
struct hfk_record_paging {
	struct hfk_record header;
	__u64 mapping; /* 0 for none */
	__u64 address; /* whole pages, from the lowest fault to the highest; for a read, the offset */
	__u64 length; /* with HFK_VIA_DRIVER, the bytes of the buffers, which have no address */
	__u64 span; /* ns from the begin of the first to the end of the last */
	__u32 gaps; /* ns of the span that lay between faults */
	__u32 ioctl; /* that the thread is in, or 0 */
	__u16 faults; /* as getrusage counts: a retried fault is one */
	__u16 major;
	__u8 cause;
	__u8 via;
	__u8 detail; /* the order of reclaim and compaction, an hfk_reason, or HFK_READ_REFAULT */
	__u8 reserved;
};

/* The long form of HFK_RECORD_PAGING, told by its size. Ids are 0 for none. */
struct hfk_record_long_paging {
	struct hfk_record_paging paging;
	__u64 stack;
	__u64 limit;
	__u64 work; /* that an invalidation queued */
	__u32 owner_tgid; /* whose memory an invalidation was in */
	__u16 calls;
	__u16 failures; /* compaction found no page; HMM asked for a retry */
};

/* A memory cgroup that reclaimed. */
struct hfk_record_limit {
	struct hfk_record header;
	__u64 id;
	__u64 max; /* in bytes; all ones if there is none */
	__u64 high;
	char cgroup[HFK_CGROUP_SIZE];
};

/* Work that an invalidation queued has run, and is not queued again. */
struct hfk_record_work {
	struct hfk_record header;
	__u64 work;
	__u64 ns; /* that its last run took */
};

/* The layout of a module's event, in the syntax of tracefs's format files. */
struct hfk_record_format {
	struct hfk_record header;
	__u64 id;
	char text[]; /* ends in NUL */
};

/* A module's own trace record. Its pointers are hashed, as a fence's id is. */
struct hfk_record_module {
	struct hfk_record header;
	__u64 format;
	__u32 ioctl; /* that the thread is in, or 0 */
	__u32 size; /* of the data; at most HFK_MODULE_DATA_SIZE */
	__u8 data[];
};

struct hfk_record_target {
	struct hfk_record header;
	__u32 target_tid; /* the thread that is woken or created */
	__u32 reserved;
};

/* A kernel worker begins to fault in the target's memory. Its pinning record is the end. */
struct hfk_record_service {
	struct hfk_record_target owner;
	__u64 mapping;
};

#define HFK_RANGE_TEXT_SIZE 128
/* The kernel refuses prctl(HFK_PRCTL_RANGE, text, length), but a recorder takes the text. */
#define HFK_PRCTL_RANGE 0x68666b72

/*
 * What a thread gave to trace_marker or that prctl(). The record ends with the text, which is
 * padded with NULs. The text is left out if it was not in memory.
 */
struct hfk_record_range {
	struct hfk_record header;
	char text[HFK_RANGE_TEXT_SIZE];
};

#endif
