/* SPDX-License-Identifier: GPL-2.0 */
/* One word for each task, which a probe stores for a later probe to find. Task context only. */
#ifndef HFK_PROBE_TASK_STORAGE_H
#define HFK_PROBE_TASK_STORAGE_H

#include <linux/types.h>

struct hfk_task_storage;

/* A probe that is detached in mid-call leaves its word behind, so each attach needs a new table. */
struct hfk_task_storage *hfk_task_storage_new(void);
void hfk_task_storage_free(struct hfk_task_storage *storage);
/* False if the current task has a word already, or there is no room. */
bool hfk_task_storage_add(struct hfk_task_storage *storage, u64 word);
u64 *hfk_task_storage_find(struct hfk_task_storage *storage);
/* Removes the current task's word and returns it, or 0 if there was none. */
u64 hfk_task_storage_take(struct hfk_task_storage *storage);

#endif
