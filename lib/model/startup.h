/* SPDX-License-Identifier: LGPL-2.1 */
/* The paging of a program that is starting, which makes no stall. */
#ifndef HFK_MODEL_STARTUP_H
#define HFK_MODEL_STARTUP_H

#include "model/thread.h"

bool hfk_is_startup(const struct hfk_process *process, const struct hfk_paging *paging);
void hfk_mark_startup(const struct hfk_process *process, struct hfk_paging_step *step);
/* Takes each paging in turn. Whether it shows that start-up goes on after the first jobs. */
bool hfk_resumes_startup(struct hfk_process *process, const struct hfk_paging *paging);

#endif
