// SPDX-License-Identifier: GPL-2.0
/* One thread, which pages and submits. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "shape.h"

static void staging(void)
{
	page();
	run_job();
}

static void renamed(void)
{
	prctl(PR_SET_NAME, "odd \"\033[31m\377");
	staging();
}

static void populate_first(void)
{
	begin_truth(&shared->truth);
	populate(&shared->buffer);
	end_truth(&shared->truth);
	run_job();
}

static void in_submit(enum timergpu_access access)
{
	begin_truth(&shared->truth);
	run_timer_job(&shared->buffer, access, 0);
	end_truth(&shared->truth);
}

static void pin(void)
{
	in_submit(shared->buffer.write ? TIMERGPU_PIN_WRITE : TIMERGPU_PIN_READ);
}

static void hmm(void)
{
	in_submit(TIMERGPU_HMM);
}

static void behind_busy_ring(void)
{
	uint32_t long_job = queue_timer_job(0, 2000);

	page();
	run_timer_job(NULL, TIMERGPU_NO_BUFFER, 1);
	await_syncobj(long_job, 0);
}

static void idle_between(void)
{
	page();
	sleep_ms(50);
	touch(&shared->buffer);
	run_job();
}

static void back_off(void)
{
	page();
	sleep_ms(2);
	run_job();
}

static void waits(void)
{
	struct truth truths[3];
	size_t i;

	for (i = 0; i < ARRAY_SIZE(truths); i++) {
		begin_truth(&truths[i]);
		if (i)
			await_syncobj(queue_timer_job(i - 1, SLOW_JOB_MS), i - 1);
		else
			run_timer_job(NULL, TIMERGPU_NO_BUFFER, SLOW_JOB_MS);
		end_truth(&truths[i]);
	}
	for (i = 0; i < ARRAY_SIZE(truths); i++)
		print_truth(&truths[i], &shared->buffer);
	exit(0);
}

/* Says on stderr that it is ready, and goes on at a byte on stdin. */
static void on_cue(void)
{
	char cue;

	REQUIRE(write(STDERR_FILENO, "\n", 1) == 1 && read(STDIN_FILENO, &cue, 1) == 1);
	staging();
}

/* As many jobs as the buffer has bytes in 64. */
static void flood(void)
{
	size_t i;

	begin_truth(&shared->truth);
	for (i = 0; i < shared->buffer.size / 64; i++)
		run_job();
	end_truth(&shared->truth);
}

static void save_first(void)
{
	static const char checkpoint[256 << 10];
	int fd = open(DISK, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);

	page();
	REQUIRE(write(fd, checkpoint, sizeof(checkpoint)) == sizeof(checkpoint) && !fsync(fd));
	run_job();
}

static void read_ahead(void)
{
	REQUIRE(!madvise(shared->buffer.bytes, shared->buffer.size, MADV_WILLNEED));
	populate(&shared->buffer);
	sleep_ms(20);
	staging();
}

/* The second pass faults only on what memory could not hold. */
static void second_epoch(void)
{
	touch(&shared->buffer);
	sleep_ms(20);
	staging();
}

const struct shape single_thread_shapes[] = {
	{ .name = "staging", .main = staging },
	{ .name = "renamed", .main = renamed },
	{ .name = "populate", .main = populate_first },
	{ .name = "pin", .main = pin },
	{ .name = "hmm", .main = hmm },
	{ .name = "busy-ring", .main = behind_busy_ring },
	{ .name = "idle", .main = idle_between },
	{ .name = "back-off", .main = back_off },
	{ .name = "waits", .main = waits },
	{ .name = "on-cue", .main = on_cue },
	{ .name = "flood", .main = flood },
	{ .name = "fsync", .main = save_first },
	{ .name = "read-ahead", .main = read_ahead },
	{ .name = "second-epoch", .main = second_epoch },
	{ 0 },
};
