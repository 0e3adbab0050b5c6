// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: patient SHAPE [REMEDY]
 * Runs a job, with the change that the remedy asks of a developer, and prints the job's time.
 */
#include <dlfcn.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "../common/set_up.h"
#include "patient.h"

/* The first jobs of a program may still be its start-up. */
#define EARLY_JOBS 20

static const char *chosen = "";
static bool was_followed;
static uint64_t started_at, wall_ns;

bool follows(const char *remedy)
{
	was_followed |= !strcmp(remedy, chosen);
	return !strcmp(remedy, chosen);
}

void start_clock(void)
{
	end_set_up();
	started_at = now_ns();
}

void stop_clock(void)
{
	run_job();
	wall_ns += now_ns() - started_at;
}

void wait_for_gpu(unsigned int ms)
{
	run_timer_job(NULL, TIMERGPU_NO_BUFFER, ms);
}

void use(const struct buffer *buffer)
{
	touch(buffer);
	run_job();
}

struct buffer part_of(const struct buffer *buffer, size_t at, size_t size)
{
	return (struct buffer){ buffer->bytes + at, size, buffer->write };
}

void *runtime_function(const char *library, const char *name)
{
	void *function = dlsym(dlopen(library, RTLD_NOW), name);

	REQUIRE(function);
	return function;
}

pid_t spawn_as(const char *shape)
{
	char name[] = "patient", *arguments[] = { name, (char *)shape, (char *)chosen, NULL };
	pid_t child;

	REQUIRE(!posix_spawn(&child, "/proc/self/exe", NULL, NULL, arguments, environ));
	return child;
}

static const struct shape *find_shape(const char *name)
{
	static const struct shape *const families[] = { short_of_memory, on_files, on_new_memory,
							with_others, on_drivers };
	const struct shape *shape;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(families); i++)
		for (shape = families[i]; shape->name; shape++)
			if (!strcmp(shape->name, name))
				return shape;
	return NULL;
}

int main(int argc, char **argv)
{
	const struct shape *shape = find_shape(argc > 1 ? argv[1] : "");
	int i;

	if (!shape)
		return 2;
	if (argc > 2)
		chosen = argv[2];
	/* Such a shape is another's child, and has no jobs. */
	if (!strncmp(argv[1], "as-", strlen("as-"))) {
		shape->run();
		return 0;
	}
	open_gpus();
	for (i = 0; i < EARLY_JOBS; i++)
		run_job();
	shape->run();
	REQUIRE(was_followed || !*chosen);
	printf("{\"pid\": %d, \"wall_ns\": %" PRIu64 "}\n", getpid(), wall_ns);
	return 0;
}
