// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "helper_processes.h"
#include "scheduled.h"

#define FORKED_SIZE (96 * MIB)
#define RESIDENT_SIZE (16 * MIB)
/* The kernel looks at the limit once in 64 pages. */
#define PAST_THE_LIMIT (3UL * 64 * getpagesize())

struct helper {
	sem_t free, order, delivery;
	uint64_t paged_ns;
	pid_t pid;
};

static struct helper *helpers;
static int cgroup_folder;

static void write_to_cgroup(const char *file, long number)
{
	int fd = openat(cgroup_folder, file, O_WRONLY | O_CLOEXEC);

	REQUIRE(dprintf(fd, "%ld", number) > 0);
	close(fd);
}

static long memory_in_use(void)
{
	int fd = openat(cgroup_folder, "memory.current", O_RDONLY | O_CLOEXEC);
	char text[32] = "";

	REQUIRE(read(fd, text, sizeof(text) - 1) > 0);
	close(fd);
	return strtol(text, NULL, 10);
}

static struct buffer set_up(enum helper_kind kind)
{
	struct buffer buffer;

	if (kind == HELPER_FORKS) {
		buffer = make_buffer("warm", FORKED_SIZE);
		lock_all_but(&buffer);
		return buffer;
	}
	run_on_cpu(0);
	write_to_cgroup("cgroup.procs", getpid());
	make_buffer("warm", RESIDENT_SIZE);
	buffer = make_buffer("untouched", PAST_THE_LIMIT);
	lock_all_but(&buffer);
	write_to_cgroup("memory.high", memory_in_use() + (long)PAST_THE_LIMIT / 6);
	return buffer;
}

/* The child waits, so that it takes no CPU from its parent's first faults. */
static pid_t fork_idle_child(void)
{
	pid_t child = fork();

	if (!child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		pause();
	}
	return child;
}

static void serve(enum helper_kind kind)
{
	struct helper *self = &helpers[kind];
	struct buffer buffer = set_up(kind);
	pid_t child = 0;
	uint64_t begin;

	sem_post(&self->free);
	while (!sem_wait(&self->order)) {
		if (kind != HELPER_FORKS)
			REQUIRE(!madvise(buffer.bytes, buffer.size, MADV_DONTNEED));
		else if (child > 0)
			REQUIRE(!kill(child, SIGKILL) && waitpid(child, NULL, 0) == child);
		rest();
		begin = now_ns();
		if (kind == HELPER_FORKS)
			child = fork_idle_child();
		else
			touch(&buffer);
		self->paged_ns = now_ns() - begin;
		sem_post(&self->delivery);
	}
}

void start_helpers(const char *cgroup)
{
	enum helper_kind kind;
	pid_t pid;

	cgroup_folder = open(cgroup, O_PATH | O_CLOEXEC);
	helpers = mmap(NULL, HELPER_KINDS * sizeof(*helpers), PROT_READ | PROT_WRITE,
		       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	REQUIRE(cgroup_folder >= 0 && helpers != MAP_FAILED);
	for (kind = 0; kind < HELPER_KINDS; kind++) {
		sem_init(&helpers[kind].free, true, 0);
		sem_init(&helpers[kind].order, true, 0);
		sem_init(&helpers[kind].delivery, true, 0);
		pid = fork();
		if (!pid)
			serve(kind);
		helpers[kind].pid = pid;
		sem_wait(&helpers[kind].free);
		release_helper(kind);
	}
}

void stop_helpers(void)
{
	enum helper_kind kind;

	for (kind = 0; kind < HELPER_KINDS; kind++)
		REQUIRE(!kill(helpers[kind].pid, SIGKILL) &&
			waitpid(helpers[kind].pid, NULL, 0) > 0);
}

bool claim_helper(enum helper_kind kind)
{
	return !sem_trywait(&helpers[kind].free);
}

uint64_t await_helper(enum helper_kind kind)
{
	sem_post(&helpers[kind].order);
	sem_wait(&helpers[kind].delivery);
	return helpers[kind].paged_ns;
}

void release_helper(enum helper_kind kind)
{
	sem_post(&helpers[kind].free);
}
