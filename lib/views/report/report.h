/* SPDX-License-Identifier: LGPL-2.1 */
/* The answer: stalls, findings and blind spots, each with the worst first. */
#ifndef HFK_VIEWS_REPORT_REPORT_H
#define HFK_VIEWS_REPORT_REPORT_H

#include "blame/analysis.h"
#include "views/report/blind_spots.h"
#include "views/report/device_delays.h"
#include "views/report/far_buffers.h"
#include "views/report/findings.h"
#include "views/report/gap_list.h"
#include "views/report/labelled.h"
#include "views/report/verdict.h"

/* Past these limits the lesser stalls and findings are left out, and a blind spot says so. */
#define HFK_MAX_STALLS 100000
#define HFK_MAX_STALL_CHARGES 400000

/* A job that takes this long, for other reasons than paging, is named as slow. */
#define HFK_SLOW_JOB_NS (100 * NS_PER_MS)
#define HFK_MAX_SLOW_JOBS 10
#define HFK_MAX_COPIES 256

/* Holds references to what it points to. */
struct hfk_stall {
	struct hfk_task *task; /* the submitter */
	struct hfk_note *range; /* may be NULL */
	const struct hfk_engine *engine;
	u64 context;
	u64 seqno;
	u64 begin;
	u64 submit;
	u64 run; /* or 0 */
	u64 start; /* when the engine was free for the job */
	u64 end;
	u64 dependency_context;
	u64 dependency_seqno;
	bool inexact;
	struct hfk_call call; /* if the job is a traced call */
	struct hfk_path path; /* its starved_ns may be HFK_UNKNOWN */
};

/*
 * One process's slow copies of pageable memory through one function, which paging does not
 * explain.
 */
struct hfk_copies {
	struct hfk_stall slowest; /* without its path */
	u64 calls;
	u64 bytes;
	u64 ns;
	u64 inside_ns;
	u64 faults_inside;
	bool is_torch;
};

struct hfk_report {
	/*
	 * Set for a merged capture. The rest of this report is then empty, but for the sums that a
	 * verdict takes.
	 */
	struct hfk_hosts *hosts;
	struct hfk_analysis analysis;
	struct hfk_listener also;
	bool is_filtered;
	u64 min_stall_ns;
	u64 worst_ns;

	struct hfk_stall *stalls;
	size_t stall_count;
	size_t stall_capacity;
	size_t stall_charges;
	u64 delayed_jobs; /* this and the next include the stalls that were left out */
	u64 stall_paging_ns;

	struct hfk_stall slow[HFK_MAX_SLOW_JOBS];
	u64 slow_jobs;

	struct hfk_copies copies[HFK_MAX_COPIES];
	size_t copies_count;
	struct hfk_far_buffers far_buffers;
	struct hfk_labelled_list labelled;

	struct hfk_verdict verdict;
	struct hfk_findings findings;
	struct hfk_gap_list gaps;
	struct hfk_device_delays device_delays;

	struct hfk_unproven **unproven;
	size_t unproven_count;

	struct hfk_blind_spots blind_spots;
};

/*
 * @report must be zeroed. @also may be NULL; it hears of each job once the job's figures are
 * final.
 */
int hfk_report_fill(struct hfk_report *report, int fd, const char *name,
		    const struct hfk_read_options *options, const struct hfk_listener *also);
int hfk_report_fill_from(struct hfk_report *report, struct hfk_input *input,
			 const struct hfk_read_options *options, const struct hfk_listener *also);
/* Keeps only what outputs need, and only this report's share of the limits among @reports. */
void hfk_report_shrink(struct hfk_report *report, size_t reports);
/* Frees a report, but not the reports of its hosts. Takes NULL. */
void hfk_report_free_single(struct hfk_report *report);
/* A job as a stall, without its path. Takes no references. */
struct hfk_stall hfk_describe_job(const struct hfk_job *job, const struct hfk_path *path);

/* What a fix would give back. Where that cannot be seen, all of the paging. */
static inline u64 hfk_rank_of(const struct hfk_path *path)
{
	return path->starved_ns == HFK_UNKNOWN ? path->paging_ns : path->starved_ns;
}

static inline bool hfk_is_stall(const struct hfk_report *report, const struct hfk_path *path)
{
	return hfk_path_is_stall(path, report->min_stall_ns);
}

static inline size_t hfk_slow_count(const struct hfk_report *report)
{
	return min_u64(report->slow_jobs, HFK_MAX_SLOW_JOBS);
}

#endif
