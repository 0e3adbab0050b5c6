/* SPDX-License-Identifier: GPL-2.0 */
/* One session's libraries. search.c adds those that processes map, and libraries.c hands them on. */
#ifndef HFK_SOURCES_CALLS_FINDER_H
#define HFK_SOURCES_CALLS_FINDER_H

#include <linux/spinlock.h>
#include <linux/wait.h>

#include "sources/calls/calls.h"

enum hfk_library_state {
	HFK_STATE_FREE,
	HFK_STATE_FOUND,
	HFK_STATE_HANDED, /* the reader is placing its probes */
	HFK_STATE_PROBED,
	HFK_STATE_LEAVING, /* its probes are being removed */
};

struct hfk_library {
	struct hfk_uprobed_file probed;
	enum hfk_library_state state;
	bool to_reapply;
	bool is_reapplying;
	unsigned int probe_count;
	unsigned long mapped_at; /* when it was last seen mapped, in jiffies */
};

struct hfk_finder {
	wait_queue_head_t *readers;
	bool may_probe;
	bool is_stopping;
	bool reader_timed_out; /* a process has waited in vain, so no other process waits */
	bool has_work; /* for the reader: a library to probe, or probes to reapply */
	unsigned int sought_count; /* it is stored with release, and what it counts never changes */
	unsigned int probe_count;
	struct hfk_seek sought[HFK_MAX_SOUGHT];
	struct hfk_library libraries[HFK_MAX_LIBRARIES];
};

#define hfk_for_each_library(library, finder)                                                  \
	for (library = (finder)->libraries; library < (finder)->libraries + HFK_MAX_LIBRARIES; \
	     library++)

/* Guards every field of a finder, but not the probes of its libraries. */
extern spinlock_t hfk_finders_lock;
extern struct hfk_finder *hfk_finders[HFK_MAX_SESSIONS];
extern wait_queue_head_t hfk_held_processes;

/* Asks for every watched process to be searched. For any context. */
void hfk_search_later(unsigned int sessions);
/* Does so, if it has been asked for. */
void hfk_search_watched(unsigned int session_number);

#endif
