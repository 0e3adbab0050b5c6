// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../../modules/stress/interrupter.h"
#include "checks.h"

#define WITNESS_RING (8 * MIB)
#define WITNESS_INTERVAL_MS 20
#define LOAD(variable) __atomic_load_n(&(variable), __ATOMIC_ACQUIRE)
#define STORE(variable, value) __atomic_store_n(&(variable), value, __ATOMIC_RELEASE)

struct shared {
	bool stop;
	struct worker {
		pid_t pid;
		uint64_t jobs, faults;
	} workers[CPUS];
};

static struct shared *load;
static enum load_kind load_kind;
static struct buffer pages;
static int next_cpu;

static struct {
	struct session session;
	pthread_t thread;
	bool stop;
	uint64_t passes, jobs, faults;
} witness;

void (*on_witnessed)(const struct hfk_record *record);

static void work(void)
{
	struct worker *worker = &load->workers[next_cpu];
	int interrupter = -1;
	cpu_set_t own;

	CPU_ZERO(&own);
	CPU_SET(next_cpu, &own);
	STORE(worker->pid, getpid());
	REQUIRE(nice(10) > 0);
	if (load_kind == LOAD_ON_VGEM)
		open_gpus();
	else
		interrupter = open("/dev/interrupter", O_RDWR | O_CLOEXEC);
	while (!LOAD(load->stop)) {
		/* This fails while the CPU is offline. */
		if (sched_getcpu() != next_cpu)
			sched_setaffinity(0, sizeof(own), &own);
		if (load_kind == LOAD_ON_VGEM)
			run_job();
		else
			REQUIRE(!ioctl(interrupter, INTERRUPTER_FIRE, 1));
		worker->faults += refault(&pages);
		STORE(worker->jobs, worker->jobs + 1);
#ifdef __x86_64__
		/* Where the CPUs are emulated in turn, this gives the other one its turn. */
		__builtin_ia32_pause();
#endif
	}
}

void start_load(enum load_kind kind)
{
	load = mmap(NULL, sizeof(*load), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	REQUIRE(load != MAP_FAILED);
	load_kind = kind;
	pages = map_anonymous(4UL * getpagesize());
	for (next_cpu = 0; next_cpu < CPUS; next_cpu++)
		spawn(work);
	await_load(1);
}

void await_load(unsigned int jobs)
{
	uint64_t before[CPUS];
	int cpu;

	for (cpu = 0; cpu < CPUS; cpu++)
		before[cpu] = LOAD(load->workers[cpu].jobs);
	for (cpu = 0; cpu < CPUS; cpu++)
		AWAIT(LOAD(load->workers[cpu].jobs) >= before[cpu] + jobs);
}

uint64_t stop_load(void)
{
	uint64_t jobs = 0;
	int cpu;

	STORE(load->stop, true);
	for (cpu = 0; cpu < CPUS; cpu++) {
		await_success(load->workers[cpu].pid);
		jobs += load->workers[cpu].jobs;
	}
	return jobs;
}

bool is_loads_job(const struct hfk_record *record)
{
	int cpu;

	for (cpu = 0; record->type == HFK_RECORD_FENCE_SIGNAL && cpu < CPUS; cpu++)
		if (record->tid && (pid_t)record->tid == LOAD(load->workers[cpu].pid))
			return true;
	return false;
}

static void count_load(const struct hfk_record *record)
{
	witness.jobs += is_loads_job(record);
	witness.faults += faults_in(record, &pages);
	if (on_witnessed)
		on_witnessed(record);
}

static void *read_as_witness(void *unused)
{
	while (!LOAD(witness.stop)) {
		poll(&(struct pollfd){ witness.session.fd, POLLIN, 0 }, 1, WITNESS_INTERVAL_MS);
		drain(&witness.session);
		STORE(witness.passes, witness.passes + 1);
	}
	return unused;
}

struct session *start_witnessed_load(enum load_kind kind, unsigned int more_sources)
{
	witness.session =
		start_session(SOURCE(FENCES) | SOURCE(PAGING) | more_sources, WITNESS_RING);
	witness.session.visit = count_load;
	watch_self(&witness.session);
	start_load(kind);
	witness.thread = start_small_thread(read_as_witness, NULL);
	return &witness.session;
}

void await_witness(void)
{
	uint64_t passes = LOAD(witness.passes);

	/* The pass that is under way may have begun too early. */
	AWAIT(LOAD(witness.passes) >= passes + 2);
}

void stop_witnessed_load(void)
{
	uint64_t jobs = stop_load(), faults = 0;
	int cpu;

	STORE(witness.stop, true);
	pthread_join(witness.thread, NULL);
	finish(&witness.session);
	close_session(&witness.session);
	for (cpu = 0; cpu < CPUS; cpu++)
		faults += load->workers[cpu].faults;
	printf("measured: %" PRIu64 " of %" PRIu64 " jobs, %" PRIu64 " of %" PRIu64 " faults\n",
	       witness.jobs, jobs, witness.faults, faults);
	REQUIRE(!witness.session.lost && witness.jobs == jobs && witness.faults == faults);
}
