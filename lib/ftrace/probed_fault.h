/* SPDX-License-Identifier: LGPL-2.1 */
/* Works out a fault's cause and mapping from kprobe events, without a look at the page tables. */
#ifndef HFK_FTRACE_PROBED_FAULT_H
#define HFK_FTRACE_PROBED_FAULT_H

#include "uapi/hfk.h"

#include "base/recent.h"
#include "event/event.h"

#define HFK_FAULT_FROM_USER 0x40 /* of its flags */
#define HFK_FAULT_RETRY 0x400 /* of its result */

/* What was seen to happen inside a call. */
enum hfk_seen {
	HFK_SEEN_ABSENT = 1 << 0, /* the entry was not empty, and held no page */
	HFK_SEEN_SWAP = 1 << 1,
	HFK_SEEN_WRITE = 1 << 2, /* to a page that was read-only */
	HFK_SEEN_ZERO_PAGE = 1 << 3,
	HFK_SEEN_HUGE = 1 << 4,
	HFK_SEEN_NEW_SHARED = 1 << 5,
	HFK_SEEN_READ_AHEAD = 1 << 6,
	HFK_SEEN_USERFAULT = 1 << 7,
	HFK_SEEN_NUMA = 1 << 8,
	HFK_SEEN_MIGRATION = 1 << 9,
	HFK_SEEN_FILE = 1 << 10, /* a file was asked for a page */
	HFK_SEEN_SLEPT = 1 << 11,
	HFK_SEEN_CGROUP_RECLAIM = 1 << 12,
};

/* The arguments of handle_mm_fault(). Their kernel addresses never reach an event. */
struct hfk_probed_fault {
	u64 address;
	u64 flags;
	u64 regs;
	u64 start;
	u64 end;
	u64 vm_flags;
	u64 ops;
	u64 file;
	u64 offset;
	bool is_heap;
};

struct hfk_probed_file {
	u64 inode;
	u32 device;
	u32 mode;
	u64 magic;
	bool is_program;
	char name[256];
};

/* What the recorder tells the rules for probes. All zero is valid. */
struct hfk_probe_setup {
	bool tells_every_cause;
	/*
	 * Returns a mapped file's path, or NULL. @name is the last part of the path, or empty where
	 * @place has no inode.
	 */
	const char *(*find_path)(void *paths, const struct hfk_mapping *place, const char *name);
	void *paths;
	__u16 majors[HFK_MAX_MAJORS]; /* opening one of these devices gets a process watched */
};

struct hfk_probed_memory {
	struct hfk_probe_setup setup;
	u64 page_size;
	struct hfk_recent files;
	struct hfk_recent mappings;
};

void hfk_probed_memory_init(struct hfk_probed_memory *memory);
void hfk_probed_memory_clear(struct hfk_probed_memory *memory);
int hfk_probed_memory_learn(struct hfk_probed_memory *memory, const struct hfk_probed_fault *fault,
			    const struct hfk_probed_file *file);
/* Fills in @paging's pages, counts, cause and mapping. It takes no reference to the mapping. */
int hfk_describe_fault(struct hfk_probed_memory *memory, const struct hfk_probed_fault *fault,
		       u32 pid, unsigned int seen, u32 result, struct hfk_paging *paging);

#endif
