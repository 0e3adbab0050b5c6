/* SPDX-License-Identifier: LGPL-2.1 */
/*
 * A driver's moves of buffers between the device's memory and the system's. A move holds up the
 * thread that makes it, and whoever waits for the jobs that copy it.
 */
#ifndef HFK_MODEL_DEVICE_MOVES_H
#define HFK_MODEL_DEVICE_MOVES_H

#include "model/state.h"

/*
 * A driver's file calls these three: at the entry of its move function, in it, and at its return.
 */
int hfk_move_enter(struct hfk_model *model, const struct hfk_event *event);
/* A move counts only if it is described. With @needs_job, it must also submit a job. */
void hfk_move_describe(struct hfk_model *model, const struct hfk_event *event,
		       enum hfk_direction direction, u64 bytes, bool needs_job);
int hfk_move_leave(struct hfk_model *model, const struct hfk_event *event,
		   struct hfk_thread *thread);

/* The model calls the rest. */
void hfk_moves_note_submit(struct hfk_model *model, struct hfk_job *job,
			   const struct hfk_event *event);
int hfk_moves_note_done(struct hfk_model *model, const struct hfk_job *job);
int hfk_moves_add_wait(struct hfk_model *model, const struct hfk_event *event,
		       struct hfk_thread *thread);
/* Drops the moves and waits under way, whose ends may never be seen. */
void hfk_moves_forget(struct hfk_moves *moves);
void hfk_moves_release(struct hfk_moves *moves);

struct hfk_fence_name {
	u64 context;
	u64 seqno;
};

/*
 * A wait for some fences. The jobs of a context run in order, so it is also a wait for their
 * earlier jobs.
 */
struct hfk_move_wait {
	const struct hfk_fence_name *fences;
	size_t fence_count;
	u64 begin;
	u64 end; /* this and the next two fields change as the search goes back */
	size_t passed;
	u64 last_id;
};

/*
 * Returns the next older move job that the wait was for, or NULL. Fills in @share but for its
 * mapping.
 */
struct hfk_move_job *hfk_moves_next(const struct hfk_moves *moves, struct hfk_move_wait *wait,
				    struct hfk_paging *share);

#endif
