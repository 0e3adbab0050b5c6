/* SPDX-License-Identifier: GPL-2.0 */
/* What the subcommands share. */
#ifndef HFK_HFKREAD_H
#define HFK_HFKREAD_H

#include <stdbool.h>

#include <hfk/hfk.h>
#include <hfk/merge.h>
#include <hfk/monitor.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define __printf(string, first) __attribute__((format(printf, string, first)))

#define MAX_CALLS 32

enum exit_status {
	STATUS_OK = 0,
	STATUS_FAILURE = 1,
	STATUS_USAGE = 2,
	STATUS_FAIL_OVER = 3,
};

/* What a subcommand takes. */
enum takes {
	TAKES_RECORDING = 1 << 0, /* the options of a recording, and a COMMAND */
	TAKES_MIN_STALL = 1 << 1,
	TAKES_JSON = 1 << 2,
	TAKES_FILE = 1 << 3,
	TAKES_JOB = 1 << 4, /* before FILE, unless --at is given */
	TAKES_FAIL_OVER = 1 << 5,
	TAKES_FILTERS = 1 << 6,
	TAKES_EXPORT = 1 << 7,
	TAKES_SECOND_FILE = 1 << 8,
	TAKES_MERGE = 1 << 9,
	TAKES_PROFILERS = 1 << 10,
	TAKES_LIVE = 1 << 16, /* whom to watch, or else a FILE to replay */
	TAKES_TOP = 1 << 17,
	TAKES_MONITOR = 1 << 18,
	TAKES_WATCH = TAKES_RECORDING | TAKES_LIVE,
	TAKES_LIMITS = TAKES_MIN_STALL | TAKES_FAIL_OVER,
};

struct live_options {
	uint64_t interval_ns;
	enum hfk_order order;
	const char *listen;
	uint32_t max_labels;
	struct hfk_flight_options flight;
	bool shapes_captures; /* an option was given that needs --dir */
};

/* By enum hfk_export_format and by enum hfk_order. Each list ends with NULL. */
extern const char *const export_names[], *const order_names[];

struct merge_options {
	char **files;
	struct hfk_merge_offset offsets[HFK_MAX_HOSTS];
	size_t offset_count;
};

enum call_way {
	CALLS_AUTO,
	CALLS_PRELOAD,
	CALLS_BREAKPOINTS,
};

struct options {
	const char *file;
	const char *second_file;
	const char *with[HFK_MAX_PROFILER_FILES];
	size_t with_count;
	const char *host; /* of a merged FILE */
	const char *second_host;
	const char *output;
	char **command; /* or NULL */
	const char *user;
	const char *cgroup;
	const char *calls[MAX_CALLS]; /* each LIBRARY:SYMBOL */
	size_t call_count;
	const char *counters;
	uint64_t counter_interval_ns; /* or 0 */
	enum hfk_backend backend;
	enum call_way call_way;
	pid_t pid;
	bool all;
	bool stacks;
	bool no_calls;
	bool help;
	uint64_t duration_ns; /* or 0 */
	uint64_t ring_size;
	uint32_t sample_hz; /* or 0 */
	struct hfk_read_options reading;
	uint64_t fail_over_ns;
	double fail_share; /* 1 for none */
	enum hfk_format format;
	enum hfk_export_format export_format;
	bool has_export_format;
	bool redacts;
	struct hfk_job_choice job;
	struct live_options live;
	struct merge_options merge;
};

struct subcommand {
	const char *name;
	const char *synopsis;
	const char *summary;
	const char *details;
	unsigned int takes;
	int (*run)(const struct options *options);
};

extern const struct subcommand run_command, record_command, report_command, explain_command;
extern const struct subcommand fences_command, events_command, export_command, diff_command;
extern const struct subcommand merge_command, doctor_command;
extern const struct subcommand top_command, monitor_command;

/* Each prints one line on stderr. Those that return an int return the exit status. */
void notify(const char *format, ...) __printf(1, 2);
int fail(const char *format, ...) __printf(1, 2);
int fail_usage(const char *subcommand, const char *format, ...) __printf(2, 3);
int fail_in_library(void);

int parse_options(const struct subcommand *subcommand, int argc, char **argv,
		  struct options *options);
void print_help(const struct subcommand *subcommand);

typedef int (*capture_handler)(const struct options *options, int fd, const char *name);

/*
 * These two return a descriptor to close and set a name for messages, or print why not and return
 * -1.
 */
int open_capture(const char *file, const char **name);
int open_seekable(const char *file, const char **name);
/* The same, but only that host's part if @file is merged. @was_merged tells whether it was. */
int open_host(const char *file, const char *host, const char **name, bool *was_merged);
/* A redacted copy of the capture, to close. */
int open_redacted(int fd, const char *name);
int fail_unmerged(const char *name);
/* Each opens FILE, calls @handler, and returns the exit status. The second makes FILE seekable. */
int read_capture(const struct options *options, capture_handler handler);
int reread_capture(const struct options *options, capture_handler handler);
int print_report(const struct options *options, int fd, const char *name);

#endif
