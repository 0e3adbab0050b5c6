/* SPDX-License-Identifier: LGPL-2.1 */
/* The facts about a cgroup, a file system or a process, which the recorder notes once one matters. */
#ifndef HFK_EVENT_SURVEY_FACTS_H
#define HFK_EVENT_SURVEY_FACTS_H

#include "event/capture.h"

struct hfk_cgroup_memory {
	/* Of the cgroup or an ancestor: the lowest that was reached, or else the lowest of all. */
	struct hfk_limit limit;
	u64 bytes; /* in memory and in swap, under that limit if there is one */
	bool was_reached;
};

struct hfk_file_system {
	char type[32];
	char bdi[32]; /* the folder in /sys/class/bdi, or empty if that is unknown */
	u64 read_ahead_kb;
};

/* A capture has room for few facts. */
#define HFK_MAX_LABELLED 64
#define HFK_LABEL_SIZE 128

struct hfk_labels {
	u64 rank; /* this and the next may be HFK_UNKNOWN */
	u64 slurm_job;
	char pod[HFK_LABEL_SIZE]; /* or empty */
};

int hfk_note_labels(struct hfk_capture *capture, u32 pid, const struct hfk_labels *labels);
int hfk_note_cgroup(struct hfk_capture *capture, const char *cgroup,
		    const struct hfk_cgroup_memory *memory);
int hfk_note_file_system(struct hfk_capture *capture, u32 device,
			 const struct hfk_file_system *system);
/* These are false if the capture does not say. */
bool hfk_find_labels(const struct hfk_capture *capture, u32 pid, struct hfk_labels *labels);
bool hfk_find_cgroup(const struct hfk_capture *capture, const char *cgroup,
		     struct hfk_cgroup_memory *memory);
bool hfk_find_file_system(const struct hfk_capture *capture, u32 device,
			  struct hfk_file_system *system);

#endif
