/* SPDX-License-Identifier: GPL-2.0 */
/* A word that a probe leaves on the current task, for another probe to find. Task context only. */
#ifndef HFK_PROBE_TASK_STORAGE_H
#define HFK_PROBE_TASK_STORAGE_H

#include <linux/types.h>

struct hfk_task_storage;

/* A stored outlives a probe that is detached in mid-call, so each attach needs a new table. */
struct hfk_task_storage *hfk_task_storage_new(void);
void hfk_task_storage_free(struct hfk_task_storage *storage);
/* False if the task is marked already, or there is no room. */
bool hfk_task_storage_add(struct hfk_task_storage *storage, u64 word);
u64 *hfk_task_storage_find(struct hfk_task_storage *storage);
/* Returns the word, or 0 if there was no stored. */
u64 hfk_task_storage_take(struct hfk_task_storage *storage);

#endif
