/* SPDX-License-Identifier: GPL-2.0 */
/* Programs for the simulator, from seeds. */
#ifndef HFK_TESTS_RANDOM_PROGRAM_H
#define HFK_TESTS_RANDOM_PROGRAM_H

#include "simulator.h"

struct random_program {
	struct sim_program program;
	char name[64]; /* how it is fed, how it uses the device, and how it sleeps */
	/* It has a step whose meaning no trace tells, such as a spin or a launch. */
	bool is_ambiguous;
};

struct random_program random_program(u64 seed);

#endif
