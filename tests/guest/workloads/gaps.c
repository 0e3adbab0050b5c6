// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: gaps RIVAL CPU_MAX
 * Between its jobs it shares its CPU with the stopped process RIVAL, then runs under a quota that it
 * writes to the file CPU_MAX, and then waits for a mutex.
 */
#include <inttypes.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "common/common.h"
#include "common/gpu.h"

#define WORK_MS 100

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static sem_t locked;
static int holder;

static void work(void)
{
	uint64_t end = cpu_ns() + WORK_MS * MS;

	while (cpu_ns() < end)
		continue;
}

static void take_mutex(void)
{
	pthread_mutex_lock(&mutex);
	pthread_mutex_unlock(&mutex);
}

/* The truth is the time for which the thread did not run. */
static void make_gap(const char *role, void (*spend)(void), int culprit)
{
	const struct buffer none = { 0 };
	struct truth truth;
	uint64_t ran_ns;

	run_job();
	begin_truth(&truth);
	ran_ns = cpu_ns();
	spend();
	ran_ns = cpu_ns() - ran_ns;
	end_truth(&truth);
	run_job();
	print_truth_and(&truth, &none,
			"\"role\": \"%s\", \"waited_ns\": %" PRIu64 ", \"culprit\": %d", role,
			truth.wall_ns - ran_ns, culprit);
}

static void set_quota(const char *path, const char *value)
{
	FILE *file = fopen(path, "w");

	REQUIRE(file && fputs(value, file) >= 0 && !fclose(file));
}

static void *hold_mutex(void *unused)
{
	holder = gettid();
	pthread_mutex_lock(&mutex);
	sem_post(&locked);
	sleep_ms(2 * WORK_MS);
	pthread_mutex_unlock(&mutex);
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	int rival;

	REQUIRE(argc == 3);
	rival = (int)strtol(argv[1], NULL, 10);
	open_gpus();
	REQUIRE(!kill(rival, SIGCONT));
	make_gap("cpu-wait", work, rival);
	REQUIRE(!kill(rival, SIGSTOP));

	set_quota(argv[2], "10000 50000");
	make_gap("cpu-quota", work, gettid());
	set_quota(argv[2], "max");

	REQUIRE(!sem_init(&locked, 0, 0));
	REQUIRE(!pthread_create(&thread, NULL, hold_mutex, NULL));
	sem_wait(&locked);
	make_gap("lock", take_mutex, holder);
	return pthread_join(thread, NULL);
}
