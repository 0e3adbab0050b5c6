/* SPDX-License-Identifier: GPL-2.0 */
/* The operations of /dev/hfk on one open file, with their arguments in kernel memory. */
#ifndef HFK_SESSION_H
#define HFK_SESSION_H

#include <linux/poll.h>

#include "uapi/hfk.h"

struct hfk_session;

struct hfk_session *hfk_session_create(void);
void hfk_session_destroy(struct hfk_session *session);
int hfk_session_start(struct hfk_session *session, struct hfk_start *start);
int hfk_session_stop(struct hfk_session *session, struct hfk_flush *flush);
int hfk_session_flush(struct hfk_session *session, struct hfk_flush *flush);
int hfk_session_watch(struct hfk_session *session, pid_t pid);
int hfk_session_watch_cgroup(struct hfk_session *session, int fd);
int hfk_session_source(struct hfk_session *session, struct hfk_source_status *status);
int hfk_session_check(struct hfk_session *session);
int hfk_session_hook(struct hfk_session *session, struct hfk_hook_status *status);
int hfk_session_calls(struct hfk_session *session, unsigned int command, void *argument);
int hfk_session_layout(struct hfk_session *session, struct hfk_ring_layout *layout);
int hfk_session_mmap(struct hfk_session *session, struct vm_area_struct *vma);
__poll_t hfk_session_poll(struct hfk_session *session, struct file *file, poll_table *table);

#endif
