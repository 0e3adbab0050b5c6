/* SPDX-License-Identifier: GPL-2.0 */
/* Fills the scene with a history that a machine could have had, chosen by a seed. */
#ifndef HFK_TESTS_RANDOM_SCENE_H
#define HFK_TESTS_RANDOM_SCENE_H

#include "scene.h"

/* It pages and sleeps all along, but wakes nobody and has no part in any job. */
#define BYSTANDER_TID 1000

struct random_plan {
	unsigned int threads;
	unsigned int steps;
	unsigned int records_per_buffer;
	unsigned int submit_rarity;
	bool losses;
	bool tireless; /* no thread exits, and sleeps are short, so that paths grow long */
	bool nesting;
	bool devices; /* the scheduler's jobs, and workers that serve faults */
	bool pauses;
};

struct random_buffer {
	struct hfk_mapping *mapping; /* its inode is its index, plus 1 */
	u64 paged_ns; /* by what was not lost, and without what that enclosed */
	u64 paused_ns; /* from notifier to restore; pauses overlap, so this is only a bound */
};

struct random_scene {
	const struct random_plan *plan;
	struct random_buffer *buffers;
	size_t buffer_count;
	size_t buffer_capacity;

	/* The generator's own. */
	u64 seed;
	double now;
	bool losing; /* the events of this step */
	u64 last_seqno;
};

extern struct random_scene random_scene;

/* Starts a new scene. */
void generate_scene(const struct random_plan *plan, u64 seed);
/* Gives each event a CPU at random, ready to be written again. */
void scatter_over_cpus(void);
void end_random_scene(void);

/* For the generator's two parts. The scene's actors stand in for the random scene's many threads. */
unsigned int random_below(unsigned int choices);
struct hfk_task *random_new_task(u32 tid, u32 pid);
/* Whether another thread has its tid now. */
bool random_is_superseded(const struct hfk_task *task);
/* Returns its index. */
size_t random_new_buffer(const struct hfk_task *owner);
/* A record by @actor that ends now. Returns its own time, or 0 if it is lost. */
u64 random_paging(enum actor actor, size_t buffer, u8 cause, double begin, u64 inner_ns);

void begin_random_devices(void);
/* As APP. */
void queue_random_job(void);
/* Has the latest event, an invalidation, queue a restore. */
void queue_random_restore(double begin);
/* What it begins is for APP's process. */
void step_random_devices(void);

#endif
