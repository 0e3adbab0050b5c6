// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: WORKLOAD_FILE=FILE contended
 * On the way to a job, takes one fault, waits for a disk, and shares its CPU
 * with a spinner. Prints the scheduler's own account of that time.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "common/scheduled.h"

#define CONTENDED_MS 200

struct account {
	uint64_t now_ns;
	uint64_t running_ns;
	uint64_t runnable_ns;
};

static uint64_t read_runnable_ns(int schedstat)
{
	char text[128] = "";

	REQUIRE(pread(schedstat, text, sizeof(text) - 1, 0) > 0);
	return strtoull(strchrnul(text, ' '), NULL, 10);
}

/* Tries until no switch has come between the readings. */
static struct account read_account(int schedstat)
{
	struct account account;

	do {
		account.runnable_ns = read_runnable_ns(schedstat);
		/* The file's own running time lags by up to a tick. */
		account.running_ns = cpu_ns();
		account.now_ns = now_ns();
	} while (read_runnable_ns(schedstat) != account.runnable_ns);
	return account;
}

static void *spin(void *unused)
{
	for (;;)
		spin_ms(1);
	return unused;
}

static void start_spinner_beside(void)
{
	pthread_t spinner;
	cpu_set_t one_cpu;

	CPU_ZERO(&one_cpu);
	CPU_SET(sched_getcpu(), &one_cpu);
	REQUIRE(!sched_setaffinity(0, sizeof(one_cpu), &one_cpu));
	REQUIRE(!pthread_create(&spinner, NULL, spin, NULL));
}

int main(void)
{
	struct buffer file = make_buffer("cold-file", 2 * MIB), copy, page;
	int schedstat = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
	struct job job = new_job("stalled", TIMERGPU_DMA, 1);
	struct account before, after;
	int fd;

	/* Or else locking the program's memory would read the file in. */
	REQUIRE(!munmap(file.bytes, file.size));
	fd = open(getenv("WORKLOAD_FILE") ?: "", O_RDONLY | O_CLOEXEC);
	REQUIRE(schedstat >= 0 && fd >= 0);
	copy = make_buffer("warm", file.size);
	start_spinner_beside();
	start_process();
	page = make_buffer("untouched", getpagesize());
	rest();

	before = read_account(schedstat);
	touch(&page);
	REQUIRE(pread(fd, copy.bytes, copy.size, 0) == (ssize_t)copy.size);
	spin_ms(CONTENDED_MS);
	after = read_account(schedstat);
	submit_and_await(&job);

	print_job(&job);
	printf("{\"begin_ns\": %" PRIu64 ", \"end_ns\": %" PRIu64, before.now_ns, after.now_ns);
	printf(", \"running_ns\": %" PRIu64 ", \"runnable_ns\": %" PRIu64 "}\n",
	       after.running_ns - before.running_ns, after.runnable_ns - before.runnable_ns);
	return 0;
}
