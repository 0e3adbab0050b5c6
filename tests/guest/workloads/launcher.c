// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: launcher SHAPE [BUFFER MIB]
 * Is linked to the stand-in for CUDA, and prints its own measurement of the paging in each shape.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/common.h"
#include "runtime/stand_in.h"

#define LAUNCHES 100
#define TIMED_TURNS 2000

static struct buffer buffer;
static struct truth truth;
static void *device;

static void page(void)
{
	begin_truth(&truth);
	touch(&buffer);
	end_truth(&truth);
}

static void launch(unsigned int microseconds)
{
	int i;

	for (i = 1; i <= LAUNCHES; i++)
		REQUIRE(!cuLaunchKernel(NULL, i == LAUNCHES ? microseconds : 0));
}

static void before_launch(void)
{
	page();
	launch(20000);
	REQUIRE(!cuCtxSynchronize());
}

static void after_launch(void)
{
	launch(1500000);
	page();
	REQUIRE(!cuCtxSynchronize());
}

static void copy(void)
{
	begin_truth(&truth);
	REQUIRE(!cuMemcpyHtoD_v2(device, buffer.bytes, buffer.size));
	end_truth(&truth);
}

static void before_copy(void)
{
	page();
	REQUIRE(!cuMemcpyHtoD_v2(device, buffer.bytes, buffer.size));
}

/* The quickest of many turns, in ns for each call. Neither function does anything here. */
static double time_calls(bool launches)
{
	uint64_t least_ns = UINT64_MAX, begin, ns;
	int round, turn;

	for (round = 0; round < 20; round++) {
		begin = now_ns();
		for (turn = 0; turn < TIMED_TURNS; turn++)
			launches ? cuLaunchKernel(NULL, 0) : cuCtxSynchronize();
		ns = now_ns() - begin;
		least_ns = ns < least_ns ? ns : least_ns;
		sleep_ms(10);
	}
	return (double)least_ns / TIMED_TURNS;
}

static void cost(void)
{
	double call_ns = time_calls(false);

	printf("{\"call_ns\": %.1f, \"launch_ns\": %.1f}\n", call_ns, time_calls(true));
	exit(0);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} shapes[] = {
		{ "before-launch", before_launch },
		{ "after-launch", after_launch },
		{ "copy", copy },
		{ "before-copy", before_copy },
		{ "cost", cost },
	};
	size_t i;

	REQUIRE(argc > 1 && !cuInit(0) && !cuMemAlloc_v2(&device, MIB));
	if (argc > 3)
		buffer = make_buffer(argv[2], strtoul(argv[3], NULL, 10) * MIB);
	for (i = 0; strcmp(argv[1], shapes[i].name) != 0; i++)
		REQUIRE(i + 1 < ARRAY_SIZE(shapes));
	/* This ends the start-up. */
	REQUIRE(!cuCtxSynchronize());
	sleep_ms(20);
	shapes[i].run();
	print_truth(&truth, &buffer);
	return 0;
}
