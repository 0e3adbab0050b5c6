/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HFK_DEVICE_CHECKS_H
#define HFK_DEVICE_CHECKS_H

#include <sys/types.h>

#include "../common/gpu.h"
#include "session.h"

#define SMALL_RING ((size_t)4 * getpagesize())
#define EVENTS_PER_JOB 3 /* init, signal and destroy */
/* Ends the program unless the condition comes to hold. */
#define AWAIT(condition)                                                         \
	do {                                                                     \
		uint64_t end = now_ns() + 60000 * MS;                            \
		for (; !(condition); sleep_ms(1))                                \
			require(now_ns() < end, #condition, __FILE__, __LINE__); \
	} while (0)

struct check {
	const char *name; /* NULL ends a table */
	void (*run)(void);
};

extern const struct check ring_checks[], nesting_checks[], access_checks[], argument_checks[],
	reader_checks[], hotplug_checks[], probe_checks[];
/* What follows the check's name on the command line. */
extern const char *argument;

unsigned int argument_as_number(void);
/* From here on, each job makes EVENTS_PER_JOB events. */
void use_gpus(void);
void run_jobs(unsigned int count);
uint64_t fence_events(const struct session *session);
/* A child that runs this and exits. It dies with its parent. */
pid_t spawn(void (*run)(void));
void await_success(pid_t child);
void kill_and_reap(pid_t child);
/* In bash. It must succeed. */
void run_command(const char *command);
void write_file(const char *path, const char *text);
/* From a fixed seed. */
uint64_t draw(void);
/* Faults in each page of it, anew. Returns how many those are. */
uint64_t refault(const struct buffer *buffer);
/* The faults of a record that is about that buffer, or 0. */
uint64_t faults_in(const struct hfk_record *record, const struct buffer *buffer);
/* Keeps only those with a bit in @kept. */
void limit_capabilities(uint64_t kept);

/* A process on each CPU that makes fences and faults in a loop, and counts them. */
enum load_kind {
	LOAD_ON_VGEM,
	LOAD_ON_INTERRUPTER,
};

void start_load(enum load_kind kind);
/* Returns once each process has done that many more jobs. */
void await_load(unsigned int jobs);
/* Returns the jobs done. */
uint64_t stop_load(void);
/* Whether it is the signal of one of the load's fences. */
bool is_loads_job(const struct hfk_record *record);

/* The load, and a session that is read by a thread and must get all of it. */
struct session *start_witnessed_load(enum load_kind kind, unsigned int more_sources);
/* Returns once the witness has read all that came before. */
void await_witness(void);
void stop_witnessed_load(void);
/* If set, it sees the witness's records too. */
extern void (*on_witnessed)(const struct hfk_record *record);

/* Has a call of a function of this program recorded. */
void record_own_call(const struct session *session);

#endif
