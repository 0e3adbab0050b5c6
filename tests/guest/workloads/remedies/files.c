// SPDX-License-Identifier: GPL-2.0
/* Jobs that use a file. The scenario makes it, and decides whether it is cached. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "patient.h"

#define PIECE (128 << 10)

static int fd;
static struct buffer file, copy;

static void map_file(int protection)
{
	fd = fd ?: open(getenv("WORKLOAD_FILE") ?: MODEL_FILE, O_RDONLY | O_CLOEXEC);
	file.size = lseek(fd, 0, SEEK_END);
	file.bytes = mmap(NULL, file.size, protection, MAP_PRIVATE, fd, 0);
	REQUIRE(file.bytes != MAP_FAILED);
}

static void *advise_in_pieces(void *unused)
{
	size_t at;

	for (at = 0; at < file.size; at += PIECE)
		REQUIRE(!madvise(file.bytes + at, PIECE, MADV_WILLNEED));
	return unused;
}

static void *read_all(void *unused)
{
	REQUIRE(pread(fd, copy.bytes, copy.size, 0) == (ssize_t)copy.size);
	return unused;
}

static void *map_all(void *unused)
{
	REQUIRE(!madvise(file.bytes, file.size, MADV_POPULATE_READ));
	return unused;
}

static void cold_mapped(void)
{
	map_file(PROT_READ);
	start_clock();
	if (follows("read-ahead"))
		start_small_thread(advise_in_pieces, NULL);
	wait_for_gpu(700);
	use(&file);
	stop_clock();
}

static void cold_read(void)
{
	bool on_thread = follows("read-on-thread");
	pthread_t reader = 0;

	map_file(PROT_READ);
	copy = make_buffer("warm", file.size);
	start_clock();
	if (on_thread)
		reader = start_small_thread(read_all, NULL);
	wait_for_gpu(700);
	if (on_thread)
		pthread_join(reader, NULL);
	else
		read_all(NULL);
	stop_clock();
}

static void out_of_order(void)
{
	size_t count, i;

	map_file(PROT_READ);
	copy = make_buffer("warm", file.size);
	count = file.size / PIECE;
	start_clock();
	if (follows("read-whole"))
		read_all(NULL);
	for (i = 0; i < count; i++) {
		struct buffer tensor = part_of(&file, i * 13 % count * PIECE, PIECE);

		use(&tensor);
	}
	stop_clock();
}

static void remapped(void)
{
	int step;

	start_clock();
	for (step = 0; step < STEPS; step++) {
		if (!step || !follows("keep-mapped"))
			map_file(PROT_READ);
		use(&file);
		if (!follows("keep-mapped"))
			REQUIRE(!munmap(file.bytes, file.size));
	}
	stop_clock();
}

static void cached(void)
{
	map_file(PROT_READ);
	start_clock();
	if (follows("map-ahead"))
		start_small_thread(map_all, NULL);
	wait_for_gpu(200);
	use(&file);
	stop_clock();
}

/* To the kernel and to hfk, reading executable pages is as running them. */
static void new_code(void)
{
	uint32_t input;

	map_file(PROT_READ | PROT_EXEC);
	start_clock();
	input = queue_timer_job(0, 200);
	if (follows("warm-up"))
		touch(&file);
	await_syncobj(input, 0);
	use(&file);
	stop_clock();
}

/* As drivers do, the test driver pins a writable mapping for writing. */
static void pinned_private(void)
{
	bool is_writable = !follows("map-read-only");

	map_file(PROT_READ | (is_writable ? PROT_WRITE : 0));
	start_clock();
	run_timer_job(&file, is_writable ? TIMERGPU_PIN_WRITE : TIMERGPU_PIN_READ, 1);
	stop_clock();
}

static void *save(void *unused)
{
	memcpy(file.bytes, copy.bytes, file.size);
	return unused;
}

static void throttled_writes(void)
{
	bool is_later = follows("write-later");
	pthread_t saver = 0;

	file = make_buffer("shared-file", 8 * MIB);
	copy = map_anonymous(file.size);
	start_clock();
	memset(is_later ? copy.bytes : file.bytes, 1, file.size);
	run_job();
	if (is_later)
		saver = start_small_thread(save, NULL);
	wait_for_gpu(1500);
	if (is_later)
		pthread_join(saver, NULL);
	stop_clock();
}

const struct shape on_files[] = {
	{ "cold-mapped", cold_mapped },
	{ "cold-read", cold_read },
	{ "out-of-order", out_of_order },
	{ "remapped", remapped },
	{ "cached", cached },
	{ "new-code", new_code },
	{ "pinned-private", pinned_private },
	{ "throttled-writes", throttled_writes },
	{ 0 },
};
