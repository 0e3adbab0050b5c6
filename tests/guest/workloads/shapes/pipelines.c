// SPDX-License-Identifier: GPL-2.0
/* Data that reaches the submitter in pieces, or through other hands. */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "shape.h"

#define BATCHES 4
#define RELAYS 3

static struct truth loads[BATCHES];
static sem_t links[RELAYS];
static int pipe_ends[2], submitter_status;

static struct buffer load_batch(int i)
{
	size_t size = shared->buffer.size / BATCHES;
	struct buffer batch = { .bytes = shared->buffer.bytes + i * size, .size = size };

	begin_truth(&loads[i]);
	touch(&batch);
	end_truth(&loads[i]);
	return batch;
}

static void prefetch(void)
{
	int i;

	for (i = 0; i < BATCHES; i++) {
		load_batch(i);
		answer();
	}
}

/* Prints each batch's load, and the wait for it. */
static void consume_batches(void)
{
	struct truth waits[BATCHES];
	int i;

	for (i = 0; i < BATCHES; i++) {
		begin_truth(&waits[i]);
		if (!i)
			start_helper();
		await_answer();
		end_truth(&waits[i]);
		run_timer_job(NULL, TIMERGPU_NO_BUFFER, shape->ms);
	}
	for (i = 0; i < BATCHES; i++) {
		print_truth_and(&loads[i], &shared->buffer, "\"role\": \"load\"");
		print_truth_and(&waits[i], &shared->buffer, "\"role\": \"wait\"");
	}
	exit(0);
}

static void *relay(void *from)
{
	sem_t *link = from;

	sem_wait(link);
	sem_post(link + 1 < links + RELAYS ? link + 1 : &shared->answer);
	return NULL;
}

static void start_relays(void)
{
	int i;

	submitter_status = open("/proc/thread-self/stat", O_RDONLY | O_CLOEXEC);
	for (i = 0; i < RELAYS; i++) {
		sem_init(&links[i], false, 0);
		start_small_thread(relay, &links[i]);
	}
}

static bool submitter_sleeps(void)
{
	char status[128] = "";

	REQUIRE(pread(submitter_status, status, sizeof(status) - 1, 0) > 0);
	return strstr(status, ") S ");
}

/* Paging before the submitter has begun to wait is not on its path, and the truth would count it. */
static void page_and_pass_on(void)
{
	while (!submitter_sleeps())
		sched_yield();
	page();
	sem_post(&links[0]);
}

static void open_pipe(void)
{
	REQUIRE(!pipe(pipe_ends));
}

/* The truth sums the loads, without the writes. */
static void load_into_pipe(void)
{
	struct truth *sum = &shared->truth;
	int i;

	begin_truth(sum);
	sum->faults = sum->major = 0;
	for (i = 0; i < BATCHES; i++) {
		struct buffer batch = load_batch(i);

		REQUIRE(write(pipe_ends[1], batch.bytes, batch.size) == (ssize_t)batch.size);
		sum->wall_ns += loads[i].wall_ns;
		sum->faults += loads[i].faults;
		sum->major += loads[i].major;
	}
}

static void read_from_pipe(void)
{
	static char piece[64 << 10];
	size_t left;
	ssize_t got;

	start_helper();
	for (left = shared->buffer.size; left; left -= got) {
		got = read(pipe_ends[0], piece, sizeof(piece));
		REQUIRE(got > 0);
	}
	run_job();
}

const struct shape pipeline_shapes[] = {
	{ .name = "prefetch-ahead", .main = consume_batches, .thread = prefetch, .ms = 200 },
	{ .name = "prefetch-behind", .main = consume_batches, .thread = prefetch, .ms = 30 },
	{ .name = "chain", .main = consume, .thread = page_and_pass_on, .set_up = start_relays },
	{ .name = "pipe", .main = read_from_pipe, .process = load_into_pipe, .set_up = open_pipe },
	{ 0 },
};
