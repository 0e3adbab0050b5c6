/* SPDX-License-Identifier: LGPL-2.1 */
/* The words for each cause, of which summary.c makes sentences. */
#ifndef HFK_VIEWS_REPORT_CAUSES_H
#define HFK_VIEWS_REPORT_CAUSES_H

struct hfk_cause_words {
	/*
	 * For faults, around the amount: "read" 16 MiB "back from swap". Where a fault may bring
	 * any number of pages, the amount is unknown and @after is NULL.
	 */
	const char *before;
	const char *after;
	const char *without_faults; /* for calls and waits */
	const char *faultless; /* for a cause of faults, where a read or a driver has it */
};

/* Also takes a cause that only a later release knows. */
const struct hfk_cause_words *hfk_cause_words(unsigned int cause);

#endif
