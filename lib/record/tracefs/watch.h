/* SPDX-License-Identifier: LGPL-2.1 */
/* Which processes a recording through tracefs watches, and what /proc knows of their threads. */
#ifndef HFK_RECORD_TRACEFS_WATCH_H
#define HFK_RECORD_TRACEFS_WATCH_H

#include <sys/types.h>

#include "base/recent.h"
#include "ftrace/translator.h"

struct hfk_watch_list {
	struct hfk_translator *translator;
	bool has_everyone;
	struct hfk_recent processes; /* when each was last known to be wanted, by pid */
	char *cgroup; /* its folder, or NULL */
	/* The threads that have been added since the caller last emptied this. */
	u32 *new_tids;
	size_t new_count;
	size_t new_capacity;
};

/* Makes the translator. */
int hfk_watch_list_init(struct hfk_watch_list *list, bool everyone);
void hfk_watch_list_release(struct hfk_watch_list *list);
/* An hfk_watch_fn. */
int hfk_watch_list_add(void *list, pid_t pid);
int hfk_watch_list_add_cgroup(struct hfk_watch_list *list, const char *path);
/* Adds the threads that are now in the cgroup. */
int hfk_watch_list_update(struct hfk_watch_list *list);
/* Adds a process that is known from its events, and may have ended. */
int hfk_watch_list_note(struct hfk_watch_list *list, u32 pid, u64 time);
/* Call before a thread's event is translated. */
void hfk_watch_list_apply(const struct hfk_watch_list *list, u32 tid);

#endif
