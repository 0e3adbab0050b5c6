// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: workload SHAPE BUFFER [MIB]
 * Pages in a buffer of that kind, on or off a job's path as the shape has it,
 * and prints what it measured around the paging.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shape.h"

struct shared_state *shared;
const struct shape *shape;

static const char *buffer_kind;
static size_t buffer_size = 4 * MIB;

void page(void)
{
	begin_truth(&shared->truth);
	touch(&shared->buffer);
	end_truth(&shared->truth);
}

void answer(void)
{
	sem_post(&shared->answer);
}

void await_answer(void)
{
	sem_wait(&shared->answer);
}

void start_helper(void)
{
	sem_post(&shared->go);
}

void consume(void)
{
	start_helper();
	await_answer();
	run_job();
}

void set_flag(void)
{
	__atomic_store_n(&shared->flag, true, __ATOMIC_RELEASE);
}

void clear_flag(void)
{
	__atomic_store_n(&shared->flag, false, __ATOMIC_RELEASE);
}

bool has_flag(void)
{
	return __atomic_load_n(&shared->flag, __ATOMIC_ACQUIRE);
}

void spin_for_flag(void)
{
	while (!has_flag())
		continue;
}

static const struct shape *find_shape(const char *name)
{
	static const struct shape *const families[] = {
		single_thread_shapes, helper_shapes, lock_shapes, pipeline_shapes, loop_shapes,
	};
	const struct shape *candidate;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(families); i++)
		for (candidate = families[i]; candidate->name; candidate++)
			if (!strcmp(candidate->name, name))
				return candidate;
	return NULL;
}

static void await_start(void)
{
	prctl(PR_SET_NAME, "helper");
	sem_post(&shared->ready);
	sem_wait(&shared->go);
}

static void *run_thread(void *unused)
{
	await_start();
	shape->thread();
	return unused;
}

static void run_process(void)
{
	shared->buffer = make_buffer(buffer_kind, buffer_size);
	lock_all_but(&shared->buffer);
	await_start();
	shape->process();
	exit(0);
}

static void set_up(void)
{
	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	REQUIRE(shared != MAP_FAILED);
	sem_init(&shared->ready, true, 0);
	sem_init(&shared->go, true, 0);
	sem_init(&shared->answer, true, 0);
	if (shape->set_up)
		shape->set_up();
	open_gpus();
}

int main(int argc, char **argv)
{
	pthread_t thread = 0;
	int status = 0;

	REQUIRE(argc >= 3);
	shape = find_shape(argv[1]);
	REQUIRE(shape);
	buffer_kind = argv[2];
	if (argc > 3)
		buffer_size = strtoul(argv[3], NULL, 10) * MIB;
	set_up();

	if (!shape->process)
		shared->buffer = make_buffer(buffer_kind, buffer_size);
	else if (!fork())
		run_process();
	if (shape->thread)
		thread = start_small_thread(run_thread, NULL);
	if (shape->thread || shape->process)
		sem_wait(&shared->ready);
	lock_all_but(&shared->buffer);
	end_set_up();
	shape->main();

	if (shape->thread)
		pthread_join(thread, NULL);
	if (shape->process)
		REQUIRE(wait(&status) > 0 && !status);
	print_truth(&shared->truth, &shared->buffer);
	return 0;
}
