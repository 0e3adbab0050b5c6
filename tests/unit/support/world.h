/* SPDX-License-Identifier: GPL-2.0 */
/* Fills the scene with a history that a machine could have had, chosen by a seed. */
#ifndef HFK_TESTS_WORLD_H
#define HFK_TESTS_WORLD_H

#include "scene.h"

/* It pages and sleeps all along, but wakes nobody and has no part in any job. */
#define BYSTANDER_TID 1000

struct world_plan {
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

struct world_buffer {
	struct hfk_mapping *mapping; /* its inode is its index, plus 1 */
	u64 paged_ns; /* by what was not lost, and without what that enclosed */
	u64 paused_ns; /* from notifier to restore; pauses overlap, so this is only a bound */
};

struct world {
	const struct world_plan *plan;
	struct world_buffer *buffers;
	size_t buffer_count;
	size_t buffer_capacity;

	/* The generator's own. */
	u64 seed;
	double now;
	bool losing; /* the events of this step */
	u64 last_seqno;
};

extern struct world world;

/* Starts a new scene. */
void generate_world(const struct world_plan *plan, u64 seed);
/* Gives each event a CPU at random, ready to be written again. */
void scatter_over_cpus(void);
void end_world(void);

/* For the generator's two parts. The scene's actors stand in for the world's many threads. */
unsigned int world_pick(unsigned int choices);
struct hfk_task *world_new_task(u32 tid, u32 pid);
/* Whether another thread has its tid now. */
bool world_is_superseded(const struct hfk_task *task);
/* Returns its index. */
size_t world_new_buffer(const struct hfk_task *owner);
/* A record by @actor that ends now. Returns its own time, or 0 if it is lost. */
u64 world_page(enum actor actor, size_t buffer, u8 cause, double begin, u64 inner_ns);

void begin_world_devices(void);
/* As APP. */
void queue_world_job(void);
/* Has the latest event, an invalidation, queue a restore. */
void invalidate_in_world(double begin);
/* What it begins is for APP's process. */
void step_world_devices(void);

#endif
