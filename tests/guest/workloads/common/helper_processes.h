/* SPDX-License-Identifier: GPL-2.0 */
/* Processes that page on request, in ways that would disturb every thread of the one that asks. */
#ifndef HFK_HELPER_PROCESSES_H
#define HFK_HELPER_PROCESSES_H

#include "common.h"

enum helper_kind {
	HELPER_FORKS,
	HELPER_MEETS_ITS_LIMIT,
	HELPER_KINDS
};

/* @cgroup is the folder of an empty cgroup with no swap. Later children may use the helpers too. */
void start_helpers(const char *cgroup);
void stop_helpers(void);
/* False if that helper is in use. */
bool claim_helper(enum helper_kind kind);
/* Waits while the helper rests and then pages. Returns how long it paged. */
uint64_t await_helper(enum helper_kind kind);
void release_helper(enum helper_kind kind);

#endif
