/* SPDX-License-Identifier: LGPL-2.1 */
/*
 * libhfk: record a capture, and find the paging that delayed GPU work.
 *
 * A function that fails returns -1 or NULL, and hfk_last_error() then says why.
 * Different objects may be used from different threads. The library closes no
 * descriptor that it is given.
 */
#ifndef HFK_HFK_H
#define HFK_HFK_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

struct hfk_profiler_files;
struct hfk_recorder;
struct hfk_report;

const char *hfk_version(void);

/* This thread's latest failure: one line that names the cause and the next step. */
const char *hfk_last_error(void);

/* Whose paging is recorded. Their children always are, and so is every fence. */
enum hfk_watch {
	HFK_WATCH_GPU_USERS, /* whoever holds or opens a GPU or RDMA device */
	HFK_WATCH_CHOSEN, /* those given to hfk_recorder_watch() or _watch_cgroup() */
	HFK_WATCH_ALL,
};

enum hfk_backend {
	HFK_BACKEND_MODULE, /* hfkmod */
	HFK_BACKEND_TRACEFS, /* no module, and no stacks or calls */
	HFK_BACKEND_AUTO, /* tracefs where hfkmod's device is missing */
	HFK_BACKEND_USER, /* no privilege, and only a command that has libhfk-preload.so */
};

/* hfk_record_options.flags */
#define HFK_WITH_STACKS 0x1
#define HFK_WITHOUT_RUNTIME_CALLS 0x2 /* those of CUDA, HIP, GL and the other runtimes */
#define HFK_WITHOUT_BREAKPOINTS 0x4 /* only libhfk-preload.so tells of those calls */
#define HFK_ONLY_BREAKPOINTS 0x8 /* also in a process that has libhfk-preload.so */

/* Zero is the default of every field but the first. */
struct hfk_record_options {
	size_t size; /* sizeof this structure, which later releases may extend */
	uint64_t ring_size; /* bytes per CPU, rounded up to a power of two */
	const char *command; /* noted in the capture */
	enum hfk_watch watch;
	uint32_t flags;
	enum hfk_backend backend;
	uint32_t sample_hz; /* how often a second of CPU time the watched threads are sampled */
};

#define HFK_MAX_SAMPLE_HZ 10000

/* The longest that a recorder may go without hfk_recorder_read(). */
#define HFK_READ_INTERVAL_MS 250

struct hfk_recorder *hfk_recorder_start(const struct hfk_record_options *options, int output_fd);
/* The backend in use: never HFK_BACKEND_AUTO. */
enum hfk_backend hfk_recorder_backend(const struct hfk_recorder *recorder);
/*
 * For HFK_BACKEND_USER, the value of HFK_CHANNEL in the environment of the command, which must also
 * preload libhfk-preload.so. NULL for another backend.
 */
const char *hfk_recorder_channel(const struct hfk_recorder *recorder);
int hfk_recorder_watch(struct hfk_recorder *recorder, pid_t pid);
/* Every process that is or comes under a cgroup2 folder. At most one for a recorder. */
int hfk_recorder_watch_cgroup(struct hfk_recorder *recorder, const char *path);
/*
 * Makes each call of a function a job. @library is a path or a file's name, and stands for
 * every file of that name. Fails unless a copy is found, so watch the processes first.
 */
int hfk_recorder_trace_call(struct hfk_recorder *recorder, const char *library, const char *symbol);

#define HFK_MIN_COUNTER_INTERVAL_NS 10000000
#define HFK_DEFAULT_COUNTER_INTERVAL_NS 100000000

/* Whether @sources is a valid list, such as "vmstat,pmu:cycles" or "all", on any machine. */
int hfk_check_counters(const char *sources);
/*
 * Samples those sources from now on, on a thread of its own. Once for a recorder, and after
 * choosing what to watch. 1 if the machine lacks some, which hfk_last_error() then names.
 */
int hfk_recorder_add_counters(struct hfk_recorder *recorder, const char *sources,
			      uint64_t interval_ns);

/* Polls as readable when a read is due early: a ring fills, or a process waits for its probes. */
int hfk_recorder_fd(const struct hfk_recorder *recorder);
int hfk_recorder_read(struct hfk_recorder *recorder);
/* The counts so far. Either pointer may be NULL. */
void hfk_recorder_count(const struct hfk_recorder *recorder, uint64_t *events, uint64_t *lost);
/* Writes what is left, and marks the capture as whole. The counts may be NULL. */
int hfk_recorder_finish(struct hfk_recorder *recorder, uint64_t *events, uint64_t *lost);
void hfk_recorder_free(struct hfk_recorder *recorder);

/*
 * Begins a range on this thread, or with NULL ends the innermost. Its name labels the jobs that the
 * thread submits meanwhile. It takes no privilege, keeps errno, and is safe in a signal handler.
 * While nobody records, it only reads a clock, and looks for a recorder ten times a second.
 */
void hfk_range(const char *name);

enum hfk_format {
	HFK_FORMAT_TEXT,
	HFK_FORMAT_JSON,
};

#define HFK_DEFAULT_MIN_STALL_NS 1000000

/* In place of a percentage. HFK_READING_ENDS ends each pass over a capture, even a failed pass. */
#define HFK_PERCENT_UNKNOWN (-1)
#define HFK_READING_ENDS (-2)

/* Has this thread's reads of captures call @tell now and then, or with NULL no longer. */
void hfk_set_progress(void (*tell)(void *context, uint64_t events, int percent), void *context);

/* These stream a capture from @fd, which may be a pipe. @name is for messages. */
struct hfk_report *hfk_report_read(int fd, const char *name, uint64_t min_stall_ns);
int hfk_print_fences(int fd, const char *name, enum hfk_format format, FILE *out);
int hfk_print_events(int fd, const char *name, FILE *out);

#define HFK_MAX_PROFILER_FILES 256

/*
 * The files that profilers wrote during one capture: Kineto traces, SQLite exports of Nsight
 * Systems, or rocprofv3's CSV. Add them all, and then read that capture with them, as often as
 * needed. For HFK_EXPORT_KINETO, @fd must be seekable and stay open.
 */
struct hfk_profiler_files *hfk_profiler_files_new(void);
int hfk_profiler_files_add(struct hfk_profiler_files *files, int fd, const char *name);
void hfk_profiler_files_free(struct hfk_profiler_files *files);

/* hfk_read_options.flags */
#define HFK_WITH_ARGUMENTS 0x1 /* an export shows the recorded command's arguments */
#define HFK_WITHOUT_SOURCE_FOLDERS 0x2 /* an export names source files without their folders */

/*
 * Which part of a capture to show. Of a long capture, only the part around the two times is read.
 * Zero what is unused, but for the least stall, where 0 means any paging at all.
 */
struct hfk_read_options {
	size_t size; /* sizeof this structure */
	uint64_t min_stall_ns;
	const char *process; /* a name, or a pid in digits */
	const char *driver;
	const char *ring;
	uint64_t from_ns; /* both from the start of the capture */
	uint64_t to_ns;
	uint64_t flags;
	struct hfk_profiler_files *with; /* for a report or an export; @fd must then be seekable */
};

struct hfk_report *hfk_report_read_with(int fd, const char *name,
					const struct hfk_read_options *options);
int hfk_print_events_with(int fd, const char *name, const struct hfk_read_options *options,
			  FILE *out);
int hfk_print_fences_with(int fd, const char *name, const struct hfk_read_options *options,
			  enum hfk_format format, FILE *out);

/* Copies a capture, without its command, and without the names of hosts, folders and cgroups. */
int hfk_redact(int fd, const char *name, int output_fd);

enum hfk_export_format {
	HFK_EXPORT_PERFETTO,
	HFK_EXPORT_SQLITE, /* this reads the capture twice, so @fd must be seekable */
	HFK_EXPORT_HTML,
	HFK_EXPORT_CSV,
	HFK_EXPORT_COUNTERS, /* their samples, as CSV */
	HFK_EXPORT_KINETO, /* the one Kineto trace of the options, with hfk's slices */
};

/* As hfk_report_read_with(), and writes the export to @out. A failure leaves it incomplete. */
struct hfk_report *hfk_report_export(int fd, const char *name,
				     const struct hfk_read_options *options,
				     enum hfk_export_format format, FILE *out);
int hfk_print_diff(int before_fd, const char *before_name, int after_fd, const char *after_name,
		   enum hfk_format format, FILE *out);

/* A job, by its fence's numbers or by a time. Zero what is unused. */
struct hfk_job_choice {
	size_t size; /* sizeof this structure */
	uint64_t context;
	uint64_t seqno;
	uint64_t time_ns; /* from the start of the capture, or on its CLOCK_MONOTONIC */
	uint32_t by_time;
	uint32_t reserved;
	struct hfk_profiler_files *with;
};

/* One job's critical path. This reads the capture twice, so @fd must be seekable. */
int hfk_print_explanation(int fd, const char *name, const struct hfk_job_choice *choice,
			  enum hfk_format format, FILE *out);

int hfk_report_print(const struct hfk_report *report, enum hfk_format format, FILE *out);
/* The most paging that any one job was charged, whether or not that made it a stall. */
uint64_t hfk_report_worst_ns(const struct hfk_report *report);
/*
 * The least and the most that removing all paging after start-up gives back, and the time over
 * which the programs did GPU work. For a merged capture, those of the worst host.
 */
void hfk_report_delay(const struct hfk_report *report, uint64_t *least_ns, uint64_t *most_ns,
		      uint64_t *span_ns);
/* How many jobs were judged. With none, a report without stalls is not a clean result. */
uint64_t hfk_report_jobs(const struct hfk_report *report);
void hfk_report_free(struct hfk_report *report);

/* Says what can be recorded on this machine. Fails if hfkmod cannot record fences and paging. */
int hfk_print_doctor(FILE *out);

#ifdef __cplusplus
}
#endif

#endif
