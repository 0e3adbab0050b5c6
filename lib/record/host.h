/* SPDX-License-Identifier: LGPL-2.1 */
/* The machine that is being recorded, as /proc and /sys show it. */
#ifndef HFK_RECORD_HOST_H
#define HFK_RECORD_HOST_H

#include <sys/types.h>

#include "uapi/hfk.h"

#include "event/capture.h"

#define HFK_CGROUP_ROOT "/sys/fs/cgroup"

/* Watches one process. 1 if there is none such. */
typedef int hfk_watch_fn(void *context, pid_t pid);

/* A small file, without its last newline. False if it is empty or cannot be read. */
bool hfk_read_text(const char *path, char *text, size_t size);
/*
 * On x86-64, a kprobe at a function's entry is a hook of ftrace's. One that is removed while ftrace
 * is off breaks ftrace until the next boot, so none may be placed then.
 */
bool hfk_host_ftrace_is_off(void);
/* Notes the host's name, its kernel and the memory settings that advice quotes. */
int hfk_host_describe(struct hfk_capture *capture);
/* The majors of GPU and RDMA character devices. */
void hfk_host_device_majors(__u16 majors[HFK_MAX_MAJORS]);
/* Each watches processes that are already running, with their descendants. */
int hfk_host_watch_process(hfk_watch_fn *watch, void *context, pid_t pid);
int hfk_host_watch_holders(hfk_watch_fn *watch, void *context, const __u16 majors[HFK_MAX_MAJORS]);

/* Rounds the size of a ring up to a power of two. 0 gives the default. */
u64 hfk_choose_ring_size(u64 wanted);
/* Opens a cgroup's folder, given in full or as in /proc/PID/cgroup. Sets errno if it fails. */
int hfk_open_cgroup(const char *path);
/* EBADF stands for a folder that is no cgroup, and EALREADY for a second cgroup. */
int hfk_fail_for_cgroup(const char *path, int error);

#endif
