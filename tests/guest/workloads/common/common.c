// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <libdrm/drm.h>
#include <linux/mempolicy.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "common.h"

void require(bool condition, const char *text, const char *file, int line)
{
	if (condition)
		return;
	fprintf(stderr, "%s:%d: %s failed (%s)\n", file, line, text, strerror(errno));
	exit(1);
}

static uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000 * MS + now.tv_nsec;
}

uint64_t now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

uint64_t cpu_ns(void)
{
	return clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

void sleep_ms(unsigned int ms)
{
	usleep(ms * 1000);
}

void spin_ms(unsigned int ms)
{
	uint64_t end = now_ns() + ms * MS;

	while (now_ns() < end)
		continue;
}

const size_t truth_size = sizeof(struct truth);

void begin_truth(struct truth *truth)
{
	struct rusage usage;

	truth->pid = getpid();
	truth->tid = gettid();
	getrusage(RUSAGE_THREAD, &usage);
	truth->faults = usage.ru_minflt + usage.ru_majflt;
	truth->major = usage.ru_majflt;
	truth->sleeps = usage.ru_nvcsw;
	truth->realtime_ns = clock_ns(CLOCK_REALTIME);
	truth->begin_ns = now_ns();
}

void end_truth(struct truth *truth)
{
	struct rusage usage;

	truth->wall_ns = now_ns() - truth->begin_ns;
	getrusage(RUSAGE_THREAD, &usage);
	truth->faults = usage.ru_minflt + usage.ru_majflt - truth->faults;
	truth->major = usage.ru_majflt - truth->major;
	truth->sleeps = usage.ru_nvcsw - truth->sleeps;
}

static void print_truth_keys(const struct truth *truth, const struct buffer *buffer)
{
	printf("{\"pid\": %d, \"tid\": %d, \"begin_ns\": %" PRIu64 ", \"wall_ns\": %" PRIu64,
	       truth->pid, truth->tid, truth->begin_ns, truth->wall_ns);
	printf(", \"realtime_ns\": %" PRIu64, truth->realtime_ns);
	printf(", \"faults\": %ld, \"major\": %ld, \"address\": %" PRIuPTR ", \"length\": %zu",
	       truth->faults, truth->major, (uintptr_t)buffer->bytes, buffer->size);
}

void print_truth(const struct truth *truth, const struct buffer *buffer)
{
	print_truth_keys(truth, buffer);
	puts("}");
	fflush(stdout);
}

void print_truth_and(const struct truth *truth, const struct buffer *buffer, const char *more, ...)
{
	va_list arguments;

	print_truth_keys(truth, buffer);
	printf(", ");
	va_start(arguments, more);
	vprintf(more, arguments);
	va_end(arguments);
	puts("}");
	fflush(stdout);
}

pthread_t start_small_thread(void *(*run)(void *argument), void *argument)
{
	pthread_attr_t small_stack;
	pthread_t thread;

	pthread_attr_init(&small_stack);
	pthread_attr_setstacksize(&small_stack, 128 << 10);
	REQUIRE(!pthread_create(&thread, &small_stack, run, argument));
	pthread_attr_destroy(&small_stack);
	return thread;
}

void run_on_cpu(int cpu)
{
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	REQUIRE(!sched_setaffinity(0, sizeof(only), &only));
}

static void for_mappings_but(const struct buffer *buffer, int (*apply)(const void *, size_t))
{
	FILE *maps = fopen("/proc/self/maps", "re");
	char line[1280], *end;

	REQUIRE(maps);
	while (fgets(line, sizeof(line), maps)) {
		uintptr_t start = strtoul(line, &end, 16);

		/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		void *address = (void *)start;

		if (address != buffer->bytes)
			apply(address, strtoul(end + 1, NULL, 16) - start);
	}
	fclose(maps);
}

void lock_all_but(const struct buffer *buffer)
{
	for_mappings_but(buffer, mlock);
	/* The clock's own page cannot be locked. */
	now_ns();
}

static int bind_locally(const void *start, size_t size)
{
	return (int)syscall(SYS_mbind, start, size, MPOL_LOCAL, NULL, 0, 0);
}

void bind_all_but(const struct buffer *buffer)
{
	for_mappings_but(buffer, bind_locally);
}

static bool is_driven_by(int fd, const char *driver)
{
	char name[32] = "";
	struct drm_version version = { .name = name, .name_len = sizeof(name) - 1 };

	return !ioctl(fd, DRM_IOCTL_VERSION, &version) && !strcmp(name, driver);
}

int open_drm(const char *driver, const char *kind)
{
	char pattern[64];
	glob_t nodes;
	int fd = -1;
	size_t i;

	snprintf(pattern, sizeof(pattern), "/dev/dri/%s*", kind);
	REQUIRE(!glob(pattern, 0, NULL, &nodes));
	for (i = 0; i < nodes.gl_pathc && fd < 0; i++) {
		fd = open(nodes.gl_pathv[i], O_RDWR | O_CLOEXEC);
		if (fd >= 0 && !is_driven_by(fd, driver)) {
			close(fd);
			fd = -1;
		}
	}
	globfree(&nodes);
	REQUIRE(fd >= 0);
	return fd;
}
