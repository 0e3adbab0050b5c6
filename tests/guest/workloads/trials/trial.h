/* SPDX-License-Identifier: GPL-2.0 */
/* A trial brings about one cause of paging, and has a thread suffer it. */
#ifndef HFK_TRIAL_H
#define HFK_TRIAL_H

#include "../common/common.h"

struct sample {
	struct buffer buffer;
	struct truth truth;
	uint64_t delay_ns; /* where only parts of the truth's time were delays */
	uint64_t slept_ns; /* of that, the time for which the thread was off its CPU */
	int culprit; /* the thread that caused them, if another did */
};

struct trial {
	const char *name;
	/* Runs before each sample, and leaves the buffer in it. */
	void (*prepare)(struct sample *sample, size_t size);
	/* Optional: by default the buffer is touched. */
	void (*suffer)(struct sample *sample);
	/* Optional. It runs between the paging and the job, so it must not wait. */
	void (*relieve)(struct sample *sample);
	/* Optional: runs before the buffer is unmapped. */
	void (*finish)(void);
};

/* Each ends with a trial that has no name. */
extern const struct trial pressure_trials[], motion_trials[], read_trials[];
extern const struct trial address_space_trials[], driver_trials[];

/* These have this process's cgroup reclaim: once, and until few of the buffer's pages are left. */
void reclaim_once(size_t size);
void reclaim(const struct buffer *buffer);
/* The same until that much of what TTM has swapped out is on the disk. */
void reclaim_to_disk(size_t size);
void limit_ttm(size_t size);
/* A file in memory whose pages are on the swap disk. @buffer maps it, and is untouched. */
int swapped_memfd(struct buffer *buffer, size_t size);

#endif
