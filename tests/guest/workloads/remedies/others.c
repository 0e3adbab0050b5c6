// SPDX-License-Identifier: GPL-2.0
/* Jobs whose memory is also of concern to their children, their siblings or the kernel. */
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../trials/ring.h"
#include "patient.h"

#define DATA_BYTES (8 * MIB)
#define MAPS 40

static struct buffer data;

static void count_in_data(void)
{
	data.write = true;
	touch(&data);
}

static void count_apart(void)
{
	static char counts[DATA_BYTES >> 12];
	size_t page;

	for (page = 0; page < data.size / getpagesize(); page++)
		__atomic_add_fetch(&counts[page], data.bytes[page * getpagesize()],
				   __ATOMIC_RELAXED);
}

static void run_in_child(void (*work)(void))
{
	pid_t child = fork();

	if (!child) {
		work();
		_exit(0);
	}
	await_child(child);
}

/* It stops itself after each epoch. */
static void as_worker(void)
{
	data = make_buffer("warm", DATA_BYTES);
	do
		count_in_data();
	while (!raise(SIGSTOP));
}

static void counting_workers(void)
{
	pid_t worker = 0;
	int epoch;

	start_clock();
	if (follows("spawn-workers"))
		worker = spawn_as("as-worker");
	else
		data = make_buffer("warm", DATA_BYTES);
	for (epoch = 0; epoch < STEPS; epoch++) {
		if (worker)
			REQUIRE((!epoch || !kill(worker, SIGCONT)) &&
				waitpid(worker, NULL, WUNTRACED) == worker);
		else
			run_in_child(follows("write-elsewhere") ? count_apart : count_in_data);
		run_job();
	}
	stop_clock();
	if (worker)
		REQUIRE(!kill(worker, SIGKILL) && waitpid(worker, NULL, 0) == worker);
}

static void do_nothing(void)
{
}

/* Its children do not use the pinned buffer. */
static void forking(void)
{
	pid_t kept = 0;
	int step;

	start_clock();
	if (follows("fork-first")) {
		kept = fork();
		if (!kept)
			for (;;)
				raise(SIGSTOP);
	}
	data = make_buffer("warm", 2 * DATA_BYTES);
	open_ring();
	pin_buffer(&data);
	if (follows("dont-fork"))
		REQUIRE(!madvise(data.bytes, data.size, MADV_DONTFORK));
	for (step = 0; step < STEPS; step++) {
		if (kept)
			REQUIRE(waitpid(kept, NULL, WUNTRACED) == kept && !kill(kept, SIGCONT));
		else if (follows("spawn"))
			await_child(spawn_as("as-idler"));
		else
			run_in_child(do_nothing);
		run_job();
	}
	stop_clock();
	if (kept)
		REQUIRE(!kill(kept, SIGKILL) && waitpid(kept, NULL, 0) == kept);
}

static void balanced(void)
{
	int step;

	run_on_cpu(0);
	data = make_buffer("warm", 2 * DATA_BYTES);
	run_on_cpu(1);
	start_clock();
	for (step = 0; step < STEPS; step++) {
		spin_ms(150);
		use(&data);
	}
	stop_clock();
}

/* Each step maps a page, which takes the mmap lock for writing. */
static void map_at_each_step(void)
{
	int step;

	run_on_cpu(1);
	start_clock();
	for (step = 0; step < MAPS; step++) {
		wait_for_gpu(2);
		REQUIRE(mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
	}
	stop_clock();
}

static void as_exporter(void)
{
	char path[64], text[4096];
	int fd;

	prctl(PR_SET_NAME, "exporter");
	run_on_cpu(0);
	snprintf(path, sizeof(path), "/proc/%d/%s", getppid(),
		 follows("stop-reading-maps") ? "statm" : "smaps_rollup");
	fd = open(path, O_RDONLY | O_CLOEXEC);
	raise(SIGSTOP);
	while (pread(fd, text, sizeof(text), 0) > 0)
		continue;
}

static void monitored(void)
{
	pid_t exporter;

	follows("stop-reading-maps");
	data = make_buffer("warm", 64 * MIB);
	exporter = spawn_as("as-exporter");
	REQUIRE(waitpid(exporter, NULL, WUNTRACED) == exporter && !kill(exporter, SIGCONT));
	map_at_each_step();
	REQUIRE(!kill(exporter, SIGKILL) && waitpid(exporter, NULL, 0) == exporter);
}

static atomic_bool is_done;

static void *work_on_buffers(void *is_reused)
{
	run_on_cpu(0);
	while (!is_done) {
		if (!is_reused) {
			munmap(data.bytes, data.size);
			data.bytes = mmap(NULL, data.size, PROT_READ | PROT_WRITE,
					  MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
		}
		touch(&data);
	}
	return NULL;
}

static void busy_sibling(void)
{
	pthread_t sibling;

	data = make_buffer("warm", MIB);
	sibling = start_small_thread(work_on_buffers, follows("fewer-mappings") ? &data : NULL);
	map_at_each_step();
	is_done = true;
	pthread_join(sibling, NULL);
}

const struct shape with_others[] = {
	{ "counting-workers", counting_workers },
	{ "as-worker", as_worker },
	{ "forking", forking },
	{ "as-idler", do_nothing },
	{ "balanced", balanced },
	{ "monitored", monitored },
	{ "as-exporter", as_exporter },
	{ "busy-sibling", busy_sibling },
	{ 0 },
};
