// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: identity pid|exec|mremap
 * Pages, and then changes what a pid or an address stands for before it pages again and submits.
 * Prints a truth for each spell of paging.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/set_up.h"

#define SIZE (2 * MIB)

static struct truth page(const struct buffer *buffer)
{
	struct truth truth;

	begin_truth(&truth);
	touch(buffer);
	end_truth(&truth);
	return truth;
}

static void page_as(const char *name, const struct buffer *buffer, bool submit)
{
	struct truth truth;

	prctl(PR_SET_NAME, name);
	truth = page(buffer);
	if (submit)
		run_job();
	print_truth(&truth, buffer);
	exit(0);
}

static void reap(pid_t child)
{
	int status;

	REQUIRE(waitpid(child, &status, 0) == child && !status);
}

/* Returns as fork() does. Another task may take the pid first, for a moment. */
static pid_t fork_as(pid_t wanted)
{
	int last = open("/proc/sys/kernel/ns_last_pid", O_WRONLY | O_CLOEXEC), attempts = 20;
	char text[16];
	pid_t child;

	snprintf(text, sizeof(text), "%d", wanted - 1);
	for (;;) {
		/* With time to spare, so that the wait for the first child is on no path. */
		sleep_ms(20);
		REQUIRE(attempts-- && pwrite(last, text, strlen(text), 0) > 0);
		child = fork();
		if (child == wanted || getpid() == wanted)
			return child;
		if (!child)
			exit(0);
		reap(child);
	}
}

static void reuse_pid(void)
{
	struct buffer first = make_buffer("untouched", SIZE),
		      second = make_buffer("untouched", SIZE);
	pid_t child;

	end_set_up();
	child = fork();
	if (!child)
		page_as("first", &first, false);
	reap(child);
	if (!fork_as(child))
		page_as("second", &second, true);
	reap(child);
}

static void exec_on_path(void)
{
	struct buffer buffer = make_buffer("swap", SIZE);
	struct truth truth;

	end_set_up();
	truth = page(&buffer);
	print_truth(&truth, &buffer);
	REQUIRE(!execl("/proc/self/exe", "identity", "after-exec", NULL));
}

static void after_exec(void)
{
	struct buffer buffer = make_buffer("model", SIZE);

	page_as("second", &buffer, true);
}

/* Half of a buffer is touched before it moves, and half after. A file then takes its place. */
static void remap_on_path(void)
{
	struct buffer file = make_buffer("cached-file", SIZE),
		      whole = make_buffer("untouched", SIZE);
	struct buffer before = whole, after = make_buffer("untouched", SIZE);
	const int to_there = MREMAP_MAYMOVE | MREMAP_FIXED;
	struct truth truths[3];

	before.size = after.size = SIZE / 2;
	end_set_up();
	truths[0] = page(&before);
	REQUIRE(mremap(whole.bytes, SIZE, SIZE, to_there, after.bytes) == after.bytes);
	after.bytes += SIZE / 2;
	truths[1] = page(&after);
	file.bytes = mremap(file.bytes, SIZE, SIZE, to_there, whole.bytes);
	REQUIRE(file.bytes == whole.bytes);
	truths[2] = page(&file);
	run_job();
	print_truth(&truths[0], &before);
	print_truth(&truths[1], &after);
	print_truth(&truths[2], &file);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} changes[] = {
		{ "pid", reuse_pid },
		{ "exec", exec_on_path },
		{ "after-exec", after_exec },
		{ "mremap", remap_on_path },
	};
	size_t i;

	REQUIRE(argc == 2);
	for (i = 0; strcmp(argv[1], changes[i].name) != 0; i++)
		REQUIRE(i + 1 < ARRAY_SIZE(changes));
	open_gpus();
	changes[i].run();
	return 0;
}
