// SPDX-License-Identifier: GPL-2.0
/* Memory that another party is at work on: NUMA balancing, or a sibling thread. */
#include <linux/mempolicy.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "counters.h"
#include "trial.h"

#define TIMEOUT_MS 10000
#define MIGRATION_WAITS 6
#define LOCK_WAITS 6

/* It repeats one call from the start of a sample until the job has run. */
static struct {
	void (*call)(const struct buffer *buffer);
	struct sample *sample;
	pthread_t thread;
	sem_t ready, go;
	atomic_bool stop;
	atomic_uint calls;
} sibling;

static void *run_sibling(void *unused)
{
	struct buffer buffer = sibling.sample->buffer;

	run_on_cpu(0);
	sibling.sample->culprit = gettid();
	sem_post(&sibling.ready);
	sem_wait(&sibling.go);
	while (!sibling.stop) {
		sibling.calls++;
		sibling.call(&buffer);
	}
	return unused;
}

static void add_sibling(struct sample *sample, void (*call)(const struct buffer *buffer))
{
	run_on_cpu(1);
	sibling.call = call;
	sibling.sample = sample;
	sibling.stop = false;
	sem_init(&sibling.ready, false, 0);
	sem_init(&sibling.go, false, 0);
	sibling.thread = start_small_thread(run_sibling, NULL);
	sem_wait(&sibling.ready);
}

static void stop_sibling(void)
{
	sibling.stop = true;
	pthread_join(sibling.thread, NULL);
}

static void await_next_call(void)
{
	unsigned int calls = sibling.calls;

	while (sibling.calls == calls)
		continue;
}

static void move_to_other_node(const struct buffer *buffer)
{
	int node = sibling.calls % 2, status;

	REQUIRE(syscall(SYS_move_pages, 0, 1, &buffer->bytes, &node, &status, MPOL_MF_MOVE) >= 0);
}

/* A huge page, whose copy takes long enough to be waited for. */
static void add_mover(struct sample *sample, size_t size)
{
	sample->buffer = make_buffer("huge", size);
	touch(&sample->buffer);
	add_sibling(sample, move_to_other_node);
}

/* The delay is that of the reads that faulted. */
static void read_while_it_moves(struct sample *sample)
{
	struct buffer first_byte = { .bytes = sample->buffer.bytes, .size = 1 };
	struct truth read;
	long waits = 0;

	sem_post(&sibling.go);
	while (waits < MIGRATION_WAITS) {
		uint64_t ran_ns = cpu_ns();

		begin_truth(&read);
		touch(&first_byte);
		end_truth(&read);
		ran_ns = cpu_ns() - ran_ns;
		waits += !!read.faults;
		sample->delay_ns += read.faults ? read.wall_ns : 0;
		if (read.faults && read.sleeps && read.wall_ns > ran_ns)
			sample->slept_ns += read.wall_ns - ran_ns;
		REQUIRE(read.begin_ns < sample->truth.begin_ns + TIMEOUT_MS * MS);
	}
}

static void change_protection(const struct buffer *buffer)
{
	int changing = sibling.calls % 2 ? PROT_EXEC : 0;

	REQUIRE(!mprotect(buffer->bytes, buffer->size, PROT_READ | PROT_WRITE | changing));
}

/*
 * The first page of each table is left to fault. The rest only make each mprotect() long, and are
 * had cheaply by splitting the huge page of zeroes.
 */
static void add_protector(struct sample *sample, size_t size)
{
	size_t at;

	sample->buffer = make_buffer("huge", size);
	REQUIRE(!madvise(sample->buffer.bytes, size, MADV_POPULATE_READ));
	REQUIRE(!madvise(sample->buffer.bytes, size, MADV_NOHUGEPAGE));
	for (at = 0; at < size; at += HUGE_PAGE)
		REQUIRE(!madvise(sample->buffer.bytes + at, 1, MADV_DONTNEED));
	add_sibling(sample, change_protection);
}

/* A fault that comes between two of the sibling's calls does not wait, and another is made. */
static void fault_behind_sibling(struct sample *sample)
{
	struct buffer page = { .bytes = sample->buffer.bytes, .size = 1, .write = true };
	struct truth write;
	int waits = 0;

	sem_post(&sibling.go);
	for (; waits < LOCK_WAITS; page.bytes += HUGE_PAGE) {
		REQUIRE(page.bytes < sample->buffer.bytes + sample->buffer.size);
		await_next_call();
		begin_truth(&write);
		touch(&page);
		end_truth(&write);
		waits += !!write.sleeps;
		sample->delay_ns += write.sleeps ? write.wall_ns : 0;
	}
}

static void populate_anew(const struct buffer *buffer)
{
	populate(buffer);
	REQUIRE(!munlock(buffer->bytes, buffer->size));
	REQUIRE(!madvise(buffer->bytes, buffer->size, MADV_DONTNEED));
}

static void add_populator(struct sample *sample, size_t size)
{
	sample->buffer = make_buffer("untouched", size);
	add_sibling(sample, populate_anew);
}

/* No fault is involved: mmap() needs the lock to itself. */
static void map_behind_sibling(struct sample *sample)
{
	uint64_t begin;
	int i;

	sem_post(&sibling.go);
	for (i = 0; i < LOCK_WAITS; i++) {
		await_next_call();
		spin_ms(1);
		begin = now_ns();
		REQUIRE(mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
		sample->delay_ns += now_ns() - begin;
	}
}

/*
 * Filled on one node and used from the other, so each hint fault moves its page. The last page
 * shows by faulting that a scan has passed over this buffer: vmstat counts every process's scans.
 */
static void await_scan(struct sample *sample, size_t size)
{
	uint64_t timeout = now_ns() + TIMEOUT_MS * MS;
	struct buffer last_byte = { .size = 1 };
	struct truth read;

	run_on_cpu(0);
	sample->buffer = make_buffer("warm", size);
	last_byte.bytes = sample->buffer.bytes + size - 1;
	/* A scan skips the latest pages while they wait in this CPU's batch. This empties it. */
	REQUIRE(!madvise(sample->buffer.bytes, 1, MADV_COLD));
	bind_all_but(&sample->buffer);
	run_on_cpu(1);
	do {
		begin_truth(&read);
		touch(&last_byte);
		end_truth(&read);
		REQUIRE(read.begin_ns < timeout);
	} while (!read.faults);
}

const struct trial motion_trials[] = {
	{ "moving", add_mover, read_while_it_moves, NULL, stop_sibling },
	{ "behind-mprotect", add_protector, fault_behind_sibling, NULL, stop_sibling },
	{ "behind-populate", add_populator, map_behind_sibling, NULL, stop_sibling },
	{ .name = "scanned", .prepare = await_scan },
	{ 0 },
};
