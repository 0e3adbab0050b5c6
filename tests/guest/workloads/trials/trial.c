// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: trial KIND MIB touch|populate|alone
 * Has the same paging happen twice: in a thread that nothing waits for while a job is in flight,
 * and then before a submit. Prints the truth of the second, and then that of the first, which
 * "alone" leaves out. KIND is a trial or a kind of buffer. It needs a cgroup of its own.
 */
#include <inttypes.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../common/set_up.h"
#include "counters.h"
#include "trial.h"

struct measurement {
	struct sample sample;
	struct counters before, after;
};

static struct trial trial;
static sem_t go;
static atomic_bool control_is_done;

static void make_named_buffer(struct sample *sample, size_t size)
{
	sample->buffer = make_buffer(trial.name, size);
}

static void touch_buffer(struct sample *sample)
{
	touch(&sample->buffer);
}

static void populate_buffer(struct sample *sample)
{
	populate(&sample->buffer);
}

static struct trial find_trial(const char *name)
{
	static const struct trial *const families[] = { pressure_trials, motion_trials, read_trials,
							address_space_trials, driver_trials };
	const struct trial *candidate;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(families); i++)
		for (candidate = families[i]; candidate->name; candidate++)
			if (!strcmp(candidate->name, name))
				return *candidate;
	return (struct trial){ .name = name, .prepare = make_named_buffer };
}

static void measure(struct sample *sample)
{
	begin_truth(&sample->truth);
	trial.suffer(sample);
	end_truth(&sample->truth);
	if (trial.relieve)
		trial.relieve(sample);
}

static void finish(void)
{
	if (trial.finish)
		trial.finish();
}

/* It also frees its buffer, which on the main thread would be paging before the next job. */
static void *run_control(void *data)
{
	struct sample *sample = data;

	sem_wait(&go);
	measure(sample);
	control_is_done = true;
	sem_wait(&go);
	munmap(sample->buffer.bytes, sample->buffer.size);
	control_is_done = true;
	/* The end of a thread takes the mmap lock. */
	pause();
	return NULL;
}

/* No wake-up may link the two threads. */
static void let_control_run(void)
{
	control_is_done = false;
	sem_post(&go);
	while (!control_is_done)
		sleep_ms(10);
}

static void off_the_path(struct measurement *control, size_t size)
{
	uint32_t fence;

	trial.prepare(&control->sample, size);
	sem_init(&go, false, 0);
	start_small_thread(run_control, &control->sample);
	lock_all_but(&control->sample.buffer);
	read_counters(&control->before);
	end_set_up();
	fence = begin_job();
	let_control_run();
	end_job(fence);
	run_job();
	read_counters(&control->after);
	finish();
	let_control_run();
}

static void on_the_path(struct measurement *stall, size_t size)
{
	trial.prepare(&stall->sample, size);
	lock_all_but(&stall->sample.buffer);
	read_counters(&stall->before);
	end_set_up();
	measure(&stall->sample);
	run_job();
	read_counters(&stall->after);
	finish();
	munmap(stall->sample.buffer.bytes, stall->sample.buffer.size);
}

static void print(const struct measurement *measurement)
{
	const struct sample *sample = &measurement->sample;

	print_truth_and(&sample->truth, &sample->buffer,
			"\"delay_ns\": %" PRIu64 ", \"slept_ns\": %" PRIu64
			", \"culprit\": %d, \"counters\": %s",
			sample->delay_ns ?: sample->truth.wall_ns, sample->slept_ns,
			sample->culprit,
			describe_increase(&measurement->before, &measurement->after));
}

int main(int argc, char **argv)
{
	static struct measurement control, stall;
	bool has_control;
	size_t size;

	REQUIRE(argc == 4);
	trial = find_trial(argv[1]);
	size = strtoul(argv[2], NULL, 10) * MIB;
	has_control = strcmp(argv[3], "alone") != 0;
	if (!trial.suffer)
		trial.suffer = strcmp(argv[3], "populate") ? touch_buffer : populate_buffer;
	open_gpus();

	if (has_control)
		off_the_path(&control, size);
	on_the_path(&stall, size);
	print(&stall);
	if (has_control)
		print(&control);
	return 0;
}
