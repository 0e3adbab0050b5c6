/* SPDX-License-Identifier: LGPL-2.1 */
/* A session of /dev/hfk: its ioctls, with errors in words, and its mapped rings. */
#ifndef HFK_RECORD_MODULE_SESSION_H
#define HFK_RECORD_MODULE_SESSION_H

#include <sys/types.h>

#include "uapi/hfk.h"

#include "base/base.h"

#define HFK_SILENT_PROBES \
	"the probes did not fire; set kernel.ftrace_enabled and /sys/kernel/debug/kprobes/enabled to 1"

struct hfk_mapped_ring {
	u32 cpu;
	u64 *tail;
	const u64 *head;
	const u8 *data; /* mapped twice in a row */
	u64 size;
};

struct hfk_session {
	int fd;
	struct hfk_version version;
	u64 ring_size;
	struct hfk_mapped_ring *rings;
	size_t ring_count;
	bool lacks_kprobes;
};

/* Call hfk_session_close() even if this fails. */
int hfk_session_open(struct hfk_session *session);
/* Adds the usual sources to @start, and "devices" if it has majors. 0 is the default size. */
int hfk_session_start(struct hfk_session *session, struct hfk_start *start, u64 ring_size);
/* 1 if there is no such process. */
int hfk_session_watch(const struct hfk_session *session, pid_t pid);
int hfk_session_watch_cgroup(const struct hfk_session *session, const char *path);
int hfk_session_flush(const struct hfk_session *session, bool stop, struct hfk_flush *flush);
/* False if the probe on faults attaches and does not fire. */
bool hfk_session_fires(const struct hfk_session *session);
int hfk_session_source(const struct hfk_session *session, u32 id, struct hfk_source_status *status);
void hfk_session_close(struct hfk_session *session);

/* Why a source did not attach. */
void hfk_describe_absence(const struct hfk_source_status *status, char *text, size_t size);

#endif
