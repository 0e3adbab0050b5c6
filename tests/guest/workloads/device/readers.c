// SPDX-License-Identifier: GPL-2.0
/* Readers that are many or that come to grief, under load. */
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "checks.h"

#define JOBS_TO_OVERFLOW (SMALL_RING / 64)

static struct session start_reader(void)
{
	struct session session = start_session(HELD_SOURCES, SMALL_RING);

	watch_self(&session);
	return session;
}

static void read_until_jobs_come(struct session *session)
{
	uint64_t before = fence_events(session);

	while (fence_events(session) < before + 100) {
		poll(&(struct pollfd){ session->fd, POLLIN, 0 }, 1, 10);
		drain(session);
	}
}

static void record_for_ever(void)
{
	for (;;) {
		struct session session = start_reader();

		read_until_jobs_come(&session);
		finish(&session);
		close_session(&session);
	}
}

/* While it starts, reads or stops. */
static void kill_reader(void)
{
	pid_t reader = spawn(record_for_ever);

	sleep_ms(draw() % (2U << draw() % 9));
	kill_and_reap(reader);
}

static void record_across_stop(void)
{
	struct session session = start_reader();

	raise(SIGSTOP);
	read_until_jobs_come(&session);
	finish(&session);
	REQUIRE(session.lost);
}

static void stop_reader(void)
{
	pid_t reader = spawn(record_across_stop);
	int status = 0;

	REQUIRE(waitpid(reader, &status, WUNTRACED) == reader && WIFSTOPPED(status));
	await_load(JOBS_TO_OVERFLOW);
	kill(reader, SIGCONT);
	await_success(reader);
}

static struct session inherited;

/* It has the descriptor but not the mappings, and flushes while its parent leaves. */
static void take_over(void)
{
	FAILS_WITH(msync(inherited.rings[0].tail, getpagesize(), MS_ASYNC), ENOMEM);
	map_rings(&inherited);
	read_until_jobs_come(&inherited);
	finish(&inherited);
}

static void fork_reader(void)
{
	struct hfk_flush flush;
	pid_t child;

	inherited = start_reader();
	read_until_jobs_come(&inherited);
	child = spawn(take_over);
	REQUIRE(!ioctl(inherited.fd, HFK_IOC_FLUSH, &flush));
	close_session(&inherited);
	await_success(child);
}

/* The mappings keep the session going. */
static void close_while_mapped(void)
{
	const unsigned int were_free = free_sessions();
	struct session session = start_reader();

	close(session.fd);
	read_rings(&session);
	await_load(JOBS_TO_OVERFLOW);
	read_rings(&session);
	await_load(2);
	read_rings(&session);
	REQUIRE(session.lost && free_sessions() == were_free - 1);
	unmap_rings(&session);
}

static void befall_readers(void)
{
	static void (*const fates[])(void) = {
		kill_reader, stop_reader, kill_reader, fork_reader, close_while_mapped,
	};
	const unsigned int rounds = argument_as_number(), were_free = free_sessions();
	size_t i;

	for (i = 0; i < rounds * ARRAY_SIZE(fates); i++) {
		fates[i % ARRAY_SIZE(fates)]();
		AWAIT(free_sessions() == were_free);
	}
}

/* Takes the number of rounds. Another session must lose nothing by them. */
static void check_readers(void)
{
	start_witnessed_load(LOAD_ON_VGEM, 0);
	befall_readers();
	stop_witnessed_load();
}

/* The same with no other session, so that each reader's end detaches the probes. */
static void check_readers_alone(void)
{
	start_load(LOAD_ON_VGEM);
	befall_readers();
	stop_load();
}

static uint64_t crowd_jobs;

static void count_job(const struct hfk_record *record)
{
	crowd_jobs += is_loads_job(record);
}

/* Takes every session that is left, and runs a command meanwhile. */
static void check_crowd(void)
{
	const unsigned int count = free_sessions();
	struct session crowd[HFK_MAX_SESSIONS];
	uint64_t jobs;
	unsigned int i;

	for (i = 0; i < count; i++) {
		crowd[i] = start_session(HELD_SOURCES, 2 * MIB);
		crowd[i].visit = count_job;
		watch_self(&crowd[i]);
	}
	start_load(LOAD_ON_VGEM);
	await_load(200);
	jobs = stop_load();
	for (i = 0; i < count; i++) {
		crowd_jobs = 0;
		finish(&crowd[i]);
		REQUIRE(!crowd[i].lost && crowd_jobs == jobs);
	}
	run_command(argument);
	printf("measured: %u more sessions each got all %lu jobs\n", count, (unsigned long)jobs);
}

const struct check reader_checks[] = {
	{ "readers", check_readers },
	{ "readers-alone", check_readers_alone },
	{ "crowd", check_crowd },
	{ NULL, NULL },
};
