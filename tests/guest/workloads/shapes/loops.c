// SPDX-License-Identifier: GPL-2.0
/* Loops of many jobs, which print a truth for each round. */
#include <inttypes.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "shape.h"

#define FRAMES 32
#define SCANS 3
#define SCAN_TIMEOUT_MS 1500

/* The frame whose sleep is under way, or -1. */
static atomic_int sleeping_frame = -1;
static struct {
	uint64_t first_ns, last_ns;
} seen_asleep[FRAMES];

/*
 * A thread cannot tell by its own clock how long it slept: where the host stops the CPU while the
 * timer runs, the thread never leaves that CPU. This thread gets the CPU only while it has.
 */
static void witness_sleeps(void)
{
	run_on_cpu(1);
	answer();
	while (!has_flag()) {
		int frame = sleeping_frame;
		uint64_t now = now_ns();

		if (frame < 0 || frame != sleeping_frame)
			continue;
		seen_asleep[frame].first_ns = seen_asleep[frame].first_ns ?: now;
		seen_asleep[frame].last_ns = now;
	}
}

static void start_witness(void)
{
	struct sched_param realtime = { .sched_priority = 1 };

	run_on_cpu(1);
	start_helper();
	await_answer();
	REQUIRE(!sched_setscheduler(0, SCHED_FIFO, &realtime));
	end_set_up();
}

static void run_frames(bool allocate_first)
{
	struct buffer slice = shared->buffer;
	struct truth truths[FRAMES];
	uint64_t deadline = now_ns(), asleep;
	int frame;

	slice.size /= FRAMES;
	for (frame = 0; frame < FRAMES; frame++, slice.bytes += slice.size) {
		if (!allocate_first)
			run_job();
		begin_truth(&truths[frame]);
		touch(&slice);
		end_truth(&truths[frame]);
		if (allocate_first)
			run_job();
		asleep = now_ns();
		while (deadline < asleep + MS)
			deadline += shape->ms * MS;
		sleeping_frame = frame;
		usleep((deadline - asleep) / 1000);
		sleeping_frame = -1;
	}
	set_flag();
	run_job();
	for (frame = 0; frame < FRAMES; frame++)
		print_truth_and(&truths[frame], &shared->buffer, "\"slept_ns\": %" PRIu64,
				seen_asleep[frame].last_ns - seen_asleep[frame].first_ns);
	exit(0);
}

static void allocate_after_submit(void)
{
	start_witness();
	run_frames(false);
}

static void allocate_before_submit(void)
{
	run_frames(true);
}

/*
 * Works in short steps until a NUMA scan has unmapped the buffer, which one page shows by faulting.
 * The scan came in that step or the one before, and @truth gets those two.
 */
static bool work_until_scanned(struct truth *truth)
{
	struct buffer canary = { .bytes = shared->buffer.bytes, .size = 1 };
	uint64_t timeout = now_ns() + SCAN_TIMEOUT_MS * MS, previous;

	begin_truth(truth);
	do {
		previous = truth->begin_ns;
		begin_truth(truth);
		touch(&canary);
		end_truth(truth);
	} while (!truth->faults && truth->begin_ns < timeout);
	truth->wall_ns += truth->begin_ns - previous;
	truth->begin_ns = previous;
	return truth->faults;
}

/* A change of protection undoes a scan, so that the next has all the work again. */
static void undo_scan(void)
{
	REQUIRE(!mprotect(shared->buffer.bytes, shared->buffer.size, PROT_READ));
	REQUIRE(!mprotect(shared->buffer.bytes, shared->buffer.size, PROT_READ | PROT_WRITE));
}

/* Dispatches a job after each scan, and a last one that reads the whole buffer. */
static void dispatch(void)
{
	struct truth truths[SCANS];
	int scans, i;

	bind_all_but(&shared->buffer);
	for (scans = 0; scans < SCANS; scans++) {
		undo_scan();
		if (!work_until_scanned(&truths[scans]))
			break;
		run_job();
	}
	page();
	run_job();
	print_truth(&shared->truth, &shared->buffer);
	for (i = 0; i < scans; i++)
		print_truth(&truths[i], &shared->buffer);
	exit(0);
}

/* The scan spares the local pages of a process that has only one thread. */
static void exist(void)
{
}

const struct shape loop_shapes[] = {
	{ .name = "after-60hz", .main = allocate_after_submit, .thread = witness_sleeps, .ms = 16 },
	{ .name = "after-144hz", .main = allocate_after_submit, .thread = witness_sleeps, .ms = 7 },
	{ .name = "before-60hz", .main = allocate_before_submit, .ms = 16 },
	{ .name = "before-144hz", .main = allocate_before_submit, .ms = 7 },
	{ .name = "dispatch", .main = dispatch, .thread = exist },
	{ 0 },
};
