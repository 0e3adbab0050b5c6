/* SPDX-License-Identifier: LGPL-2.1 */
/* All that the replay knows, which each of its parts reads and changes. */
#ifndef HFK_VERDICT_STATE_H
#define HFK_VERDICT_STATE_H

#include "model/state.h"
#include "verdict/fixes.h"
#include "verdict/intervals.h"
#include "verdict/timers.h"

/* A wait that is shorter than this is brief. */
#define HFK_LONG_WAIT_NS (10 * NS_PER_MS)
/* A person notices when one job is this late. */
#define HFK_FREEZE_NS (100 * NS_PER_MS)
#define HFK_FEWEST_POLLS 3
/* A loop that waits for results does so once in this many jobs, or more often. */
#define HFK_JOBS_A_RESULT 8

#define hfk_for_each_slot(slot, replay) for (slot = 0; slot <= (replay)->fixes.slots_given; slot++)

struct hfk_gap;
struct hfk_streams;

enum hfk_run_state {
	HFK_RUNNING,
	HFK_RUNNABLE,
	HFK_THROTTLED,
	HFK_ASLEEP,
	HFK_BLOCKED,
};

/* By how much a thread's lead was below that of the thread that handed it work. */
struct hfk_offset {
	s64 least;
	s64 most;
};

static inline u64 hfk_shifted(u64 lead, s64 offset)
{
	return offset < 0 ? sub_sat(lead, -offset) : lead + offset;
}

#define HFK_PARTNERS 4

/* A thread whose results this one has waited for. */
struct hfk_partner {
	u64 serial;
	u64 jobs; /* how many this one had submitted at the latest wait */
	u64 waits; /* before so many jobs */
};

struct hfk_replayed_thread {
	enum hfk_run_state state;
	u8 sleep_flags;
	u64 since; /* when @state began */
	struct hfk_task *preemptor; /* held; may be NULL */
	u64 first_seen;
	u64 last_seen;
	u64 creator; /* a serial, or 0 if the thread is older than the capture */
	bool has_slept; /* of its own accord, and not for I/O */

	struct hfk_intervals intervals;
	u64 settled_until; /* the sleeps up to here have had their effect on the lead */
	u64 grown_at;
	struct hfk_sleep_samples sleeps;

	u64 last_job; /* its latest submit, or the return of its latest call; or 0 */
	u64 jobs;
	u64 free_since; /* the end of its latest job or wait, since when it may have spun */
	u64 rested_at; /* the end of its latest wait for work */
	u64 giver; /* the thread that last handed it work */
	u64 helper; /* the thread that it handed work since its latest job, and has not waited for */
	u64 supplier; /* the thread that it last waited long for */
	u64 supplied_at;
	u64 jobs_when_supplied; /* this and the next three are values of @jobs */
	u64 jobs_at_last_wait;
	u64 polls_until;
	u64 contends_until;
	u64 contended_at; /* the end of its latest wait for a lock */
	u64 steady_waits; /* how many of its jobs in a row have followed a wait for a thread */
	u64 turns_waiting; /* how often in a row @giver woke it, and never waited for it */
	struct hfk_partner partners[HFK_PARTNERS];
	bool is_supplier; /* a thread that submits has slept until this one was done */

	struct hfk_lead lead[HFK_SLOTS];
	struct hfk_bounds at_tick[HFK_SLOTS]; /* the lead when a timer last woke it */
	/* The most that one of its first sleeps and the paging before it came to. */
	u64 first_reach[HFK_SLOTS];
	struct hfk_offset offset[HFK_SLOTS]; /* against @giver */
	/* What other threads have taken of the least lead since its paging, and from when; or 0. */
	u64 held_back[HFK_SLOTS];
	u64 held_back_at;
	u64 erased[HFK_SLOTS]; /* of the least lead, by its first sleeps */
};

#define HFK_ENGINES_A_PROCESS 6

/* The latest job of a process that an engine finished. */
struct hfk_finished_job {
	const struct hfk_engine *engine;
	u64 submitter;
	u64 begin;
	u64 done;
	bool inexact;
	struct hfk_lead lead[HFK_SLOTS];
};

/* One slot of a process. */
struct hfk_process_gain {
	/* The highest lead of its latest jobs. Only a lead above this is new delay. */
	struct hfk_bounds mark;
	struct hfk_bounds next_mark;
	const struct hfk_gain *owner; /* whose replay the slot was when @reached began */
	struct hfk_bounds reached;
};

struct hfk_replayed_process {
	u64 first_seen;
	u64 jobs;
	u64 next_mark_jobs;
	u64 next_mark_since;
	u64 fastest_copy_ns; /* for a MiB, or 0 */
	u64 throttled_until; /* UINT64_MAX while a thread waits for its cgroup's CPU quota */
	struct hfk_process_gain slots[HFK_SLOTS];
	/* These are allocated with its first fence. */
	struct hfk_finished_job *finished;
	struct hfk_finished_job *last_finished;
	u64 signalled_at;
	u32 signalled_on;
	struct hfk_streams *streams; /* allocated with its first work in a profiler's file */
};

struct hfk_replayed_job {
	unsigned int slots;
	struct hfk_lead lead[];
};

struct hfk_replay {
	struct hfk_model *model;
	bool wants_fixes; /* or else only all paging is taken out */
	int (*on_gap)(void *owner, const struct hfk_gap *gap); /* may be NULL */
	void *owner;

	struct hfk_fixes fixes;
	struct hfk_gain total;
	struct hfk_bounds worst_job;
	struct hfk_task *most_delayed; /* held: a thread of the process that last raised @total */
	u64 run_begin; /* when a process that had a job was first seen */
	u64 span_begin;
	u64 span_end;
	u64 lost_ns;
	u64 lost_until;
	bool lacks_reads;

	u64 first_event;
	u32 cpu; /* of the latest event */
	/* The task that has just left a CPU, which is held, and its serial if it was preempted. */
	struct hfk_task *left;
	u64 left_at;
	u64 preempted;
	u32 left_cpu;
};

/* Sets @growth to what the thread's least lead has gained in a window. */
void hfk_growth_within(const struct hfk_replay *replay, const struct hfk_replayed_thread *thread,
		       u64 begin, u64 end, u64 growth[HFK_SLOTS]);

static inline void hfk_growth_since(const struct hfk_replay *replay,
				    const struct hfk_replayed_thread *thread, u64 begin,
				    u64 growth[HFK_SLOTS])
{
	hfk_growth_within(replay, thread, begin, UINT64_MAX, growth);
}

#endif
