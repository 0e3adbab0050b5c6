/* SPDX-License-Identifier: LGPL-2.1 */
/* The words for each cause, of which summary.c and advice.c make sentences. */
#ifndef HFK_VIEWS_REPORT_CAUSES_H
#define HFK_VIEWS_REPORT_CAUSES_H

#include "views/report/report.h"

/* In a remedy's text, this stands for the buffer's name. */
#define HFK_REMEDY_BUFFER "@"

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

struct hfk_remedy {
	bool (*applies)(const struct hfk_finding *finding); /* NULL for always */
	const char *text;
	const char *setting; /* the host's setting that the advice quotes, or NULL */
};

/* Both also take a cause that only a later release knows. */
const struct hfk_cause_words *hfk_cause_words(unsigned int cause);
const struct hfk_remedy *hfk_cause_remedy(const struct hfk_finding *finding);

static inline bool hfk_is_device_fault(const struct hfk_finding *finding)
{
	return finding->worst.paging.via == HFK_VIA_DEVICE && !finding->worst.restores;
}

#endif
