/* SPDX-License-Identifier: LGPL-2.1 */
/*
 * libhfk: blame while recording, for as long as need be. A monitor judges jobs as a report does,
 * and keeps only sums and the latest stalls. Failures are told as in hfk.h.
 */
#ifndef HFK_MONITOR_H
#define HFK_MONITOR_H

#include "hfk.h"

#ifdef __cplusplus
extern "C" {
#endif

struct hfk_monitor;

/* hfk_monitor_options.flags */
#define HFK_WITH_PROCESSES 0x1 /* figures for each pid, to sample and print */

#define HFK_MAX_PROCESSES 1024

struct hfk_monitor_options {
	size_t size; /* sizeof this structure */
	uint64_t min_stall_ns;
	uint32_t max_labels; /* pairs of a process's name and cgroup, in metrics */
	uint32_t flags;
};

struct hfk_monitor *hfk_monitor_start(const struct hfk_monitor_options *options,
				      const struct hfk_record_options *recording);
/* Takes a saved capture in place of a recording. Each read covers HFK_READ_INTERVAL_MS of it. */
struct hfk_monitor *hfk_monitor_replay(const struct hfk_monitor_options *options, int fd,
				       const char *name);
/* To choose what is watched, and to poll. The monitor reads and frees it. NULL in a replay. */
struct hfk_recorder *hfk_monitor_recorder(const struct hfk_monitor *monitor);
/* Call as often as hfk_recorder_read(). Returns 1, or 0 once there is no more. */
int hfk_monitor_read(struct hfk_monitor *monitor);
/* Stops recording, and judges what is left. Printing still works. */
int hfk_monitor_finish(struct hfk_monitor *monitor);
/* How much time has been read, on the recording's clock. */
uint64_t hfk_monitor_elapsed_ns(const struct hfk_monitor *monitor);
void hfk_monitor_free(struct hfk_monitor *monitor);

enum hfk_monitor_view {
	HFK_VIEW_SUMMARY, /* one line */
	HFK_VIEW_BLIND_SPOTS,
	HFK_VIEW_OPENMETRICS,
	HFK_VIEW_PROMETHEUS, /* the same metrics, in its text format 0.0.4 */
};

int hfk_monitor_print(const struct hfk_monitor *monitor, enum hfk_monitor_view view, FILE *out);

enum hfk_order {
	HFK_BY_PAGING,
	HFK_BY_JOBS,
	HFK_BY_P99,
	HFK_BY_STALLS,
	HFK_BY_NAME,
};

/* Ends an interval, and fixes the figures of each process until the next call. */
int hfk_monitor_sample(struct hfk_monitor *monitor);
/*
 * Prints a line for each process of that sample, under a heading if there is any, and returns how
 * many. @pids has room for HFK_MAX_PROCESSES, and gets their pids. With NULL, processes that
 * finished no job in the interval are left out.
 */
int hfk_monitor_print_processes(struct hfk_monitor *monitor, enum hfk_order order, pid_t *pids,
				FILE *out);
int hfk_monitor_print_stalls(const struct hfk_monitor *monitor, pid_t pid, FILE *out);

struct hfk_flight_options {
	size_t size; /* sizeof this structure */
	const char *folder;
	uint64_t trigger_ns; /* a job with more paging is saved; UINT64_MAX for none */
	uint64_t before_ns;
	uint64_t after_ns;
	uint64_t spacing_ns; /* the least time between two stalls that are saved, or two requests */
	uint64_t quota; /* bytes, past which the folder's oldest captures are removed */
	/* Gets one line for each capture that was saved, or could not be. May be NULL. */
	void (*notify)(void *context, const char *message);
	void *context;
};

/* Starts the flight recorder, before the first read. */
int hfk_monitor_keep_captures(struct hfk_monitor *monitor,
			      const struct hfk_flight_options *options);
/* Asks the flight recorder to save the time around now. */
int hfk_monitor_save(struct hfk_monitor *monitor);

#ifdef __cplusplus
}
#endif

#endif
