/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Runs a small program of threads on as many CPUs as it wants, beside one device. It can write the
 * run's events into the scene, and can run the program again without some of its paging.
 */
#ifndef HFK_TESTS_SIMULATOR_H
#define HFK_TESTS_SIMULATOR_H

#include "scene.h"

#define SIM_THREADS 5
#define SIM_STEPS 12
#define SIM_OBJECTS 12
#define SIM_JOBS 256
#define SIM_CAUSES 2
/* A fix takes one cause out of one program: the first thread's, or that of the other processes. */
#define SIM_FIXES (2 * SIM_CAUSES)
#define SIM_ALL_FIXES ((1U << SIM_FIXES) - 1)

enum sim_action {
	SIM_END_OF_TURN,
	SIM_RUN,
	SIM_PAGE, /* the object is the cause's number */
	SIM_PAUSE,
	SIM_TICK, /* sleeps until the next multiple of its time */
	SIM_PUT, /* these take a queue */
	SIM_GET,
	SIM_SPIN_GET,
	SIM_POLL_GET, /* its time is that of each sleep */
	SIM_LOCK,
	SIM_UNLOCK,
	SIM_TAKE_GIL, /* a lock that is waited for in timeouts, and that SIM_UNLOCK releases */
	SIM_SUBMIT, /* a fence; its time is the device's */
	SIM_WAIT_FOR_FENCES, /* until at most so many as the object's number are in flight */
	SIM_LAUNCH, /* as SIM_SUBMIT, but no event shows it */
	SIM_COPY, /* a traced call, which does not wait for launches */
	SIM_SYNCHRONISE,
};

struct sim_step {
	enum sim_action action;
	unsigned int object;
	double ms;
	double spread; /* each turn takes this share more or less, at most */
	double chance; /* that a turn has the step; 0 for always */
};

struct sim_thread {
	enum actor actor;
	unsigned int turns;
	unsigned int rotation; /* if set, a turn adds its number, modulo this, to each queue's */
	struct sim_step steps[SIM_STEPS];
};

struct sim_program {
	u64 seed;
	struct sim_thread threads[SIM_THREADS]; /* the first creates the others, and has the jobs */
	unsigned int capacities[SIM_OBJECTS]; /* 0 for no limit */
	bool hides_mutexes; /* as an older capture does */
};

/* By the cause's number. */
extern const u8 sim_causes[SIM_CAUSES];

struct sim_jobs {
	u64 done[SIM_JOBS];
	size_t count;
	/* How often the first thread slept for a queue's item for 10 ms or more, and less. */
	unsigned int long_waits;
	unsigned int brief_waits;
};

/* @removed has a bit for each fix whose paging is to take no time. A run with none writes its events. */
struct sim_jobs simulate(const struct sim_program *program, unsigned int removed);

#endif
