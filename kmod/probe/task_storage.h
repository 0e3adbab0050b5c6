/* SPDX-License-Identifier: GPL-2.0 */
/* A word that a probe leaves on the current task, for another probe to find. Task context only. */
#ifndef HFK_PROBE_TASK_STORAGE_H
#define HFK_PROBE_TASK_STORAGE_H

#include <linux/types.h>

struct hfk_marks;

/* A mark outlives a probe that is detached in mid-call, so each attach needs a new table. */
struct hfk_marks *hfk_marks_new(void);
void hfk_marks_free(struct hfk_marks *marks);
/* False if the task is marked already, or there is no room. */
bool hfk_mark(struct hfk_marks *marks, u64 word);
u64 *hfk_find_mark(struct hfk_marks *marks);
/* Returns the word, or 0 if there was no mark. */
u64 hfk_unmark(struct hfk_marks *marks);

#endif
