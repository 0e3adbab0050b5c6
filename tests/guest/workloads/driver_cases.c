// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: driver_cases SHAPE
 * Stalls that people have hit with real drivers, on the test driver. Where there is a remedy, the
 * work is done twice: as "stalled", and then as "cured". Prints what the driver measured.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "common/scheduled.h"

#define CHUNKS 4
#define TENSORS 12
#define RESTORE_MS 70
#define TENSOR_SIZE (64 << 10)

static void upload(const char *role, const struct buffer *buffer)
{
	struct job job = new_job(role, TIMERGPU_DMA, 1);

	use_buffer(&job, buffer, buffer->write ? TIMERGPU_PIN_WRITE : TIMERGPU_PIN_READ);
	submit_and_await(&job);
	print_job(&job);
}

static void private_file(void)
{
	struct buffer buffer = make_buffer("private-file", 8 * MIB);

	rest();
	upload("stalled", &buffer);
	buffer = make_buffer("cached-file", 8 * MIB);
	rest();
	upload("cured", &buffer);
}

static struct buffer chunk_of(const struct buffer *buffer, size_t index)
{
	size_t size = buffer->size / CHUNKS;

	return (struct buffer){ .bytes = buffer->bytes + index * size, .size = size };
}

static void upload_in_chunks(const char *role, const struct buffer *buffer)
{
	size_t i;

	rest();
	for (i = 0; i < CHUNKS; i++) {
		struct buffer chunk = chunk_of(buffer, i);

		upload(role, &chunk);
	}
}

static bool last_page_is_read(const struct buffer *buffer)
{
	unsigned char resident;

	REQUIRE(!mincore(buffer->bytes + buffer->size - getpagesize(), 1, &resident));
	return resident & 1;
}

static void paged_out_file(void)
{
	struct buffer buffer = make_buffer("cold-file", CHUNKS * MIB);
	size_t i;

	upload_in_chunks("stalled", &buffer);
	buffer = make_buffer("cold-file", CHUNKS * MIB);
	/* A chunk at a time, since one call reads only so much. */
	for (i = 0; i < CHUNKS; i++) {
		struct buffer chunk = chunk_of(&buffer, i);

		REQUIRE(!madvise(chunk.bytes, chunk.size, MADV_WILLNEED));
		while (!last_page_is_read(&chunk))
			rest();
	}
	upload_in_chunks("cured", &buffer);
}

static void retries(void)
{
	const size_t size = 256 * MIB, spare_size = 4 * MIB;
	struct job job = new_job("stalled", TIMERGPU_DMA, 1);
	struct buffer buffer = map_anonymous(size + spare_size);

	/* Once read, these share the zero page, so a write has to replace it. */
	touch(&(struct buffer){ .bytes = buffer.bytes + size, .size = spare_size });
	buffer.size = size;
	map_repeated(&buffer);
	use_buffer(&job, &buffer, TIMERGPU_HMM_WRITE);
	job.submit.spare_length = spare_size;
	job.submit.retry_ns = 300 * MS;
	rest();
	submit_and_await(&job);
	print_job(&job);
}

/* After the one page that is missing, HMM faults each further page of the table. */
static void one_page_missing(void)
{
	struct job job = new_job("stalled", TIMERGPU_DMA, 1);
	struct buffer buffer = make_buffer("warm", HUGE_PAGE);

	REQUIRE(!madvise(buffer.bytes, 1, MADV_DONTNEED));
	use_buffer(&job, &buffer, TIMERGPU_HMM_WRITE);
	rest();
	submit_and_await(&job);
	print_job(&job);
}

/* An unmap while the restore's worker is still returning would make one pause of two, for hfk. */
static void await_restore(void)
{
	struct timergpu_totals totals;

	REQUIRE(!timer_ioctl(TIMERGPU_IOCTL_TOTALS, &totals));
}

/*
 * Each from its own mapping: by registering that, or else through @staging. The time printed is
 * the quickest tensor's, which a busy host spoils least. The first follows no unmap.
 */
static void load_tensors(const char *role, const struct buffer *staging)
{
	struct job last = new_job(role, TIMERGPU_DMA, 0);
	struct buffer tensors[TENSORS];
	uint64_t least_ns = UINT64_MAX;
	size_t i;

	for (i = 0; i < TENSORS; i++)
		tensors[i] = make_buffer("warm", TENSOR_SIZE);
	rest();
	for (i = 0; i < TENSORS; i++) {
		struct job job = new_job(role, TIMERGPU_DMA, 0);
		uint64_t begin = now_ns(), took_ns;

		if (staging)
			memcpy(staging->bytes, tensors[i].bytes, TENSOR_SIZE);
		else
			map_resident(&tensors[i], RESTORE_MS);
		submit_and_await(&job);
		await_restore();
		REQUIRE(!munmap(tensors[i].bytes, TENSOR_SIZE));
		took_ns = now_ns() - begin;
		if (i)
			least_ns = MIN(least_ns, took_ns);
	}
	submit_and_await(&last);
	rest();
	print_totals(role, least_ns, 0);
}

static void register_and_unmap(void)
{
	struct buffer staging = make_buffer("warm", 2 * (size_t)TENSOR_SIZE);

	/* Aligned as the tensors are, it would share their slots in QEMU's TLB, and copy slowly. */
	staging.bytes += TENSOR_SIZE;
	staging.size = TENSOR_SIZE;

	load_tensors("stalled", NULL);
	map_resident(&staging, RESTORE_MS);
	load_tensors("cured", &staging);
}

/* The child is forked first, so that it shares none of the pages that it is to move. */
static void migrate_during_job(bool hits)
{
	struct buffer registered = map_anonymous(MIB), other = map_anonymous(MIB);
	struct job job = new_job(hits ? "stalled" : "healthy", TIMERGPU_GFX, ENDLESS_MS);
	int cue[2];
	pid_t child;
	char byte;

	REQUIRE(!pipe(cue));
	child = fork();
	if (!child) {
		prctl(PR_SET_NAME, "migrator");
		REQUIRE(read(cue[0], &byte, 1) == 1);
		migrate_buffer(getppid(), hits ? &registered : &other);
		_exit(0);
	}
	memset(registered.bytes, 1, MIB);
	memset(other.bytes, 1, MIB);
	map_resident(&registered, 150);
	use_buffer(&job, &registered, TIMERGPU_NO_BUFFER);
	rest();
	submit_job(&job);
	rest();
	REQUIRE(write(cue[1], "", 1) == 1);
	await_child(child);
	cut_short(&job);
	await_job(&job);
	print_job(&job);
	print_totals("totals", 0, child);
}

static void migration_hits(void)
{
	migrate_during_job(true);
}

static void migration_misses(void)
{
	migrate_during_job(false);
}

static void send_buffer(const char *role, bool prefetch)
{
	struct buffer buffer = make_buffer("cold-file", 3 * MIB);
	uint32_t region = map_on_demand(&buffer);
	uint64_t begin;

	REQUIRE(!prefetch || !timer_ioctl(TIMERGPU_IOCTL_PREFETCH, &region));
	rest();
	begin = now_ns();
	REQUIRE(!timer_ioctl(TIMERGPU_IOCTL_TRANSFER, &region));
	print_totals(role, now_ns() - begin, 0);
}

static void first_use(void)
{
	send_buffer("stalled", false);
	send_buffer("cured", true);
}

static void slow_device(void)
{
	struct job job = new_job("healthy", TIMERGPU_GFX, 500);
	pthread_t bystander = start_bystander();

	submit_and_await(&job);
	REQUIRE(stop_bystander(bystander) > 0);
	print_job(&job);
}

int main(int argc, char **argv)
{
	static const struct shape shapes[] = {
		{ "private-file", private_file },
		{ "paged-out-file", paged_out_file },
		{ "retries", retries },
		{ "one-page-missing", one_page_missing },
		{ "register-and-unmap", register_and_unmap },
		{ "migration-hits", migration_hits },
		{ "migration-misses", migration_misses },
		{ "first-use", first_use },
		{ "slow-device", slow_device },
	};

	return run_shape(shapes, ARRAY_SIZE(shapes), argc > 1 ? argv[1] : NULL);
}
