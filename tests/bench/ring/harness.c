// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "hfk/hfk.h"

#include "file/input.h"
#include "record/module/batch.h"

#include "harness.h"
#include "kernel.h"
#include "../../../kmod/core/ring.c" /* NOLINT(bugprone-suspicious-include) */

#define BATCH 1023
/* As with a slab, a fence's id comes round again. */
#define IDS 4096
#define EVENTS_PER_FENCE 3
#define TIMELINE 1
#define CHECK(condition) ((condition) ? (void)0 : errx(1, "%s: %s", #condition, hfk_last_error()))

/* A thread has two: its own, and its signal handler's. */
struct source {
	u64 context;
	u64 offered;
	u64 written;
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the shared words lie apart. */
struct cpu {
	struct hfk_ring ring;
	struct source thread, handler;
	u64 nested;
	u64 writing_ns;
	const struct ring_trial *trial;
	pthread_t id;

	_Alignas(64) u64 flushed; /* no later record precedes this time */
	_Alignas(64) u64 head;
	_Alignas(64) u64 tail;
};

static _Thread_local struct cpu *this_cpu;

static u64 id_of(u64 context, u64 seqno)
{
	return hfk_hash_number(context, hfk_hash_number(context, seqno) % IDS);
}

static __always_inline bool write_record(struct hfk_ring *ring, const struct hfk_record *record,
					 size_t size)
{
	void *to = hfk_ring_reserve(ring, size, record->time, 1);

	if (to)
		memcpy(to, record, size);
	hfk_ring_commit(ring);
	return to;
}

static const u8 types[EVENTS_PER_FENCE] = { HFK_RECORD_FENCE_INIT, HFK_RECORD_FENCE_SIGNAL,
					    HFK_RECORD_FENCE_DESTROY };

static __always_inline void offer(struct hfk_ring *ring, struct source *source)
{
	u64 seqno = source->offered / EVENTS_PER_FENCE, step = source->offered % EVENTS_PER_FENCE;
	struct hfk_record_fence_start record = {
		.fence = { { .size = step ? sizeof(record.fence) : sizeof(record),
			     .type = types[step],
			     .tid = source->context,
			     .time = hfk_clock_ns(CLOCK_MONOTONIC) },
			   id_of(source->context, seqno),
			   source->context,
			   seqno },
		.timeline = TIMELINE,
	};

	source->offered++;
	source->written += step ? write_record(ring, &record.fence.header, sizeof(record.fence)) :
				  write_record(ring, &record.fence.header, sizeof(record));
}

static void on_signal(int number __attribute__((unused)))
{
	if (!this_cpu)
		return;
	this_cpu->nested += this_cpu->ring.depth;
	offer(&this_cpu->ring, &this_cpu->handler);
}

static timer_t start_signals(u64 interval_ns)
{
	struct sigevent how = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGRTMIN };
	struct itimerspec when = { { 0, (long)interval_ns }, { 0, (long)interval_ns } };
	timer_t timer;

	how._sigev_un._tid = gettid();
	CHECK(!timer_create(CLOCK_MONOTONIC, &how, &timer) &&
	      !timer_settime(timer, 0, &when, NULL));
	return timer;
}

static void flush(struct cpu *cpu, u64 time)
{
	hfk_ring_report_loss(&cpu->ring, hfk_clock_ns(CLOCK_MONOTONIC));
	__atomic_store_n(&cpu->flushed, time, __ATOMIC_RELEASE);
}

static void wait_for_room(struct cpu *cpu)
{
	while (hfk_ring_above_watermark(&cpu->ring)) {
		flush(cpu, hfk_clock_ns(CLOCK_MONOTONIC));
		sem_post(cpu->ring.readers);
		usleep(100);
	}
}

static void *run_writer(void *argument)
{
	struct cpu *cpu = argument;
	timer_t timer;
	u64 begin;
	int i;

	this_cpu = cpu;
	timer = start_signals(cpu->trial->signal_interval_ns);
	while (cpu->thread.offered < cpu->trial->records) {
		begin = hfk_clock_ns(CLOCK_THREAD_CPUTIME_ID);
		for (i = 0; i < BATCH; i++)
			offer(&cpu->ring, &cpu->thread);
		cpu->writing_ns += hfk_clock_ns(CLOCK_THREAD_CPUTIME_ID) - begin;
		flush(cpu, hfk_clock_ns(CLOCK_MONOTONIC));
		if (cpu->trial->waits_for_room)
			wait_for_room(cpu);
	}
	timer_delete(timer);
	this_cpu = NULL;
	barrier();
	wait_for_room(cpu);
	flush(cpu, UINT64_MAX);
	sem_post(cpu->ring.readers);
	return NULL;
}

static void *map_twice(u64 size)
{
	u8 *data = mmap(NULL, 2 * size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int fd = memfd_create("ring", MFD_CLOEXEC), i;

	CHECK(data != MAP_FAILED && fd >= 0 && !ftruncate(fd, (off_t)size));
	for (i = 0; i < 2; i++)
		CHECK(mmap(data + i * size, size, PROT_READ | PROT_WRITE,
			   MAP_SHARED | MAP_FIXED | MAP_POPULATE, fd, 0) != MAP_FAILED);
	close(fd);
	return data;
}

static struct hfk_mapped_ring set_up(struct cpu *cpu, u32 number, const struct ring_trial *trial,
				     sem_t *readers)
{
	*cpu = (struct cpu){
		.ring = { .size = trial->ring_size,
			  .mask = trial->ring_size - 1,
			  .data = map_twice(trial->ring_size),
			  .shared_head = &cpu->head,
			  .shared_tail = &cpu->tail,
			  .wake_work.readers = readers,
			  .readers = readers },
		.thread.context = 2UL * number + 2,
		.handler.context = 2UL * number + 3,
		.trial = trial,
	};
	return (struct hfk_mapped_ring){ number, &cpu->tail, &cpu->head, cpu->ring.data,
					 trial->ring_size };
}

/* Returns the CPU time that it took. */
static u64 record(struct hfk_ring_reader *ring_reader, const struct cpu *cpus, int fd)
{
	struct hfk_capture capture = { .begin = 1 };
	struct hfk_capture_writer *writer = hfk_capture_writer_new(fd, &capture);
	u64 begin = hfk_clock_ns(CLOCK_THREAD_CPUTIME_ID), time = 0;
	unsigned int i;

	CHECK(writer);
	while (time != UINT64_MAX) {
		sem_wait(cpus->ring.readers);
		for (time = UINT64_MAX, i = 0; i < cpus->trial->writers; i++)
			time = min_u64(time, __atomic_load_n(&cpus[i].flushed, __ATOMIC_ACQUIRE));
		hfk_ring_reader_begin_pass(ring_reader, time);
		CHECK(!hfk_batch_write_pass(writer, ring_reader, &capture, NULL));
	}
	CHECK(!hfk_capture_writer_finish(writer, hfk_clock_ns(CLOCK_MONOTONIC)));
	hfk_capture_writer_free(writer);
	return hfk_clock_ns(CLOCK_THREAD_CPUTIME_ID) - begin;
}

/* @next has, by context, the least place that the source's next event may have. */
static bool is_right(const struct hfk_event *event, u64 *next)
{
	const struct hfk_fence_event *fence = &event->fence;
	const u8 *type = memchr(types, event->type, sizeof(types));
	u64 place;

	if (!type || fence->context / 2 != event->cpu + 1 || event->cpu >= MAX_WRITERS ||
	    event->task->host_tid != fence->context ||
	    fence->id != id_of(fence->context, fence->seqno))
		return false;
	place = fence->seqno * EVENTS_PER_FENCE + (type - types);
	if (place < next[fence->context])
		return false;
	next[fence->context] = place + 1;
	return true;
}

static void read_back(int fd, struct ring_outcome *outcome)
{
	u64 next[2 * MAX_WRITERS + 2] = { 0 };
	struct hfk_capture capture = { 0 };
	struct hfk_input input;
	struct hfk_event event;
	int result;

	outcome->bytes = lseek(fd, 0, SEEK_CUR);
	CHECK(!lseek(fd, 0, SEEK_SET) && !hfk_input_open(&input, fd, "the capture", &capture));
	while ((result = hfk_input_next(&input, &event)) > 0) {
		if (event.type == HFK_RECORD_LOST) {
			outcome->lost += event.lost.count;
			continue;
		}
		outcome->read++;
		outcome->wrong += !is_right(&event, next);
	}
	CHECK(!result && !capture.truncated && !capture.damaged_chunks);
	hfk_input_close(&input);
	hfk_capture_release(&capture);
}

static void add_up(const struct cpu *cpu, struct ring_outcome *outcome)
{
	u64 offered = cpu->thread.offered + cpu->handler.offered;
	u64 written = cpu->thread.written + cpu->handler.written;

	CHECK(cpu->ring.offered == offered);
	outcome->written += written;
	outcome->dropped += offered - written;
	outcome->nested += cpu->nested;
	outcome->writing_ns += cpu->writing_ns;
}

struct ring_outcome run_ring_trial(const struct ring_trial *trial)
{
	struct hfk_mapped_ring rings[MAX_WRITERS];
	int fd = memfd_create("capture", MFD_CLOEXEC);
	struct ring_outcome outcome = { 0 };
	static struct cpu cpus[MAX_WRITERS];
	struct hfk_ring_reader *ring_reader;
	sem_t readers;
	unsigned int i;

	CHECK(trial->writers && trial->writers <= MAX_WRITERS && !sem_init(&readers, 0, 0));
	sigaction(SIGRTMIN, &(struct sigaction){ .sa_handler = on_signal }, NULL);
	for (i = 0; i < trial->writers; i++) {
		rings[i] = set_up(&cpus[i], i, trial, &readers);
		CHECK(!pthread_create(&cpus[i].id, NULL, run_writer, &cpus[i]));
	}
	ring_reader = hfk_ring_reader_new(rings, trial->writers);
	CHECK(ring_reader);
	outcome.reading_ns = record(ring_reader, cpus, fd);
	hfk_ring_reader_free(ring_reader);
	for (i = 0; i < trial->writers; i++) {
		pthread_join(cpus[i].id, NULL);
		add_up(&cpus[i], &outcome);
		munmap(cpus[i].ring.data, 2 * trial->ring_size);
	}
	read_back(fd, &outcome);
	close(fd);
	return outcome;
}
