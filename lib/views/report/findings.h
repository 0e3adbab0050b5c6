/* SPDX-License-Identifier: LGPL-2.1 */
/* The paging that delayed jobs, the paging that may have, and the largest sums of the rest. */
#ifndef HFK_VIEWS_REPORT_FINDINGS_H
#define HFK_VIEWS_REPORT_FINDINGS_H

#include "verdict/fixes.h"
#include "blame/path.h"
#include "views/remedies/conditions.h"

#define HFK_MAX_FINDINGS 50000
#define HFK_MAX_POSSIBLE 100
#define HFK_MAX_UNCHARGED 10

/* The paging of one process, cause and mapping name. */
struct hfk_finding {
	struct hfk_charge worst; /* its largest single charge, or paging */
	const struct hfk_engine *engine; /* of the job that had the worst charge; NULL for none */
	struct hfk_note *range; /* of that job; held, and may be NULL */
	bool is_passed; /* that job is a call, and got the buffer that paged */
	bool is_in_allocator; /* that job is a call that allocates pinned memory, and paged itself */
	u64 inside_ns; /* the paging inside traced calls */
	u64 ns; /* charged to jobs. In the list of uncharged paging, the rest */
	u64 starved_ns; /* may be HFK_UNKNOWN */
	u64 rank_ns;
	u64 faults;
	u64 major;
	u64 calls[HFK_VIA_DRIVER + 1]; /* by via, since a notifier and its pause are one event */
	u64 failures;
	u64 jobs;
	u64 last_job;
	u64 first_offset; /* the lowest in its file */
	bool is_mixed; /* its charges differ in who or what was behind them */

	struct hfk_bounds gain;
	enum hfk_doubt doubt;
	u64 fix; /* the same for the findings that one change would remove */
	struct hfk_bounds fix_gain;
	u64 fix_ns;
	struct hfk_circumstances circumstances;
};

/* The findings of one fix stand together, and the fix that gives back the most comes first. */
struct hfk_finding_list {
	struct hfk_finding **items;
	size_t count;
	size_t capacity;
};

/* Ready for use when zeroed. */
struct hfk_findings {
	struct hfk_map by_key; /* until they are ranked */
	struct hfk_finding_list proven;
	struct hfk_finding_list possible;
	struct hfk_finding_list uncharged;
	u64 unlisted_ns;
};

/* The findings of one fix, as one. */
struct hfk_finding_group {
	struct hfk_finding sum; /* borrows the names of the first */
	size_t count;
	bool has_many_mappings;
	bool has_many_processes;
};

/* @job_number tells the jobs apart. */
int hfk_findings_add(struct hfk_findings *findings, const struct hfk_charge *charge,
		     const struct hfk_job *job, bool sees_idleness, u64 job_number);
/* Fills in the three lists, once the replay has ended. Smaller gains than @least_ns are noise. */
int hfk_findings_rank(struct hfk_findings *findings, const struct hfk_fixes *fixes, u64 least_ns);
void hfk_finding_list_trim(struct hfk_finding_list *list, size_t count);
void hfk_findings_release(struct hfk_findings *findings);
/* The group that begins at @first. */
struct hfk_finding_group hfk_finding_group_at(const struct hfk_finding_list *list, size_t first);

#endif
