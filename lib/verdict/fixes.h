/* SPDX-License-Identifier: LGPL-2.1 */
/* Sorts paging into suspects, and the suspects into fixes. A replay takes out one fix. */
#ifndef HFK_VERDICT_FIXES_H
#define HFK_VERDICT_FIXES_H

#include "base/map.h"
#include "event/event.h"
#include "verdict/lead.h"

#define HFK_MAX_SUSPECTS 50000

/* What taking some paging out gives back. Processes that run side by side are not summed. */
struct hfk_gain {
	struct hfk_bounds ns;
	struct hfk_bounds before; /* @ns when the latest processes that overlap began */
	u64 grown_at;
	u64 doubt_ns[HFK_DOUBTS]; /* by how much each has widened @ns */
};

/*
 * The paging that one change would remove: that of one program and cause, in its anonymous memory,
 * in its code, or in the files of one folder.
 */
struct hfk_fix {
	u64 key;
	struct hfk_gain gain;
	u64 ns;
	u64 unreplayed_ns; /* from while it had no slot */
	u64 unfollowed_ns; /* of threads without jobs, where the capture does not show who waits for them */
	unsigned int slot; /* HFK_ALL_PAGING while it has none */
	/* Sums of its suspects, set once the capture has ended. */
	u64 charged_ns;
	u64 uncharged_ns;
};

/* The paging after start-up of one process, cause and mapping name. Holds references. */
struct hfk_suspect {
	u64 key;
	struct hfk_fix *fix;
	struct hfk_task *task; /* this and the next are of its longest paging */
	struct hfk_paging worst;
	u64 ns;
	u64 charged_ns;
	u64 faults;
	u64 calls;
	u64 first_offset; /* the lowest in its file */
};

/* Ready for use when zeroed. */
struct hfk_fixes {
	struct hfk_map suspects;
	struct hfk_map by_key;
	struct hfk_fix *in_slot[HFK_SLOTS];
	unsigned int slots_given;
};

u64 hfk_suspect_key(struct hfk_task *task, const struct hfk_paging *paging);
/* Sets @suspect to NULL past HFK_MAX_SUSPECTS. */
int hfk_fixes_find(struct hfk_fixes *fixes, struct hfk_task *task, const struct hfk_paging *paging,
		   struct hfk_suspect **suspect);
/* Adds to the sums of the suspect and its fix. The fixes with the most paging get the slots. */
void hfk_fixes_add(struct hfk_fixes *fixes, struct hfk_suspect *suspect, struct hfk_task *task,
		   const struct hfk_paging *paging);
void hfk_suspect_take_back(struct hfk_suspect *suspect, const struct hfk_paging *paging);
void hfk_fixes_sum_up(struct hfk_fixes *fixes);
/* The suspect's share of what its fix gives back. Follows hfk_fixes_sum_up(). */
struct hfk_bounds hfk_suspect_gain(const struct hfk_suspect *suspect);
/* The doubt that has widened the gain most, or HFK_DOUBT_NONE if none of the trace's steps has. */
enum hfk_doubt hfk_main_doubt(const struct hfk_gain *gain);
/* NULL unless the doubt is whether some recorded paging delayed a job. */
const char *hfk_doubt_name(enum hfk_doubt doubt);
void hfk_fixes_release(struct hfk_fixes *fixes);

#endif
