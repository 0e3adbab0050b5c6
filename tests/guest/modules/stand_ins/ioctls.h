/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Stand-ins for amdgpu and nouveau. They drive no hardware. They have those modules' names, and
 * the functions, events and ioctl numbers that hfk knows, which they reach in the same order.
 */
#ifndef HFK_STAND_INS_IOCTLS_H
#define HFK_STAND_INS_IOCTLS_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define STAND_IN_AMDGPU "amdgpu-stand-in"
#define STAND_IN_NOUVEAU "nouveau-stand-in"

struct stand_in_submit {
	__u64 move_bytes; /* of a buffer that has to be moved into VRAM first, or 0 */
	__u64 move_ms;
	__u64 run_ms;
};

struct stand_in_memory {
	__u64 address;
	__u64 length;
	__u64 for_compute; /* and not for submits */
};

/* What the module measured since it was last asked. */
struct stand_in_truth {
	__u64 context; /* these two of the last job */
	__u64 seqno;
	__u64 fault_ns; /* inside the submit, as are the next two */
	__u64 move_call_ns;
	__u64 lock_ns;
	__u64 move_wait_ns; /* after the submit */
	__u64 notifier_ns;
	__u64 stopped_ns; /* of the compute queues */
};

#define STAND_IN_CS _IOWR('d', 0x44, struct stand_in_submit)
#define STAND_IN_REGISTER _IOW('d', 0x51, struct stand_in_memory)
/* Waits until all is done. */
#define STAND_IN_FINISH _IOR('d', 0x49, struct stand_in_truth)
/* Each stops the compute queues for a while. The first restores a buffer of that many bytes. */
#define STAND_IN_EVICT _IO('K', 1)
#define STAND_IN_SUSPEND _IO('K', 2)

/* Evicts a buffer, binds another, and finishes a job that nobody waits for. */
#define STAND_IN_PUSHBUF _IOWR('d', 0x81, struct stand_in_truth)

#ifdef __KERNEL__
/* So that the compiler keeps the function, and its arguments where they are. */
#define PROBED __attribute__((noipa))
#endif

#endif
