// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <linux/mempolicy.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scheduled.h"

#define PRINT(object, member) printf(", \"" #member "\": %llu", (object)->member)

static struct truth bystander_truth;
static bool bystander_stops;

struct job new_job(const char *role, enum timergpu_route route, unsigned int ms)
{
	return (struct job){ .role = role, .submit = { .route = route, .duration_ns = ms * MS } };
}

void use_buffer(struct job *job, const struct buffer *buffer, enum timergpu_access access)
{
	job->submit.address = (uintptr_t)buffer->bytes;
	job->submit.length = buffer->size;
	job->submit.access = access;
}

void submit_job(struct job *job)
{
	if (!job->submit.signal.syncobj)
		job->submit.signal.syncobj = create_syncobj();
	job->tid = gettid();
	job->call_ns = now_ns();
	REQUIRE(!timer_ioctl(TIMERGPU_IOCTL_SUBMIT, &job->submit));
	job->call_ns = now_ns() - job->call_ns;
}

void ask_about_job(struct job *job)
{
	job->truth.job = job->submit.job;
	REQUIRE(!timer_ioctl(TIMERGPU_IOCTL_JOB_TRUTH, &job->truth));
}

void await_job(struct job *job)
{
	await_syncobj(job->submit.signal.syncobj, job->submit.signal.point);
	ask_about_job(job);
}

void submit_and_await(struct job *job)
{
	submit_job(job);
	await_job(job);
}

void cut_short(struct job *job)
{
	while (timer_ioctl(TIMERGPU_IOCTL_POLL, &job->submit.signal)) {
		REQUIRE(!timer_ioctl(TIMERGPU_IOCTL_FINISH, NULL));
		rest();
	}
}

void print_job(const struct job *job)
{
	const struct timergpu_job_truth *truth = &job->truth;

	printf("{\"role\": \"%s\", \"pid\": %d, \"tid\": %d, \"ring\": \"%s\", \"retries\": %u",
	       job->role, getpid(), job->tid, job->submit.route == TIMERGPU_DMA ? "dma" : "gfx",
	       truth->retries);
	PRINT(job, waited_ns);
	PRINT(job, call_ns);
	PRINT(&job->submit, address);
	PRINT(&job->submit, length);
	PRINT(truth, context);
	PRINT(truth, seqno);
	PRINT(truth, submit_ns);
	PRINT(truth, run_ns);
	PRINT(truth, done_ns);
	PRINT(truth, pin_ns);
	PRINT(truth, blocked_ns);
	PRINT(truth, fault_ns);
	PRINT(truth, faults);
	PRINT(truth, paused_ns);
	PRINT(truth, pauses);
	puts("}");
}

void print_totals(const char *role, uint64_t wall_ns, int other_pid)
{
	static struct timergpu_totals before;
	struct timergpu_totals now, since;

	REQUIRE(!timer_ioctl(TIMERGPU_IOCTL_TOTALS, &now));
	since = (struct timergpu_totals){
		.fault_ns = now.fault_ns - before.fault_ns,
		.faults = now.faults - before.faults,
		.paused_ns = now.paused_ns - before.paused_ns,
		.pauses = now.pauses - before.pauses,
	};
	before = now;
	printf("{\"role\": \"%s\", \"pid\": %d, \"other_pid\": %d, \"wall_ns\": %" PRIu64, role,
	       getpid(), other_pid, wall_ns);
	printf(", \"end_ns\": %" PRIu64, now_ns());
	PRINT(&since, fault_ns);
	PRINT(&since, faults);
	PRINT(&since, paused_ns);
	PRINT(&since, pauses);
	puts("}");
}

static struct timergpu_region region_of(const struct buffer *buffer)
{
	return (struct timergpu_region){
		.address = (uintptr_t)buffer->bytes,
		.length = buffer->size,
		.write = buffer->write,
	};
}

uint32_t map_on_demand(const struct buffer *buffer)
{
	struct timergpu_region region = region_of(buffer);

	REQUIRE(!timer_ioctl(TIMERGPU_IOCTL_MAP_ON_DEMAND, &region));
	return region.region;
}

void map_resident(const struct buffer *buffer, unsigned int restore_ms)
{
	struct timergpu_region region = region_of(buffer);

	region.restore_ms = restore_ms;
	REQUIRE(!timer_ioctl(TIMERGPU_IOCTL_MAP_RESIDENT, &region));
}

void map_repeated(const struct buffer *buffer)
{
	const size_t step = 2 * MIB;
	int fd = memfd_create("repeated", MFD_CLOEXEC);
	size_t at;

	REQUIRE(fd >= 0 && !ftruncate(fd, step));
	for (at = 0; at < buffer->size; at += step)
		REQUIRE(mmap(buffer->bytes + at, step, PROT_READ | PROT_WRITE,
			     MAP_SHARED | MAP_FIXED, fd, 0) != MAP_FAILED);
	touch(&(struct buffer){ .bytes = buffer->bytes, .size = buffer->size });
	close(fd);
}

void migrate_buffer(pid_t owner, const struct buffer *buffer)
{
	size_t page = getpagesize(), count = buffer->size / page, i;
	void **pages = calloc(count, sizeof(*pages));
	int *nodes = calloc(2 * count, sizeof(*nodes)), *status = nodes + count;

	REQUIRE(pages && nodes);
	for (i = 0; pages && i < count; i++)
		pages[i] = buffer->bytes + i * page;
	REQUIRE(!syscall(SYS_move_pages, owner, count, pages, NULL, status, 0));
	for (i = 0; nodes && i < count; i++)
		nodes[i] = !status[0];
	REQUIRE(syscall(SYS_move_pages, owner, count, pages, nodes, status, MPOL_MF_MOVE) >= 0);
	REQUIRE(nodes && status[0] == nodes[0]);
	free(pages);
	free(nodes);
}

/* Twice, since the host may stop this CPU once a timer is set, and leave little of that sleep. */
void rest(void)
{
	sleep_ms(15);
	sleep_ms(15);
}

void start_process(void)
{
	struct job first = new_job("first", TIMERGPU_DMA, 0);
	static char output[1 << 16];

	setvbuf(stdout, output, _IOFBF, sizeof(output));
	open_gpus();
	REQUIRE(!mlockall(MCL_CURRENT));
	/* The clock's own page cannot be locked. */
	now_ns();
	rest();
	submit_and_await(&first);
}

static void *fault_until_stopped(void *unused)
{
	struct buffer buffer = make_buffer("untouched", MIB);

	begin_truth(&bystander_truth);
	while (!__atomic_load_n(&bystander_stops, __ATOMIC_ACQUIRE)) {
		touch(&buffer);
		madvise(buffer.bytes, buffer.size, MADV_DONTNEED);
	}
	end_truth(&bystander_truth);
	return unused;
}

pthread_t start_bystander(void)
{
	pthread_t thread;

	REQUIRE(!pthread_create(&thread, NULL, fault_until_stopped, NULL));
	rest();
	return thread;
}

long stop_bystander(pthread_t thread)
{
	__atomic_store_n(&bystander_stops, true, __ATOMIC_RELEASE);
	pthread_join(thread, NULL);
	return bystander_truth.faults;
}

void await_child(pid_t child)
{
	int status;

	REQUIRE(waitpid(child, &status, 0) == child && !status);
}

int run_shape(const struct shape *shapes, size_t count, const char *name)
{
	size_t i;

	REQUIRE(name);
	for (i = 0; name && strcmp(name, shapes[i].name) != 0; i++)
		REQUIRE(i + 1 < count);
	start_process();
	shapes[i].run();
	return 0;
}
