/* SPDX-License-Identifier: GPL-2.0 */
/* What the workloads share. They know nothing of hfk, and measure themselves. */
#ifndef HFK_COMMON_H
#define HFK_COMMON_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define MIB (1UL << 20)
#define MS 1000000UL
#define HUGE_PAGE (2 * MIB)
#define DISK "/run/hfk/disk"
/* The scenario writes it beforehand. */
#define MODEL_FILE DISK "/model.bin"

/* Ends the program, with errno, unless the condition holds. */
#define REQUIRE(condition) require(condition, #condition, __FILE__, __LINE__)

struct buffer {
	char *bytes;
	size_t size;
	bool write; /* it faults as intended only when written */
};

/* The ground truth of one piece of work, by the clock and getrusage. */
struct truth {
	uint64_t begin_ns;
	uint64_t realtime_ns; /* at that moment */
	uint64_t wall_ns;
	long faults;
	long major;
	long sleeps;
	int pid;
	int tid;
};

/* For native.py, which repeats the structure. */
extern const size_t truth_size;

void require(bool condition, const char *text, const char *file, int line);
uint64_t now_ns(void);
/* Of the calling thread. */
uint64_t cpu_ns(void);
void sleep_ms(unsigned int ms);
void spin_ms(unsigned int ms);
void begin_truth(struct truth *truth);
void end_truth(struct truth *truth);
/* As a line of JSON. */
void print_truth(const struct truth *truth, const struct buffer *buffer);
/* With further keys and values, from the format @more. */
__attribute__((format(printf, 3, 4))) void
print_truth_and(const struct truth *truth, const struct buffer *buffer, const char *more, ...);

/* With a stack that is small enough to lock. */
pthread_t start_small_thread(void *(*run)(void *argument), void *argument);
/* Holds for the threads and children that follow, too. */
void run_on_cpu(int cpu);
/* NUMA balancing then scans only the buffer. */
void bind_all_but(const struct buffer *buffer);
/* Faults in all else, so that the buffer's faults are the only ones. */
void lock_all_but(const struct buffer *buffer);

/* @kind is "card" or "renderD". */
int open_drm(const char *driver, const char *kind);
/* Private memory in a mapping of its own, of small pages and untouched. */
struct buffer map_anonymous(size_t size);
/* Out of memory and out of the swap cache too, so that it has to be read. */
void swap_out(const struct buffer *buffer);
/* How many the handler of a "served" buffer fills for each fault. */
extern size_t served_pages;
/* A buffer that faults in the named way. */
struct buffer make_buffer(const char *kind, size_t size);
void touch(const struct buffer *buffer);
/* The same faults through GUP, without the exceptions. It may leave the buffer locked. */
void populate(const struct buffer *buffer);

#endif
