/* SPDX-License-Identifier: GPL-2.0 */
/* The ioctls of the test driver. Addresses and lengths are whole pages, and times monotonic. */
#ifndef HFK_TIMERGPU_H
#define HFK_TIMERGPU_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define TIMERGPU_FAULT_SIZE (64 << 10)
#define TIMERGPU_DEPENDENCIES 2

/* How a submit reaches its buffer, before any fence exists. */
enum timergpu_access {
	TIMERGPU_NO_BUFFER,
	TIMERGPU_PIN_READ,
	TIMERGPU_PIN_WRITE,
	TIMERGPU_HMM,
	TIMERGPU_HMM_WRITE,
};

enum timergpu_route {
	TIMERGPU_DIRECT, /* no scheduler: one fence with a timer of its own, on timeline "copy" */
	TIMERGPU_LAZY, /* the same, but with no interrupt until someone asks for one */
	TIMERGPU_DMA, /* through the scheduler "dma" */
	TIMERGPU_GFX, /* through the scheduler "gfx" */
};

struct timergpu_sync {
	__u64 point; /* on the syncobj's timeline, or 0 for a binary one */
	__u32 syncobj;
	__u32 whole; /* of a dependency: the scheduler gets the point's chain, and not its fences */
};

struct timergpu_submit {
	__u64 address;
	__u64 length;
	__u64 duration_ns; /* of the work itself */
	/*
	 * With TIMERGPU_HMM_WRITE: for this long, each attempt also takes one more of the
	 * @spare_length bytes after the buffer. If those are copy-on-write, the attempt's own last
	 * fault invalidates it, so hmm_range_fault() walks the whole buffer and returns -EBUSY.
	 */
	__u64 retry_ns;
	__u64 spare_length;
	struct timergpu_sync signal; /* gets the fence; with no syncobj, the ioctl waits for it */
	__u32 access;
	__u32 route;
	/* The rest is for the schedulers only. */
	struct timergpu_sync after[TIMERGPU_DEPENDENCIES];
	__u32 region; /* an on-demand one, which the job faults in as it begins; or 0 */
	__u32 job; /* out: for TIMERGPU_IOCTL_JOB_TRUTH */
};

/* What the driver measured of a scheduled job. Once that is done, it can be read once. */
struct timergpu_job_truth {
	__u32 job; /* in */
	__u32 retries; /* of hmm_range_fault(), in the submit */
	__u64 context, seqno; /* of the finished fence */
	__u64 submit_ns, run_ns, done_ns; /* 0 until then; run is the hand-over to the ring */
	__u64 pin_ns; /* in GUP or HMM, in the submit */
	__u64 blocked_ns; /* the part of that spent waiting for an invalidation to end */
	__u64 fault_ns, faults; /* waiting for its device faults */
	__u64 paused_ns, pauses; /* first on its ring, but stopped by an invalidation */
};

/* The same of the whole file, with a job in flight or not. */
struct timergpu_totals {
	__u64 fault_ns, faults;
	__u64 paused_ns, pauses;
};

struct timergpu_region {
	__u64 address;
	__u64 length;
	__u32 write;
	__u32 restore_ms; /* for TIMERGPU_IOCTL_MAP_RESIDENT: from invalidation to the restore */
	__u32 region; /* out, from TIMERGPU_IOCTL_MAP_ON_DEMAND */
	__u32 pad;
};

#define TIMERGPU_IOCTL_SUBMIT _IOWR('d', 0x40, struct timergpu_submit)
#define TIMERGPU_IOCTL_JOB_TRUTH _IOWR('d', 0x41, struct timergpu_job_truth)
/* It first waits for a restore that is running. */
#define TIMERGPU_IOCTL_TOTALS _IOR('d', 0x42, struct timergpu_totals)
/* Looks at a fence without asking for its interrupt. Fails with EBUSY until it has signalled. */
#define TIMERGPU_IOCTL_POLL _IOW('d', 0x43, struct timergpu_sync)
/* A region that the device faults in as it needs it, TIMERGPU_FAULT_SIZE at a time. */
#define TIMERGPU_IOCTL_MAP_ON_DEMAND _IOWR('d', 0x44, struct timergpu_region)
/* The device reads an on-demand region with no job and no fence, as a NIC does. This waits. */
#define TIMERGPU_IOCTL_TRANSFER _IOW('d', 0x45, __u32)
/* Faults an on-demand region in for the device, in the caller. */
#define TIMERGPU_IOCTL_PREFETCH _IOW('d', 0x46, __u32)
/*
 * A region that the device cannot fault on. Invalidating it stops the file's jobs until a worker
 * has mapped it again, or has found it gone and forgotten it.
 */
#define TIMERGPU_IOCTL_MAP_RESIDENT _IOW('d', 0x47, struct timergpu_region)
/* Cuts short those of the file's scheduled jobs that are making progress. */
#define TIMERGPU_IOCTL_FINISH _IO('d', 0x48)

#endif
