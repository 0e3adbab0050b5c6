// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: brief COUNT SECONDS
 * Starts so many short-lived processes, evenly over that time, under a few hundred names. Each
 * pages before a job on vgem and one on the test driver, and one in a hundred reads from swap.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/gpu.h"

#define NAMES 300
#define AT_ONCE 4

static int live_briefly(unsigned long number)
{
	struct buffer buffer = make_buffer(number % 100 == 50 ? "swap" : "untouched", MIB / 4);
	char name[16];

	snprintf(name, sizeof(name), "brief-%lu", number % NAMES);
	prctl(PR_SET_NAME, name);
	open_gpus();
	run_job();
	touch(&buffer);
	run_timer_job(NULL, TIMERGPU_NO_BUFFER, 1);
	return 0;
}

static void reap(void)
{
	int status;

	REQUIRE(wait(&status) > 0 && !status);
}

int main(int argc, char **argv)
{
	uint64_t begin = now_ns(), count, ms, i;
	char number[24];

	if (argc == 2)
		return live_briefly(strtoul(argv[1], NULL, 10));
	REQUIRE(argc == 3);
	count = strtoul(argv[1], NULL, 10);
	ms = 1000 * strtoul(argv[2], NULL, 10);
	for (i = 1; i <= count; i++) {
		uint64_t due = begin + i * ms / count * MS, now;

		snprintf(number, sizeof(number), "%lu", (unsigned long)i);
		if (!fork())
			_exit(execl("/proc/self/exe", "brief", number, NULL));
		if (i >= AT_ONCE)
			reap();
		now = now_ns();
		if (now < due)
			sleep_ms((due - now) / MS);
	}
	for (i = 0; i < count && i < AT_ONCE - 1; i++)
		reap();
	return 0;
}
