/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* How to drive the stand-in for nvidia_uvm. A shared mapping of its device is managed memory. */
#ifndef HFK_TESTS_UVM_STAND_IN_H
#define HFK_TESTS_UVM_STAND_IN_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define UVM_STAND_IN_DEVICE "/dev/nvidia-uvm"

/* The service retains no address space, as where processes share the driver's VA space. */
#define UVM_STAND_IN_NO_MM 0x1
/* Each batch first evicts another space's memory. */
#define UVM_STAND_IN_FULL 0x2

/* A GPU kernel that reads this range, of managed or of ordinary memory. */
struct uvm_stand_in_launch {
	__u64 address;
	__u64 length;
	__u64 flags;
};

struct uvm_stand_in_result {
	__u64 begin_ns, end_ns;
	__u64 service_ns; /* of that time, spent serving faults */
	__u64 evict_ns; /* of the service */
	__u64 batches;
};

/* The first returns at once. The second waits, and must come before the next launch. */
#define UVM_STAND_IN_LAUNCH _IOW('U', 1, struct uvm_stand_in_launch)
#define UVM_STAND_IN_WAIT _IOR('U', 2, struct uvm_stand_in_result)

#endif
