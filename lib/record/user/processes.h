/* SPDX-License-Identifier: LGPL-2.1 */
/* Follows the command's processes and threads, by looking at /proc. */
#ifndef HFK_RECORD_USER_PROCESSES_H
#define HFK_RECORD_USER_PROCESSES_H

#include "record/user/state.h"

/* These three set their last argument to NULL past a limit, or if there is none such. */
int hfk_user_find_process(struct hfk_user_recording *recording, u32 pid,
			  const struct hfk_user_process *parent, struct hfk_user_process **found);
/* For a new process that has sent a channel, and may have ended since. */
int hfk_user_add_sender(struct hfk_user_recording *recording, u32 pid,
			struct hfk_user_process **added);
int hfk_user_find_thread(struct hfk_user_recording *recording, struct hfk_user_process *process,
			 u32 tid, struct hfk_user_thread **found);
/* Reads the process's status, and notices an exec or its end. */
int hfk_user_follow(struct hfk_user_recording *recording, struct hfk_user_process *process);
int hfk_user_find_children(struct hfk_user_recording *recording, struct hfk_user_process *process);
int hfk_user_end_thread(struct hfk_user_recording *recording, struct hfk_user_process *process,
			u32 tid);
/* Removes and frees it. */
int hfk_user_end_process(struct hfk_user_recording *recording, struct hfk_user_process *process);
void hfk_user_free_process(void *process);

#endif
