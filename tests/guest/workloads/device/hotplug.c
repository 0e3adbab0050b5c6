// SPDX-License-Identifier: GPL-2.0
/* CPUs, drivers, trace events and hfkmod itself, which come and go, under load. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../../modules/stress/interrupter.h"
#include "checks.h"

#define SECOND_CPU "/sys/devices/system/cpu/cpu1/online"
#define TRACING "/sys/kernel/tracing"
#define TRACE_EVENTS TRACING "/events/hfk/enable"
#define HESITANT_ORDER "/sys/module/hesitant/parameters/order"
#define HESITANT_EVENT "drm_sched_job_add_dep"

static pid_t own_pid;
static uint64_t own_module_records;
static uint64_t vgem_jobs;

static void count_record(const struct hfk_record *record)
{
	static const uint32_t stale = HESITANT_STALE_BYTE * 0x01010101U;
	const struct hfk_record_fence_start *start = (const void *)record;
	const struct hfk_record_module *module = (const void *)record;

	if (record->type == HFK_RECORD_MODULE && (pid_t)record->tid == own_pid) {
		REQUIRE(!memmem(module->data, module->size, &stale, sizeof(stale)));
		own_module_records++;
	}
	vgem_jobs += record->type == HFK_RECORD_FENCE_INIT && _IOC_NR(start->ioctl) == 0x41;
}

static struct session *begin(enum load_kind kind)
{
	own_pid = getpid();
	on_witnessed = count_record;
	return start_witnessed_load(kind, SOURCE(MODULES));
}

/* Asking also waits for the worker that attaches. */
static int hook_error(const struct session *session, const char *name)
{
	struct hfk_hook_status status = { 0 };

	for (;; status.index++) {
		REQUIRE(!ioctl(session->fd, HFK_IOC_HOOK, &status));
		if (!strcmp(status.name, name))
			return status.error;
	}
}

static void run_scheduled_job(void)
{
	struct timergpu_submit submit = { .route = TIMERGPU_GFX };

	REQUIRE(!timer_ioctl(TIMERGPU_IOCTL_SUBMIT, &submit));
}

/* The module's events, which it takes through a counter on each CPU, that a job makes here. */
static uint64_t events_of_job_on(const struct session *session, int cpu)
{
	uint64_t before = own_module_records;

	hook_error(session, HESITANT_EVENT);
	run_on_cpu(cpu);
	run_scheduled_job();
	run_on_cpu(0);
	await_witness();
	return own_module_records - before;
}

static void open_and_close_for_ever(void)
{
	for (;;) {
		struct session session =
			start_session(SOURCE(MODULES) | SOURCE(STACKS), SMALL_RING);

		await_load(10);
		finish(&session);
		close_session(&session);
	}
}

/* Takes the number of rounds. The second CPU is offline at the start. */
static void check_cpus(void)
{
	const struct session *session = begin(LOAD_ON_VGEM);
	unsigned int rounds = argument_as_number();
	pid_t other = spawn(open_and_close_for_ever);
	uint64_t events;

	open_gpus();
	events = events_of_job_on(session, 0);
	REQUIRE(events && !*session->rings[1].head);
	while (rounds--) {
		write_file(SECOND_CPU, "1");
		REQUIRE(events_of_job_on(session, 1) == events);
		write_file(SECOND_CPU, "0");
		await_load(10);
	}
	kill_and_reap(other);
	stop_witnessed_load();
}

/* @name follows the folder of hfkmod's build. */
static int load_module(const char *name)
{
	char path[PATH_MAX];
	int fd, result;

	snprintf(path, sizeof(path), "%s%s.ko", getenv("MODULES"), name);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	result = (int)syscall(SYS_finit_module, fd, "", 0);
	close(fd);
	return result;
}

static int unload_module(const char *name)
{
	return (int)syscall(SYS_delete_module, name, O_NONBLOCK);
}

static uint64_t load_jobs;

static void count_load_job(const struct hfk_record *record)
{
	load_jobs += is_loads_job(record);
}

/* Takes the number of rounds. Each attaches every source, and detaches it. */
static void check_reloading(void)
{
	const unsigned int rounds = argument_as_number(), jobs = 20;
	uint64_t begin_ns = now_ns();
	unsigned int round;

	start_load(LOAD_ON_VGEM);
	for (round = 0; round < rounds; round++) {
		struct session session;

		/* A process that has task work of the module's may pin it a moment longer. */
		AWAIT(!unload_module("hfkmod"));
		REQUIRE(!load_module("/hfkmod"));
		session = start_session(HELD_SOURCES | SOURCE(DEVICES), MIB);
		session.visit = count_load_job;
		load_jobs = 0;
		/* The load's next fences have it watched. */
		await_load(jobs + 2);
		finish(&session);
		close_session(&session);
		REQUIRE(load_jobs >= CPUS * jobs &&
			session.of_type[HFK_RECORD_PAGING] >= CPUS * jobs);
	}
	printf("measured: %u rounds beside %lu jobs, in %.1f s\n", rounds,
	       (unsigned long)stop_load(), (now_ns() - begin_ns) / 1e9);
}

static void fail_to_load_hesitant(void)
{
	FAILS_WITH(load_module("-stress/hesitant"), ENODEV);
}

static void load_hesitant(void)
{
	REQUIRE(!load_module("-stress/hesitant"));
}

static uint64_t events_of_order(const char *order)
{
	uint64_t before = own_module_records;

	write_file(HESITANT_ORDER, order);
	await_witness();
	return own_module_records - before;
}

static void run_vgem_jobs(void)
{
	open_vgem();
	run_jobs(10);
}

/* Loading vgem has the worker look for events while the other driver is still in its init. */
static void reload_vgem_beside_failing_driver(const struct session *session)
{
	pid_t loader = spawn(fail_to_load_hesitant);
	uint64_t before = vgem_jobs;

	AWAIT(!access(HESITANT_ORDER, F_OK));
	REQUIRE(!unload_module("vgem"));
	run_command("modprobe vgem");
	REQUIRE(hook_error(session, HESITANT_EVENT) && !events_of_order("fire"));
	write_file(HESITANT_ORDER, "fail");
	await_success(loader);
	await_success(spawn(run_vgem_jobs));
	await_witness();
	REQUIRE(vgem_jobs == before + 10);
}

/* Takes the number of rounds. No GPU scheduler is loaded. */
static void check_drivers(void)
{
	const struct session *session = begin(LOAD_ON_INTERRUPTER);
	unsigned int rounds = argument_as_number();
	pid_t loader;

	while (rounds--)
		reload_vgem_beside_failing_driver(session);
	loader = spawn(load_hesitant);
	AWAIT(!access(HESITANT_ORDER, F_OK));
	write_file(HESITANT_ORDER, "succeed");
	await_success(loader);
	REQUIRE(!hook_error(session, HESITANT_EVENT) && events_of_order("fire") == 1);
	FAILS_WITH(unload_module("hesitant"), EWOULDBLOCK);
#ifdef __x86_64__
	uint64_t missed = session->missed;

	REQUIRE(!events_of_order("fire-in-nmi") && session->missed == missed + 1);
#endif
	stop_witnessed_load();
}

static void require_traced(const char *event)
{
	int fd = open(TRACING "/trace_pipe", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	char text[4096];
	ssize_t size;

	do {
		size = read(fd, text, sizeof(text));
		REQUIRE(size > 0);
	} while (!memmem(text, size, event, strlen(event)));
	close(fd);
}

static void trace_for_a_while(void)
{
	write_file(TRACE_EVENTS, "1");
	close(open(TRACING "/trace", O_WRONLY | O_TRUNC));
	await_load(10);
	require_traced("hfk_fault:");
	require_traced("hfk_job_done:");
}

/* Until the module goes, which may make any of this fail. */
static void toggle_trace_events(void)
{
	int fd = open(TRACE_EVENTS, O_WRONLY | O_CLOEXEC);

	while (write(fd, "0", 1) == 1) {
		sleep_ms(draw() % 4);
		if (write(fd, "1", 1) != 1 || access("/dev/hfk", F_OK))
			break;
	}
}

/* Takes the number of rounds: first beside sessions, and then against unloading. */
static void check_trace_events(void)
{
	const unsigned int rounds = argument_as_number();
	unsigned int round;
	pid_t other;

	begin(LOAD_ON_VGEM);
	other = spawn(open_and_close_for_ever);
	for (round = 0; round < rounds; round++) {
		trace_for_a_while();
		write_file(TRACE_EVENTS, "0");
	}
	kill_and_reap(other);
	stop_witnessed_load();

	start_load(LOAD_ON_VGEM);
	for (round = 0; round < rounds; round++) {
		trace_for_a_while();
		FAILS_WITH(unload_module("hfkmod"), EWOULDBLOCK);
		other = spawn(toggle_trace_events);
		AWAIT(!unload_module("hfkmod"));
		await_success(other);
		REQUIRE(!load_module("/hfkmod"));
	}
	stop_load();
}

const struct check hotplug_checks[] = {
	{ "reloading", check_reloading },
	{ "trace-events", check_trace_events },
	{ "cpus", check_cpus },
	{ "drivers", check_drivers },
	{ NULL, NULL },
};
