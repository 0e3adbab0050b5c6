/* SPDX-License-Identifier: GPL-2.0 */
/* A shape of program: who pages, who submits, and how they wait for each other. */
#ifndef HFK_SHAPE_H
#define HFK_SHAPE_H

#include <semaphore.h>

#include "../common/set_up.h"

#define SLOW_JOB_MS 300

struct shape {
	const char *name;
	void (*main)(void);
	/* At most one helper, which begins at start_helper(). */
	void (*thread)(void);
	void (*process)(void);
	/* Before the buffer and the helper exist. */
	void (*set_up)(void);
	unsigned int ms; /* for shapes that differ only in a duration */
};

/* Shared with a helper process too. */
struct shared_state {
	struct truth truth;
	struct buffer buffer;
	sem_t ready, go, answer;
	uint32_t fence;
	bool flag;
};

extern struct shared_state *shared;
extern const struct shape *shape;
/* Each ends with a shape that has no name. */
extern const struct shape single_thread_shapes[], helper_shapes[], lock_shapes[], pipeline_shapes[],
	loop_shapes[];

/* Touches the buffer, and measures that into the shared truth. */
void page(void);
void start_helper(void);
void answer(void);
void await_answer(void);
/* Starts the helper, waits for its answer, and submits. */
void consume(void);
void set_flag(void);
void clear_flag(void);
bool has_flag(void);
void spin_for_flag(void);

#endif
