/* SPDX-License-Identifier: GPL-2.0 */
/* A patient is a small job with one kind of paging, and the developer's remedies for it. */
#ifndef HFK_PATIENT_H
#define HFK_PATIENT_H

#include <sys/types.h>

#include "../common/scheduled.h"

#define STEPS 6

/* Each ends with a shape that has no name. */
extern const struct shape short_of_memory[], on_files[], on_new_memory[], with_others[],
	on_drivers[];

/* Whether this run is to follow that remedy. */
bool follows(const char *remedy);
/* The job's time is all that lies between these two, and includes the work of a remedy. */
void start_clock(void);
void stop_clock(void);
/* The program's other work, which a remedy may overlap. */
void wait_for_gpu(unsigned int ms);
/* Touches the buffer, and submits a job. */
void use(const struct buffer *buffer);
struct buffer part_of(const struct buffer *buffer, size_t at, size_t size);
/* Of the stand-in for CUDA and HIP. */
void *runtime_function(const char *library, const char *name);
/* Runs this program anew, as the shape of that name. */
pid_t spawn_as(const char *shape);

#endif
