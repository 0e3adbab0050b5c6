// SPDX-License-Identifier: GPL-2.0
/* What reaches the rings, and what is counted when it does not. */
#include <fcntl.h>
#include <inttypes.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "checks.h"

#define MANY_SLEEPERS 1000
/* Documentation/reference/limits.md states it. */
/* One CPU is online as the guest attaches the probes. */
#define FAULT_SLOTS (2048 + 4)
#define TOO_MANY_SLEEPERS (FAULT_SLOTS + 100)
#define SLEEPER_STACK 512

static void check_loss(void)
{
	const unsigned int rounds = 5, jobs = 1000;
	struct session session;
	uint64_t offered = 0;
	unsigned int i;

	use_gpus();
	session = start_session(SOURCE(FENCES), SMALL_RING);
	for (i = 0; i < rounds; i++) {
		run_jobs(jobs);
		offered = drain(&session);
		REQUIRE(session.written + session.lost == offered);
	}
	REQUIRE(session.lost > session.written);
	/* After a flush the task and the timeline are named again. */
	REQUIRE(offered == (uint64_t)rounds * (jobs * EVENTS_PER_JOB + 2));
}

static void check_poll(void)
{
	struct pollfd readable = { .events = POLLIN };
	struct session session;
	uint64_t begin;

	use_gpus();
	session = start_session(SOURCE(FENCES), SMALL_RING);
	readable.fd = session.fd;
	begin = now_ns();
	run_jobs(2);
	REQUIRE(poll(&readable, 1, 0) == 0);
	if (!fork()) {
		sleep_ms(200);
		run_jobs(SMALL_RING / 256);
		_exit(0);
	}
	REQUIRE(poll(&readable, 1, 20000) == 1 && readable.revents & POLLIN);
	REQUIRE(now_ns() - begin >= 200 * MS && now_ns() - begin < 10000 * MS && wait(NULL) > 0);
	drain(&session);
	REQUIRE(poll(&readable, 1, 0) == 0 && !session.lost);
}

static void check_sessions(void)
{
	struct session sessions[HFK_MAX_SESSIONS];
	const unsigned int jobs = 20;
	size_t i;

	use_gpus();
	for (i = 0; i < HFK_MAX_SESSIONS; i++)
		sessions[i] = start_session(i % 2 ? SOURCE(FENCES) : SOURCE(PAGING), SMALL_RING);
	FAILS_WITH(open_device(), EBUSY);
	run_jobs(jobs);
	/* Each has its own sources, and none watches this process. */
	for (i = 0; i < HFK_MAX_SESSIONS; i++) {
		drain(&sessions[i]);
		REQUIRE(fence_events(&sessions[i]) == (i % 2 ? jobs * EVENTS_PER_JOB : 0));
		REQUIRE(i % 2 || !sessions[i].written);
	}

	watch_self(&sessions[2]);
	close_session(&sessions[1]);
	sessions[1] = start_session(SOURCE(PAGING), SMALL_RING);
	make_buffer("warm", MIB);
	run_jobs(jobs);
	for (i = 0; i < 4; i++)
		drain(&sessions[i]);
	REQUIRE(!sessions[0].written && !sessions[1].written && sessions[2].written);
	REQUIRE(fence_events(&sessions[3]) == 2UL * jobs * EVENTS_PER_JOB);
}

/* For another reader to count. */
static void run_jobs_on_each_cpu(void)
{
	int cpu;

	open_gpus();
	for (cpu = 0; cpu < CPUS; cpu++) {
		run_on_cpu(cpu);
		run_jobs(argument_as_number() / CPUS);
	}
}

static struct {
	struct buffer pages; /* one for each */
	char stacks[TOO_MANY_SLEEPERS][SLEEPER_STACK] __attribute__((aligned(16)));
	int userfaultfd;
	unsigned int count, woken;
	uint64_t asleep_at, seen;
} sleepers;

static int sleep_in_fault(void *page)
{
	(void)__atomic_load_n((char *)page, __ATOMIC_RELAXED);
	__atomic_add_fetch(&sleepers.woken, 1, __ATOMIC_RELAXED);
	return 0;
}

/* By clone(), since the C library's threads would make faults of their own. */
static void add_sleepers(unsigned int total)
{
	const int flags = CLONE_VM | CLONE_THREAD | CLONE_SIGHAND | CLONE_FILES | CLONE_FS;
	struct uffd_msg message;

	for (; sleepers.count < total; sleepers.count++) {
		REQUIRE(clone(sleep_in_fault, sleepers.stacks[sleepers.count] + SLEEPER_STACK,
			      flags,
			      sleepers.pages.bytes + (size_t)sleepers.count * getpagesize()) > 0);
		REQUIRE(read(sleepers.userfaultfd, &message, sizeof(message)) == sizeof(message));
	}
}

static void count_sleeper(const struct hfk_record *record)
{
	const struct hfk_record_paging *paging = (const void *)record;

	sleepers.seen += record->type == HFK_RECORD_PAGING && record->time > sleepers.asleep_at &&
			 record->time - paging->span < sleepers.asleep_at;
}

static void prepare_sleepers(void)
{
	struct uffdio_register range = { .mode = UFFDIO_REGISTER_MODE_MISSING };
	struct uffdio_api api = { .api = UFFD_API };

	sleepers.pages = map_anonymous((size_t)TOO_MANY_SLEEPERS * getpagesize());
	range.range = (struct uffdio_range){ (uintptr_t)sleepers.pages.bytes, sleepers.pages.size };
	sleepers.userfaultfd = (int)syscall(SYS_userfaultfd, O_CLOEXEC);
	REQUIRE(!ioctl(sleepers.userfaultfd, UFFDIO_API, &api) &&
		!ioctl(sleepers.userfaultfd, UFFDIO_REGISTER, &range));
	lock_all_but(&sleepers.pages);
}

/* The second session's ring is full from before the first miss until after it has stopped. */
static void check_misses(void)
{
	struct session session = start_session(SOURCE(PAGING), 2 * MIB);
	struct session full = start_session(SOURCE(PAGING), getpagesize());
	struct hfk_flush flush;
	uint64_t missed;

	prepare_sleepers();
	watch_self(&session);
	watch_self(&full);
	add_sleepers(MANY_SLEEPERS);
	drain(&session);
	REQUIRE(!session.missed);

	add_sleepers(TOO_MANY_SLEEPERS);
	REQUIRE(!ioctl(full.fd, HFK_IOC_FLUSH, &flush));
	finish(&full);
	drain(&session);
	missed = session.missed;
	sleepers.asleep_at = now_ns();
	session.visit = count_sleeper;
	REQUIRE(!sleepers.woken);
	close(sleepers.userfaultfd);
	AWAIT(__atomic_load_n(&sleepers.woken, __ATOMIC_RELAXED) == TOO_MANY_SLEEPERS);
	finish(&session);
	printf("measured: of %d threads asleep in faults, %" PRIu64 " recorded and %" PRIu64
	       " counted as missed\n",
	       TOO_MANY_SLEEPERS, sleepers.seen, missed);
	REQUIRE(!session.lost && sleepers.seen + missed == TOO_MANY_SLEEPERS);
	REQUIRE(sleepers.seen == FAULT_SLOTS);
	REQUIRE(full.lost && full.missed == missed);
}

const struct check ring_checks[] = {
	{ "loss", check_loss },		{ "poll", check_poll },
	{ "sessions", check_sessions }, { "jobs", run_jobs_on_each_cpu },
	{ "misses", check_misses },	{ NULL, NULL },
};
