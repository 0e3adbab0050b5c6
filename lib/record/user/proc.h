/* SPDX-License-Identifier: LGPL-2.1 */
/* What /proc tells any user of their own processes. Each may have gone by the time it is read. */
#ifndef HFK_RECORD_USER_PROC_H
#define HFK_RECORD_USER_PROC_H

#include "event/event.h"

#define HFK_PROC_TICK_NS (10 * NS_PER_MS)

struct hfk_task_status {
	char comm[HFK_COMM_SIZE];
	char state;
	u64 minor_faults;
	u64 major_faults;
	u64 kernel_ns; /* in whole ticks */
	u64 threads;
	u64 start_time;
	u64 stack; /* it changes at an exec */
};

/* The sizes of a process, in bytes. */
struct hfk_resident {
	u64 anonymous;
	u64 files;
	u64 swapped;
};

enum hfk_blocked_in {
	HFK_IN_UNKNOWN,
	HFK_IN_FAULT,
	HFK_IN_READ,
	HFK_IN_OTHER_CALL,
};

/* With 0 for @tid, it sums the whole process. */
bool hfk_read_task_status(u32 pid, u32 tid, struct hfk_task_status *status);
struct hfk_resident hfk_read_resident(u32 pid);
/* For a read, sets @fd. */
enum hfk_blocked_in hfk_read_blocked_in(u32 pid, u32 tid, u64 *fd);
/* A new mapping for the whole of that file. NULL unless it is a regular file. */
struct hfk_mapping *hfk_mapping_of_descriptor(u32 pid, u64 fd);
void hfk_read_cgroup(u32 pid, char cgroup[HFK_CGROUP_SIZE]);

/* These two stop at a visitor's failure, and return it. */
typedef int hfk_id_visitor(void *owner, u32 id);
int hfk_each_thread(u32 pid, hfk_id_visitor *visit, void *owner);
int hfk_each_child(u32 pid, u32 tid, hfk_id_visitor *visit, void *owner);

#endif
