/* SPDX-License-Identifier: LGPL-2.1 */
/* The paging on a job's critical path. Documentation/reference/method.md has the rules. */
#ifndef HFK_BLAME_PATH_H
#define HFK_BLAME_PATH_H

#include "shared/causes.h"
#include "model/state.h"

enum hfk_link {
	HFK_LINK_SUBMIT,
	HFK_LINK_STAGING,
	HFK_LINK_PRODUCER,
	HFK_LINK_EXECUTION,
	HFK_LINK_DEPENDENCY,
	HFK_LINK_CALL,
};

/*
 * The paging of one thread, cause, buffer and link on a job's path. Holds references to what it
 * points to.
 */
struct hfk_charge {
	struct hfk_paging paging;
	struct hfk_task *task;
	/* @task, unless @task is a worker: then the thread that it paged for. */
	struct hfk_task *owner;
	enum hfk_link link;
	bool restores; /* a worker paged to end a pause, and not for a fault of the device */
	u64 starved_ns;
	/* The part that is in no thread's lead: a device's paging, or what had passed for start-up. */
	u64 unreplayed_ns;
	u64 ns_in_fence; /* the part after the fence was created */
	u32 faults_in_fence;
};

/*
 * A window over which the walk followed a thread. A waker's segment lies inside its sleeper's, and
 * is noted first.
 */
struct hfk_path_segment {
	struct hfk_task *task;
	u64 begin;
	u64 end;
	unsigned int depth;
	bool after_submit;
	bool in_turns; /* spans several sleeps, between which the sleeper was on the path */
};

/* Paging that the walk met, charged to this job or not. */
struct hfk_path_paging {
	struct hfk_paging paging;
	struct hfk_task *task;
	enum hfk_link link;
	bool charged;
	bool startup; /* if neither this nor @charged is set, another job was charged */
};

/* Everything that the walk met, in no order. Holds references to what it points to. */
struct hfk_path_detail {
	struct hfk_path_segment *segments;
	size_t segment_count;
	size_t segment_capacity;
	struct hfk_path_paging *entries;
	size_t entry_count;
	size_t entry_capacity;
};

struct hfk_path {
	struct hfk_charge *charges;
	size_t count;
	size_t capacity;
	u64 paging_ns;
	u64 starved_ns;
	u64 inherited_ns; /* the charges whose link is dependency, which are in no other sum */
	u64 startup_ns; /* of paging_ns, what had counted as start-up */
	u64 before_exec_ns; /* on the path, but in the program before, and so not charged */
	/* The path leads into lost records, forgotten history or the time before the capture. */
	bool cut;
	bool cut_inside; /* the path is cut after the submit */
	bool ambiguous; /* a device's faults may have been another job's */
	struct hfk_path_detail *detail; /* only if the listener wants it */
};

const char *hfk_link_name(enum hfk_link link);

/* Adds @charge to the path's sums. The path takes references of its own. */
int hfk_path_charge(struct hfk_path *path, const struct hfk_job *job,
		    const struct hfk_charge *charge);
/* Adds a copy of another path's charge. */
int hfk_path_inherit(struct hfk_path *path, const struct hfk_charge *charge);
/* These two functions do nothing for a path without detail. */
int hfk_path_note_paging(struct hfk_path *path, const struct hfk_path_paging *entry);
int hfk_path_note_segment(struct hfk_path *path, const struct hfk_path_segment *segment);
/* The earlier of the submit and the first paging charged. */
u64 hfk_path_begin(const struct hfk_job *job, const struct hfk_path *path);
/* Whether the path's starved_ns can be believed. */
bool hfk_shows_idleness(const struct hfk_job *job, const struct hfk_path *path);
void hfk_path_release(struct hfk_path *path);

void hfk_charge_hold(const struct hfk_charge *charge);
void hfk_charge_drop(const struct hfk_charge *charge);

/* For a traced call, that is inside it. */
static inline bool hfk_is_after_submit(const struct hfk_charge *charge)
{
	return charge->link == HFK_LINK_CALL || charge->link == HFK_LINK_EXECUTION;
}

static inline bool hfk_is_inherited(const struct hfk_charge *charge)
{
	return charge->link == HFK_LINK_DEPENDENCY;
}

static inline bool hfk_was_watched(const struct hfk_job *job, const struct hfk_path *path)
{
	return job->submitter || path->count;
}

static inline bool hfk_path_is_stall(const struct hfk_path *path, u64 min_stall_ns)
{
	return path->count && path->paging_ns + path->inherited_ns >= min_stall_ns;
}

static inline u64 hfk_latency_ns(const struct hfk_job *job, const struct hfk_path *path)
{
	return sub_sat(job->done, hfk_path_begin(job, path));
}

/* The cause, or HFK_CAUSE_UNKNOWN for a cause that only a later release knows. */
static inline unsigned int hfk_known_cause(const struct hfk_paging *paging)
{
	return paging->cause < HFK_CAUSE_COUNT ? paging->cause : HFK_CAUSE_UNKNOWN;
}

static inline bool hfk_is_inexact(const struct hfk_job *job, const struct hfk_path *path)
{
	return job->inexact || path->cut || path->ambiguous || path->before_exec_ns >= NS_PER_MS;
}

#endif
