// SPDX-License-Identifier: LGPL-2.1
/*
 * Remembers each worker's latest faults, so that a pin around them does not count their time
 * again.
 */
#include <stdlib.h>

#include "model/device/worker_faults.h"

#define MAX_KEPT 64

/* A worker's faults. Past MAX_KEPT, the last entry sums all that follow. */
struct faults {
	size_t count;
	struct {
		u64 begin;
		u64 ns;
	} kept[MAX_KEPT];
};

int hfk_worker_faults_add(struct hfk_recent *by_tid, const struct hfk_event *fault)
{
	struct faults *faults = hfk_recent_get(by_tid, fault->task->host_tid);

	if (!faults) {
		faults = hfk_zalloc(sizeof(*faults));
		if (!faults || hfk_recent_put(by_tid, fault->task->host_tid, faults))
			return -1;
	}
	faults->count += faults->count < MAX_KEPT;
	faults->kept[faults->count - 1].begin = fault->paging.begin;
	faults->kept[faults->count - 1].ns += fault->paging.ns;
	return 0;
}

u64 hfk_worker_faults_take(struct hfk_recent *by_tid, const struct hfk_event *call)
{
	struct faults *faults = hfk_recent_take(by_tid, call->task->host_tid);
	u64 ns = 0;
	size_t i;

	for (i = 0; faults && i < faults->count; i++)
		if (faults->kept[i].begin >= call->paging.begin)
			ns += faults->kept[i].ns;
	free(faults);
	return ns;
}
