/* SPDX-License-Identifier: LGPL-2.1 */
/* What a job's process paged on other threads while the submitter showed no wait. */
#ifndef HFK_BLAME_UNPROVEN_H
#define HFK_BLAME_UNPROVEN_H

#include "model/thread.h"

#define HFK_MAX_UNPROVEN 4096

struct hfk_unproven {
	struct hfk_task *task;
	u8 cause;
	u64 ns;
};

struct hfk_unproven_list {
	struct hfk_map entries; /* by thread and cause */
	u64 ns;
};

int hfk_unproven_note(struct hfk_unproven_list *list, const struct hfk_thread *submitter, u64 begin,
		      u64 end);
/* Takes paging off the list, since it has turned out to lie on some job's path. */
void hfk_unproven_withdraw(struct hfk_unproven_list *list, const struct hfk_thread *thread,
			   struct hfk_paging_step *step, u64 charged_ns);
void hfk_unproven_release(struct hfk_unproven_list *list);

#endif
