/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The ioctls and mappings of /dev/hfk. One open is one session:
 * START, mmap each ring, WATCH, then FLUSH and read in a loop, then STOP.
 * Reserved fields must be zero.
 */
#ifndef _UAPI_HFK_H
#define _UAPI_HFK_H

#include <linux/ioctl.h>
#include <linux/types.h>

#include "hfk_calls.h"
#include "hfk_records.h"

#define HFK_DEVICE_PATH "/dev/hfk"

/* Changes only if an existing reader would misread the module. */
#define HFK_ABI_VERSION 1

#define HFK_MAX_SESSIONS 8
#define HFK_MAX_MAJORS 16
#define HFK_MIN_RING_SIZE (1UL << 12)
#define HFK_MAX_RING_SIZE (1UL << 28)

enum hfk_source_id {
	HFK_SOURCE_TASKS = 0, /* always on: children inherit the watch */
	HFK_SOURCE_SLEEPS = 1,
	HFK_SOURCE_PAGING = 2, /* implies SLEEPS */
	HFK_SOURCE_FENCES = 3,
	HFK_SOURCE_SYNCOBJ = 4,
	HFK_SOURCE_DEVICES = 5, /* watch whoever opens one of hfk_start.majors */
	HFK_SOURCE_CGROUPS = 6, /* for HFK_IOC_WATCH_CGROUP */
	HFK_SOURCE_MODULES = 7, /* implies FENCES; pins the modules whose events it takes */
	HFK_SOURCE_RECLAIM = 8, /* this and all up to STACKS imply PAGING */
	HFK_SOURCE_COMPACTION = 9,
	HFK_SOURCE_MEMORY_LIMIT = 10,
	HFK_SOURCE_NUMA = 11,
	HFK_SOURCE_MIGRATION = 12,
	HFK_SOURCE_MMAP_LOCK = 13,
	HFK_SOURCE_PINNING = 14,
	HFK_SOURCE_INVALIDATION = 15,
	HFK_SOURCE_STACKS = 16,
	HFK_SOURCE_CALLS = 17, /* it traces nothing until a library is sought */
	HFK_SOURCE_RANGES = 18, /* implies no other source */
	HFK_SOURCE_READS = 19, /* this and all up to BUFFERS imply PAGING */
	HFK_SOURCE_SHARED_SWAP = 20,
	HFK_SOURCE_FORK = 21,
	HFK_SOURCE_UNMAP = 22,
	HFK_SOURCE_IO_URING = 23,
	HFK_SOURCE_BUFFERS = 24,
	HFK_SOURCE_PYTHON_SAMPLES = 25, /* see HFK_SAMPLE_MARK */
};

struct hfk_version {
	__u32 abi;
	__u32 sources; /* how many sources the module has */
	char release[24];
};

/* hfk_start.flags */
#define HFK_START_WATCH_ALL 0x1
#define HFK_START_SMALL_OFFLINE 0x2 /* where many CPUs are offline, their rings are smaller */

struct hfk_start {
	__u32 abi;
	__u32 flags;
	__u32 sources; /* a bit per source: in, wanted; out, attached */
	__u32 ring_size; /* per CPU: a power of two, and at least a page */
	__u16 majors[HFK_MAX_MAJORS]; /* character devices; 0 is unused */
	__u32 cpus; /* out: ring numbers lie below this, perhaps with holes */
	__u32 reserved[3];
};

/*
 * Each ring is three mappings, at these offsets of the device. Head and tail
 * count bytes since the start and never wrap. A record may wrap around the end
 * of the data, which is why readers map the data twice in a row.
 */
struct hfk_ring_layout {
	__u32 cpu; /* in; ENXIO if no such CPU can exist */
	union {
		__u32 size; /* in, 0; out, that of the data if it is less than ring_size */
		__u32 reserved; /* the former name */
	};
	__u64 tail_offset; /* one page that starts with a __u64: store-release the tail */
	__u64 head_offset; /* a page like that, read-only: load-acquire the head */
	__u64 data_offset; /* ring_size bytes, read-only */
};

struct hfk_flush {
	/* No later record is stamped earlier, provided the rings are read after each flush. */
	__u64 time;
	/* Records so far. While no writer runs, this is those written plus those lost. */
	__u64 offered;
};

struct hfk_source_status {
	__u32 id; /* in */
	__s32 error; /* the errno that kept the source from this session, or 0 */
	char name[24];
	char failed_probe[48];
};

enum hfk_hook_kind {
	HFK_HOOK_EVENT = 0, /* a trace event */
	HFK_HOOK_ENTRY = 1, /* a function's entry */
	HFK_HOOK_CALL = 2, /* its entry and its return */
};

/* hfk_hook_status.flags */
#define HFK_HOOK_OPTIONAL 0x1 /* its absence is no blind spot */

/* Something that the modules source takes from another module. */
struct hfk_hook_status {
	__u32 index; /* in; ENOENT past the last hook */
	__s32 error; /* 0 if it was attached, and ENODEV if its module has not been seen */
	__u32 kind;
	__u32 flags;
	char module[24];
	char name[64];
	char purpose[64]; /* a module's hooks with one purpose are alternatives */
};

#define HFK_IOC_MAGIC 0xb9
#define HFK_IOC_VERSION _IOR(HFK_IOC_MAGIC, 0x40, struct hfk_version)
#define HFK_IOC_START _IOWR(HFK_IOC_MAGIC, 0x41, struct hfk_start)
#define HFK_IOC_RING _IOWR(HFK_IOC_MAGIC, 0x42, struct hfk_ring_layout)
/* A pid in the caller's namespace. Children that it forks later are watched too. */
#define HFK_IOC_WATCH _IOW(HFK_IOC_MAGIC, 0x43, __s32)
#define HFK_IOC_FLUSH _IOR(HFK_IOC_MAGIC, 0x44, struct hfk_flush)
/* Detaches and flushes. The rings stay readable. */
#define HFK_IOC_STOP _IOR(HFK_IOC_MAGIC, 0x45, struct hfk_flush)
#define HFK_IOC_SOURCE _IOWR(HFK_IOC_MAGIC, 0x46, struct hfk_source_status)
/* A descriptor of a cgroup2 folder, once a session. Every process ever under it is watched. */
#define HFK_IOC_WATCH_CGROUP _IOW(HFK_IOC_MAGIC, 0x47, __s32)
/* While the session runs. */
#define HFK_IOC_HOOK _IOWR(HFK_IOC_MAGIC, 0x48, struct hfk_hook_status)
/* Tries the probe on faults. EIO if that does not fire, and EAGAIN if it cannot be tried now. */
#define HFK_IOC_CHECK _IO(HFK_IOC_MAGIC, 0x4e)
/* The rest are for the source "calls". poll() tells of a library that is waiting. */
#define HFK_IOC_SEEK_LIBRARY _IOW(HFK_IOC_MAGIC, 0x49, struct hfk_sought)
/* Repeat this ioctl until EAGAIN, which lets the held processes go on. */
#define HFK_IOC_NEXT_LIBRARY _IOR(HFK_IOC_MAGIC, 0x4a, struct hfk_found_library)
/*
 * Takes CAP_SYS_ADMIN. It waits while a process that maps the file holds its mmap lock, but not past
 * the session's stop. The probe stays until then, or until its library is released.
 */
#define HFK_IOC_PROBE _IOW(HFK_IOC_MAGIC, 0x4b, struct hfk_call_probe)
/* In place of HFK_IOC_SEEK_LIBRARY. A waiting library is then POLLPRI, and no longer POLLIN. */
#define HFK_IOC_SEEK _IOW(HFK_IOC_MAGIC, 0x4c, struct hfk_seek)
/* Lets go of a library that nobody has mapped of late, and gives its number. EAGAIN for none. */
#define HFK_IOC_RELEASE_LIBRARY _IOR(HFK_IOC_MAGIC, 0x4d, __u32)

#endif
