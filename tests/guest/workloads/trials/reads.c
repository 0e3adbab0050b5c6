// SPDX-License-Identifier: GPL-2.0
/*
 * The ways to read a file, and waits that look like them. The file is $WORKLOAD_FILE, or the model.
 * Where another file holds its data, as under FUSE, that is $WORKLOAD_BACKING_FILE. The sample's
 * buffer maps the file, so that its residency can be seen.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/timerfd.h>
#include <sys/uio.h>
#include <unistd.h>

#include "ring.h"
#include "trial.h"

#define PIECE (128 << 10)
#define IDLE_MS 50

/* Direct I/O needs it aligned. */
static _Alignas(4096) char piece[PIECE];
static int file, sink, pipe_ends[2];

static const char *path(void)
{
	return getenv("WORKLOAD_FILE") ?: MODEL_FILE;
}

static int open_dropped(const char *name, int flags)
{
	int fd = open(name, O_RDONLY | O_CLOEXEC | flags);

	REQUIRE(fd >= 0 && !posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED));
	return fd;
}

static void open_file(struct sample *sample, size_t size, int flags)
{
	const char *backing = getenv("WORKLOAD_BACKING_FILE");
	int cached = open_dropped(path(), 0);

	if (backing)
		close(open_dropped(backing, 0));
	file = open_dropped(path(), flags);
	sample->buffer.bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, cached, 0);
	sample->buffer.size = size;
	sink = open("/dev/null", O_WRONLY | O_CLOEXEC);
	REQUIRE(sample->buffer.bytes != MAP_FAILED && sink >= 0 && !pipe(pipe_ends));
	close(cached);
	/* The disk's throttle lets a burst through after a rest. Every sample gets one. */
	sleep_ms(150);
}

static void open_cold(struct sample *sample, size_t size)
{
	open_file(sample, size, 0);
}

static void open_direct(struct sample *sample, size_t size)
{
	open_file(sample, size, O_DIRECT);
}

static void read_all(struct sample *sample)
{
	size_t at;

	for (at = 0; at < sample->buffer.size; at += PIECE)
		REQUIRE(read(file, piece, PIECE) == PIECE);
}

static void pread_all(struct sample *sample)
{
	size_t at;

	for (at = 0; at < sample->buffer.size; at += PIECE)
		REQUIRE(pread(file, piece, PIECE, (off_t)at) == PIECE);
}

static void readv_all(struct sample *sample)
{
	struct iovec halves[] = { { piece, PIECE / 2 }, { piece + PIECE / 2, PIECE / 2 } };
	size_t at;

	for (at = 0; at < sample->buffer.size; at += PIECE)
		REQUIRE(readv(file, halves, ARRAY_SIZE(halves)) == PIECE);
}

static void splice_all(struct sample *sample)
{
	size_t at;
	ssize_t got;

	for (at = 0; at < sample->buffer.size; at += got) {
		got = splice(file, NULL, pipe_ends[1], NULL, sample->buffer.size - at, 0);
		REQUIRE(got > 0 && splice(pipe_ends[0], NULL, sink, NULL, got, 0) == got);
	}
}

static void send_all(struct sample *sample)
{
	REQUIRE(sendfile(sink, file, NULL, sample->buffer.size) == (ssize_t)sample->buffer.size);
}

static void read_through_ring(int fd, size_t size, size_t step, uint8_t flags)
{
	struct io_uring_sqe request = { .opcode = IORING_OP_READ,
					.flags = flags,
					.fd = fd,
					.addr = (uintptr_t)piece,
					.len = step };

	for (; request.off < size; request.off += step)
		REQUIRE(run_requests(&request, 1) == (int)step);
}

static void uring_all(struct sample *sample)
{
	read_through_ring(file, sample->buffer.size, PIECE, 0);
}

static void open_cold_with_ring(struct sample *sample, size_t size)
{
	open_ring();
	open_cold(sample, size);
}

static void open_direct_with_ring(struct sample *sample, size_t size)
{
	open_ring();
	open_direct(sample, size);
}

static void open_cached(struct sample *sample, size_t size)
{
	open_cold(sample, size);
	pread_all(sample);
}

/* On one node, since the kernel may count a refault only where the page was evicted. */
static void open_evicted(struct sample *sample, size_t size)
{
	run_on_cpu(0);
	lock_all_but(&(struct buffer){ 0 });
	open_cached(sample, size);
	reclaim(&sample->buffer);
	sleep_ms(150);
}

static void open_swapped(struct sample *sample, size_t size)
{
	file = swapped_memfd(&sample->buffer, size);
}

/* Only once, so without a control. */
static void read_as_it_is_deleted(struct sample *sample)
{
	struct sample half = { .buffer.size = sample->buffer.size / 2 };

	read_all(&half);
	REQUIRE(!unlink(path()));
	/* The name is recorded anew on each CPU. */
	run_on_cpu(1);
	read_all(&half);
}

static void open_cold_on_first_cpu(struct sample *sample, size_t size)
{
	run_on_cpu(0);
	open_cold(sample, size);
}

static void open_cached_with_ring(struct sample *sample, size_t size)
{
	open_ring();
	open_cached(sample, size);
	/* What was read ahead arrives meanwhile. */
	sleep_ms(100);
}

static void *write_late(void *unused)
{
	sleep_ms(IDLE_MS);
	REQUIRE(write(pipe_ends[1], "", 1) == 1);
	return unused;
}

static int start_timer(void)
{
	struct itimerspec once = { .it_value.tv_nsec = IDLE_MS * MS };
	int timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);

	REQUIRE(!timerfd_settime(timer, 0, &once, NULL));
	return timer;
}

/* The first of the two makes no completion. */
static void read_after_timer(void)
{
	const struct io_uring_sqe chain[] = {
		{ .opcode = IORING_OP_READ,
		  .flags = IOSQE_IO_LINK | IOSQE_CQE_SKIP_SUCCESS,
		  .fd = start_timer(),
		  .addr = (uintptr_t)piece,
		  .len = sizeof(uint64_t) },
		{ .opcode = IORING_OP_READ, .fd = file, .addr = (uintptr_t)piece, .len = PIECE },
	};

	REQUIRE(run_requests(chain, ARRAY_SIZE(chain)) == PIECE);
}

/* None of this is paging, though some of it sleeps in the same calls. */
static void read_without_io(struct sample *sample)
{
	read_all(sample);
	uring_all(sample);
	read_through_ring(file, sample->buffer.size, PIECE, IOSQE_ASYNC);
	read_through_ring(start_timer(), sizeof(uint64_t), sizeof(uint64_t), 0);
	read_after_timer();
	start_small_thread(write_late, NULL);
	REQUIRE(read(pipe_ends[0], piece, 1) == 1);
}

const struct trial read_trials[] = {
	{ .name = "read", .prepare = open_cold, .suffer = read_all },
	{ .name = "pread", .prepare = open_cold, .suffer = pread_all },
	{ .name = "readv", .prepare = open_cold, .suffer = readv_all },
	{ .name = "splice", .prepare = open_cold, .suffer = splice_all },
	{ .name = "sendfile", .prepare = open_cold, .suffer = send_all },
	{ .name = "direct", .prepare = open_direct, .suffer = read_all },
	{ .name = "uring", .prepare = open_cold_with_ring, .suffer = uring_all },
	{ .name = "uring-direct", .prepare = open_direct_with_ring, .suffer = uring_all },
	{ .name = "mapped", .prepare = open_cold },
	{ .name = "evicted", .prepare = open_evicted, .suffer = pread_all },
	{ .name = "evicted-mapped", .prepare = open_evicted },
	{ .name = "read-swapped", .prepare = open_swapped, .suffer = read_all },
	{ .name = "deleted", .prepare = open_cold_on_first_cpu, .suffer = read_as_it_is_deleted },
	{ .name = "without-io", .prepare = open_cached_with_ring, .suffer = read_without_io },
	{ 0 },
};
