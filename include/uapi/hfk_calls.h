/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * Calls into libraries. The reader says which files it seeks. The module hands over
 * each such file that a watched process maps, and the reader places probes in it.
 */
#ifndef _UAPI_HFK_CALLS_H
#define _UAPI_HFK_CALLS_H

#include "hfk_records.h"

/* The limits of one session. */
#define HFK_MAX_SOUGHT 64
#define HFK_MAX_LIBRARIES 256
#define HFK_MAX_CALL_PROBES 4096
#define HFK_MAX_CALLERS 16384

/* The longest that a process waits for the probes of a library that it has mapped. */
#define HFK_HOLD_MS 2000
#define HFK_LIBRARY_NAME_SIZE 64
#define HFK_CALL_ADDRESSES 2
#define HFK_CALL_VALUES 5
#define HFK_MAX_ARGUMENT 16

struct hfk_sought {
	char prefix[HFK_LIBRARY_NAME_SIZE]; /* of a file's name; ends in NUL */
};

/* hfk_seek.flags. A file that is only named gets records, but is not handed over. */
#define HFK_SEEK_NAME_ONLY 0x1
#define HFK_SEEK_YIELDS 0x2 /* it is only named where libhfk-preload.so sees the calls */

struct hfk_seek {
	struct hfk_sought sought;
	__u32 flags;
	__u32 reserved;
};

/* No two libraries that are held at once have the same number modulo HFK_MAX_LIBRARIES. */
#define HFK_NO_LIBRARY 0xffffffff

struct hfk_found_library {
	__u32 library; /* libraries count from 0, until one is released */
	__s32 fd; /* for pread() only, since it may share the mapping's open file; or -errno */
	char name[HFK_LIBRARY_NAME_SIZE];
};

/* hfk_operand.flags */
#define HFK_OPERAND_INDIRECT 0x1 /* the word at @offset of what the argument points to */

/* An integer or pointer argument. What cannot be read without a fault is 0. */
struct hfk_operand {
	__u8 argument; /* from 1; 0 for none */
	__u8 flags;
	__u16 offset;
};

/* A smaller address is an offset into a buffer object. */
#define HFK_LOWEST_ADDRESS 0x10000

/* hfk_call_probe.flags */
#define HFK_PROBE_ENTRY_ONLY 0x1 /* recorded even inside another call */
#define HFK_PROBE_NEEDS_MEMORY 0x2 /* a call with no address in a mapping is left out */
#define HFK_PROBE_ALLOCATES 0x4 /* the function stores an address through its first argument */
#define HFK_PROBE_YIELDS 0x8 /* a process in which libhfk-preload.so sees the calls gets none */
#define HFK_PROBE_RATE_LIMITED 0x10 /* it leaves a process in which a thread calls too often */

struct hfk_call_probe {
	__u64 offset; /* of a function's first instruction, in the file */
	__u32 library;
	__u32 id; /* the reader's choice, which the records repeat */
	__u32 flags;
	struct hfk_operand addresses[HFK_CALL_ADDRESSES]; /* of a copy, the destination first */
	struct hfk_operand values[HFK_CALL_VALUES];
};

/* What lies at an address. */
enum hfk_memory {
	HFK_MEMORY_UNKNOWN = 0, /* nothing that the CPU can read, as at a device's address */
	HFK_MEMORY_PAGEABLE = 1,
	HFK_MEMORY_PINNED = 2,
	HFK_MEMORY_DRIVER = 3, /* a mapping of a device file */
};

/* hfk_record_call.flags */
#define HFK_CALL_UNTIMED 0x1 /* no breakpoint could be had, so no return will be recorded */
#define HFK_CALL_TO_HOST 0x2 /* of a probe's two addresses, only the first is host memory */
#define HFK_CALL_OTHER_NODE \
	0x4 /* the page at the address is on another NUMA node than the thread */
#define HFK_CALL_PRELOADED 0x8 /* libhfk-preload.so told of it, and of its return */
#define HFK_CALL_SEES_LAUNCHES 0x10 /* it has counted every launch since the previous call */

/* The entry of a thread's outermost traced call. The thread has left any earlier call. */
struct hfk_record_call {
	struct hfk_record header;
	__u32 probe;
	__u8 serial; /* which the call's return repeats */
	__u8 flags;
	__u8 memory; /* an hfk_memory: what lies at the address */
	union {
		__u8 node_number; /* that page's NUMA node plus 1, or 0 if it is unknown */
		__u8 reserved; /* the former name */
	};
	__u64 address; /* whichever of the probe's two is host memory; 0 if both are */
	__u64 values[HFK_CALL_VALUES];
};

/* hfk_record_return.flags */
#define HFK_RETURN_OTHER_STACK 0x1 /* the stack has moved, or this is another call's return */
#define HFK_RETURN_NONZERO 0x2 /* the call's result, as an int, is not 0 */
#define HFK_RETURN_PRELOADED HFK_CALL_PRELOADED

struct hfk_record_return {
	struct hfk_record header;
	__u64 address; /* that the call allocated, or 0 */
	__u8 serial;
	__u8 flags;
	__u8 reserved[6];
};

/* The kernel refuses prctl(HFK_PRCTL_CALL, message, size), but a recorder takes the message. */
#define HFK_PRCTL_CALL 0x68666b63
/* The same for a return, with no memory to read: prctl(HFK_PRCTL_RETURN, serial, flags, address). */
#define HFK_PRCTL_RETURN 0x68666b64
#define HFK_SYMBOL_SIZE 48
/* The library sees a process's calls until it resigns, by marking its code MADV_DONTDUMP. */
#define HFK_PRELOAD_FILE "libhfk-preload.so"

/* What libhfk-preload.so says of a call's entry or return. Any program may say anything. */
struct hfk_call_message {
	__u8 type; /* HFK_RECORD_CALL or HFK_RECORD_RETURN; or HFK_RECORD_LIBRARY, to resign */
	__u8 serial;
	__u8 flags; /* as in those records */
	__u8 reserved;
	__u32 launches; /* by the process, since its previous call */
	__u64 first_launch_ns; /* this and the next are how long ago */
	__u64 last_launch_ns;
	__u64 addresses[HFK_CALL_ADDRESSES]; /* for a return, the first is what was allocated */
	__u64 values[HFK_CALL_VALUES];
	char symbol[HFK_SYMBOL_SIZE];
};

/* Of a call's entry, the message has the end that is host memory as its first address. */
struct hfk_record_preloaded {
	struct hfk_record header;
	struct hfk_call_message message;
	__u8 memory; /* this and the next are as in hfk_record_call */
	__u8 node_number;
	__u8 reserved[6];
};

/* hfk_record_library.flags */
#define HFK_LIBRARY_IN_USE 0x1 /* the process was running with it before it was found */
#define HFK_LIBRARY_NOT_HELD 0x2 /* the process went on before its probes were placed */
#define HFK_LIBRARY_CHANGED 0x4 /* the file was written to, so its probes are left out */
#define HFK_LIBRARY_PAST_LIMIT 0x8 /* past HFK_MAX_LIBRARIES, so it has no number */
#define HFK_LIBRARY_PRELOADED 0x10 /* libhfk-preload.so sees the process's calls */
#define HFK_LIBRARY_DEBUGGED \
	0x20 /* the process is under a debugger or valgrind, and gets no probe */
#define HFK_LIBRARY_TOO_BUSY \
	0x40 /* a thread has passed the rate, and its probes leave the process */

/* The target's process maps a sought file. The record may be repeated. */
struct hfk_record_library {
	struct hfk_record_target process;
	__u32 library; /* or HFK_NO_LIBRARY */
	__u32 flags;
};

/* The whole of that record, unless the module is older than HFK_IOC_SEEK. */
struct hfk_record_named_library {
	struct hfk_record_library library;
	char name[HFK_LIBRARY_NAME_SIZE];
};

#endif
