/* SPDX-License-Identifier: GPL-2.0 */
/* Generates captures of any size: a shape makes the events, and a file format stores them. */
#ifndef HFK_TESTS_BENCH_CAPTURES_H
#define HFK_TESTS_BENCH_CAPTURES_H

#include "event/capture.h"

#define CPUS 4
#define START_TIME (100 * NS_PER_S)

struct plan {
	u64 events;
	u32 threads;
	u32 in_flight;
};

struct shape {
	const char *name;
	void (*begin)(const struct plan *plan);
	void (*step)(void); /* emits an event or a few */
};

/* Ends with an empty one. */
extern const struct shape shapes[];

/* Each writes to standard output. */
struct file_format {
	void (*begin)(void);
	void (*add)(const struct hfk_event *event);
	void (*end)(u64 time);
};

extern const struct file_format trace_dat;

void emit(const struct hfk_event *event);
/* Ends the program with the library's latest error, unless @succeeded. */
void must(bool succeeded);

/* The scheduler's events of Linux 6.17, as tracefs describes and stores them. */
enum scheduler_event {
	JOB_QUEUE,
	JOB_RUN,
	JOB_DONE,
	SCHEDULER_EVENTS
};

extern const char *const scheduler_formats[SCHEDULER_EVENTS];

struct common_fields {
	uint16_t type;
	u8 flags;
	u8 preempt_count;
	u32 pid;
};

struct scheduler_record {
	struct common_fields common;
	u32 name; /* these two hold a length and an offset, of a string in @strings */
	u32 device;
	u64 context;
	u64 seqno;
	u64 client;
	char strings[24];
};

#define FIRST_SCHEDULER_ID 100
#define FIELD(declaration, offset, size) \
	"\tfield:" declaration ";\toffset:" #offset ";\tsize:" #size ";\tsigned:0;\n"
#define FORMAT(name, id, fields, print)                                                         \
	"name: " name "\nID: " #id "\nformat:\n" FIELD("unsigned short common_type", 0, 2)      \
		FIELD("unsigned char common_flags", 2, 1)                                       \
			FIELD("unsigned char common_preempt_count", 3, 1)                       \
				FIELD("int common_pid", 4, 4) "\n" fields "\nprint fmt: " print \
							      "\n"

#endif
