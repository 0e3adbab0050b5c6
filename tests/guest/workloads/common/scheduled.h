/* SPDX-License-Identifier: GPL-2.0 */
/* Jobs on the test driver's schedulers, and what the driver measured of them. */
#ifndef HFK_SCHEDULED_H
#define HFK_SCHEDULED_H

#include <pthread.h>
#include <sys/types.h>

#include "gpu.h"

/* The length of a job that lasts until cut_short(). */
#define ENDLESS_MS 10000

struct job {
	const char *role; /* by which a check finds it */
	struct timergpu_submit submit;
	struct timergpu_job_truth truth;
	unsigned long long waited_ns; /* for paging that the driver cannot see, by the clock */
	unsigned long long call_ns; /* of the ioctl that submitted it */
	int tid;
};

struct shape {
	const char *name;
	void (*run)(void);
};

struct job new_job(const char *role, enum timergpu_route route, unsigned int ms);
void use_buffer(struct job *job, const struct buffer *buffer, enum timergpu_access access);
/* Gives it a binary syncobj, unless it has one. */
void submit_job(struct job *job);
/* These two fill in its truth. */
void ask_about_job(struct job *job);
void await_job(struct job *job);
void submit_and_await(struct job *job);
/* Returns once it is done, and cuts short whichever other job is running. */
void cut_short(struct job *job);
/* Each a line of JSON. The second has the driver's totals since it was last called. */
void print_job(const struct job *job);
void print_totals(const char *role, uint64_t wall_ns, int other_pid);

uint32_t map_on_demand(const struct buffer *buffer);
void map_resident(const struct buffer *buffer, unsigned int restore_ms);
/* Resident and writable, and quick to make at any size: the same few pages, over and over. */
void map_repeated(const struct buffer *buffer);
/* To the NUMA node that its first page is not on. */
void migrate_buffer(pid_t owner, const struct buffer *buffer);

/* Opens the driver afresh, faults the program in, and ends its start-up with a first job. */
void start_process(void);
/* Time to spare, which keeps what came before off the next job's path. */
void rest(void);
/* A thread that faults until it is stopped. That returns its faults. */
pthread_t start_bystander(void);
long stop_bystander(pthread_t thread);
void await_child(pid_t child);
/* The main() of a program whose first argument names a shape. */
int run_shape(const struct shape *shapes, size_t count, const char *name);

#endif
