/* SPDX-License-Identifier: GPL-2.0 */
/* What the cases of the workload on_amdgpu share. */
#ifndef HFK_AMDGPU_CASE_H
#define HFK_AMDGPU_CASE_H

#include <sys/types.h>

#include "../common/common.h"

/* No copy packet moves more. The model repeats one that was interrupted, so they are short. */
#define COPY_PIECE (128 << 10)
#define COPY_WORDS 7

struct test_case {
	const char *name;
	void (*run)(void);
};

/* Each ends with a case that has no name. */
extern const struct test_case graphics_cases[], compute_cases[], hip_cases[];

/* The quickest control is the measure, since a busy host can only make one slower. */
#define CONTROLS 3

static inline const char *role_in(unsigned int round)
{
	return round < CONTROLS ? "control" : "sick";
}

/* After a rest, so that the set-up is on no job's path. */
void begin_role(struct truth *truth);
void end_role(struct truth *truth, const char *role, const struct buffer *buffer);
/* Gives each word a value of its own. */
void write_pattern(const struct buffer *buffer);
void check_pattern(const char *bytes, size_t size);
/* Writes the packets of a copy engine at @words, and returns their end. */
uint32_t *write_copy(uint32_t *words, uint64_t to, uint64_t from, size_t size);
void discard(const struct buffer *buffer);

/* A process that waits at each meeting until the other has come to it too. */
struct partner {
	pid_t pid;
	int socket;
};

/* Before the GPU is opened, so that they share nothing. */
struct partner start_partner(void (*run)(const struct partner *parent));
void meet(const struct partner *partner);
void join_partner(const struct partner *partner);

#endif
