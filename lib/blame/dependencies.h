/* SPDX-License-Identifier: LGPL-2.1 */
/* What a job inherits from the explicit dependency that signalled last. */
#ifndef HFK_BLAME_DEPENDENCIES_H
#define HFK_BLAME_DEPENDENCIES_H

#include "base/recent.h"
#include "blame/path.h"

struct hfk_dependencies {
	struct hfk_recent outcomes; /* the latest finished jobs, by hfk_fence_key() */
	u64 newer_since; /* when the first job of the newer generation was done */
	u64 forgotten_until;
};

void hfk_dependencies_init(struct hfk_dependencies *dependencies);
/* Forgets the jobs that were done before the previous call of this function. */
void hfk_dependencies_age(struct hfk_dependencies *dependencies, u64 now);
void hfk_dependencies_release(struct hfk_dependencies *dependencies);
/* Adds the dependency's charges to @path, and fills in the job's dependency_* fields. */
int hfk_dependencies_inherit(const struct hfk_dependencies *dependencies, struct hfk_job *job,
			     struct hfk_path *path);
/*
 * Follows hfk_dependencies_inherit(). Charges the buffer moves that the job waited for once no
 * other dependency held it back.
 */
int hfk_dependencies_charge_moves(const struct hfk_dependencies *dependencies,
				  struct hfk_model *model, const struct hfk_job *job,
				  struct hfk_path *path);
/* Saves a finished job's charges, in case a later job depends on it. */
int hfk_dependencies_save(struct hfk_dependencies *dependencies, const struct hfk_job *job,
			  const struct hfk_path *path);

#endif
