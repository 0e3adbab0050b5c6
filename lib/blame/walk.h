/* SPDX-License-Identifier: LGPL-2.1 */
/* Follows a job's critical path back along the threads, by the five rules. */
#ifndef HFK_BLAME_WALK_H
#define HFK_BLAME_WALK_H

#include "blame/path.h"
#include "blame/unproven.h"

struct hfk_walker {
	struct hfk_model *model;
	struct hfk_unproven_list unproven;
};

/*
 * These walk the path before the submit, and after it. Each adds charges to @path, and marks that
 * paging in the history so that no later walk charges it.
 */
int hfk_walk_from_submit(struct hfk_walker *walker, const struct hfk_job *job,
			 struct hfk_path *path);
int hfk_walk_from_done(struct hfk_walker *walker, const struct hfk_job *job, struct hfk_path *path);

#endif
