/* SPDX-License-Identifier: LGPL-2.1 */
/* A source of counters is one file in this folder, and a row in list.c. */
#ifndef HFK_RECORD_COUNTERS_SOURCE_H
#define HFK_RECORD_COUNTERS_SOURCE_H

#include <limits.h>
#include <stdio.h>
#include <sys/types.h>

#include "event/capture.h"

#define HFK_COUNTER_NAME_SIZE 80
#define HFK_MAX_ROUND 1024

enum hfk_reading_kind {
	HFK_READS_TOTAL, /* a total that falls was reset */
	HFK_READS_LAGGING_TOTAL, /* it may fall for a while, and then catches up */
	HFK_READS_TOTAL_FROM_ZERO, /* it was zero for as long as it was not listed */
	HFK_READS_LEVEL,
};

struct hfk_counter_field {
	const char *key; /* in a file, or the name of one */
	enum hfk_reading_kind kind;
	enum hfk_unit unit;
	u32 factor; /* to that unit; 0 for none */
	const char *name; /* where it is not the key */
};

struct hfk_reading {
	char name[HFK_COUNTER_NAME_SIZE];
	char of[HFK_CGROUP_SIZE];
	u64 time;
	u64 value;
	u8 kind;
	u8 unit;
};

struct hfk_readings {
	struct hfk_reading *items;
	size_t count;
	size_t capacity;
};

struct hfk_counted_host {
	const char *root; /* before /proc and /sys; empty but in tests */
	char cgroup[PATH_MAX]; /* these two are what is watched, or empty and 0 */
	pid_t pid;
};

/* One reading of every source. */
struct hfk_round {
	const char *root;
	const char *source; /* the name of the source that is being read */
	const char *argument; /* what followed its name and a colon, or NULL */
	struct hfk_readings readings;
	bool is_cut; /* at HFK_MAX_ROUND */
	struct hfk_capture *capture; /* only in the first round, to note what is lacking */
};

/* Each function's first argument is @state_size bytes, which start as zero. */
struct hfk_counter_source {
	const char *name;
	const char *argument; /* what may follow a colon, for messages; NULL for nothing */
	const char *const *default_arguments; /* for one whose argument names its only counter */
	/* Why it is absent if its first round is empty; NULL if counters may come later. */
	const char *if_empty;
	size_t state_size;
	/* Optional. A failure makes the source absent, with the error as the reason. */
	int (*open)(void *state, const struct hfk_counted_host *host, const char *argument);
	/*
	 * Leaves out what cannot be read. It runs on the poller's thread, except in the first and
	 * the last round.
	 */
	void (*read)(void *state, struct hfk_round *round);
	void (*close)(void *state); /* optional; also after a failed open */
};

extern const struct hfk_counter_source hfk_vmstat_counters, hfk_pressure_counters;
extern const struct hfk_counter_source hfk_cgroup_counters, hfk_block_counters, hfk_pmu_counters;
extern const struct hfk_counter_source hfk_drm_counters, hfk_hwmon_counters, hfk_nvml_counters;
extern const struct hfk_counter_source hfk_net_counters, hfk_rdma_counters;

struct hfk_path_text {
	char s[PATH_MAX];
};

struct hfk_path_text hfk_path_text(const char *format, ...) __printf(1, 2);
/* Digits, after any blanks. Returns what follows them, or NULL. */
const char *hfk_parse_count(const char *text, u64 *value);

/* In all of these, @of is a device, a cgroup or a client, or empty. */
void hfk_round_add(struct hfk_round *round, const struct hfk_counter_field *field, const char *of,
		   u64 value);
/* Names one counter of this source as absent. */
void hfk_round_lack(struct hfk_round *round, const char *name, const char *of, const char *why);
/* From a file of lines "KEY NUMBER". At most 64 fields, and those that it lacks are named. */
void hfk_round_add_keys(struct hfk_round *round, const char *path, const char *of,
			const struct hfk_counter_field *fields, size_t count);
/* From those files of a folder that are there, and hold a number each. */
void hfk_round_add_files(struct hfk_round *round, const char *folder, const char *of,
			 const struct hfk_counter_field *fields, size_t count);
/* From a file like /proc/pressure/RESOURCE. False if it cannot be read. */
bool hfk_round_add_pressure(struct hfk_round *round, const char *path, const char *of,
			    const char *resource);
/* Calls @add for each folder in @parent, under the root, whose name fits @pattern. */
void hfk_round_each(struct hfk_round *round, const char *parent, const char *pattern,
		    void (*add)(struct hfk_round *round, const char *folder));

#endif
