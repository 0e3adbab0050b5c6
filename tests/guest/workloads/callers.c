// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: callers one|several|late|flood
 * Jobs that stall on first touches, each under another call stack. Prints the
 * time of each, and its callers as the compiler knows them, the innermost first.
 */
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/call_site.h"
#include "common/scheduled.h"

#define SIZE (4 * MIB)
#define FLOOD_MAPPINGS 500

static struct buffer source, staging;
static struct call_site sites[3];

static OWN_FRAME void copy_rows(void)
{
	/* So much of the stack is the same whoever calls. */
	char row[2048] = "";

	__asm__ volatile("" : : "r"(row) : "memory");
	NOTE_CALL(sites[0], memcpy(staging.bytes, source.bytes, staging.size));
}

static OWN_FRAME void stage(void)
{
	NOTE_CALL(sites[1], copy_rows());
	run_job();
}

static OWN_FRAME void upload_texture(void)
{
	NOTE_CALL(sites[2], stage());
}

static OWN_FRAME void upload_mesh(void)
{
	NOTE_CALL(sites[2], stage());
}

/* The first faults, but not most, come from elsewhere. */
static OWN_FRAME void upload_with_header(void)
{
	touch(&(struct buffer){ staging.bytes, staging.size / 8, true });
	NOTE_CALL(sites[2], stage());
}

static OWN_FRAME void upload_in_place(void)
{
	NOTE_CALL(sites[0], run_timer_job(&staging, TIMERGPU_PIN_WRITE, 0));
}

static OWN_FRAME void upload_after_flood(void)
{
	/* Each copy of the stack is large. */
	char ballast[16384];
	size_t page = getpagesize(), i;
	struct buffer area = map_anonymous(2 * page * FLOOD_MAPPINGS);

	memset(ballast, 0, sizeof(ballast));
	__asm__ volatile("" : : "r"(ballast) : "memory");
	for (i = 0; i < area.size; i += 2 * page) {
		REQUIRE(!mprotect(area.bytes + i + page, page, PROT_NONE));
		area.bytes[i] = 1;
	}
	/* Time to spare, so that the stall is only the copy. */
	sleep_ms(20);
	NOTE_CALL(sites[2], stage());
}

static void print_sites(const char *where, uint64_t begin_ns, uint64_t end_ns)
{
	size_t i;

	printf("{\"tid\": %d, \"begin_ns\": %" PRIu64 ", \"end_ns\": %" PRIu64, gettid(), begin_ns,
	       end_ns);
	printf(", \"in\": \"%s\", \"sites\": [", where);
	for (i = 0; i < ARRAY_SIZE(sites) && sites[i].function; i++)
		printf("%s{\"function\": \"%s\", \"file\": \"%s\", \"line\": %d}", i ? ", " : "",
		       sites[i].function, sites[i].file, sites[i].line);
	printf("]}\n");
	fflush(stdout);
}

/* @where is the function of the C library that the faults are in. */
static OWN_FRAME void measure(void (*upload)(void), const char *where)
{
	uint64_t begin_ns;

	memset(sites, 0, sizeof(sites));
	REQUIRE(!madvise(staging.bytes, staging.size, MADV_DONTNEED));
	run_job();
	begin_ns = now_ns();
	upload();
	print_sites(where, begin_ns, now_ns());
}

static void *in_thread(void *unused)
{
	measure(upload_mesh, "mem");
	return unused;
}

static void several(void)
{
	pthread_t thread;
	int status;

	measure(upload_texture, "mem");
	measure(upload_mesh, "mem");
	measure(upload_with_header, "mem");
	measure(upload_in_place, "ioctl");
	REQUIRE(!pthread_create(&thread, NULL, in_thread, NULL) && !pthread_join(thread, NULL));
	if (!fork()) {
		measure(upload_texture, "mem");
		_exit(0);
	}
	REQUIRE(wait(&status) > 0 && !status);
}

/* Meanwhile a device holds a buffer, and no code is left for a fault to name. */
static void await_cue(void)
{
	struct buffer held = make_buffer("warm", MIB);

	map_resident(&held, 5);
	REQUIRE(!mlockall(MCL_CURRENT) && !munlockall());
	REQUIRE(puts("") != EOF && !fflush(stdout) && getchar() != EOF);
	sleep_ms(100);
}

int main(int argc, char **argv)
{
	const char *shape = argc > 1 ? argv[1] : "";

	open_gpus();
	source = make_buffer("warm", SIZE);
	staging = map_anonymous(SIZE);
	run_job();
	if (!strcmp(shape, "several")) {
		several();
	} else if (!strcmp(shape, "flood")) {
		measure(upload_after_flood, "mem");
	} else {
		if (!strcmp(shape, "late"))
			await_cue();
		measure(upload_texture, "mem");
	}
	return 0;
}
