/* SPDX-License-Identifier: LGPL-2.1 */
/* Tells the cause and the buffer of a thread's paging, with no sight of its faults' addresses. */
#ifndef HFK_RECORD_USER_NAMING_H
#define HFK_RECORD_USER_NAMING_H

#include "record/user/state.h"

/*
 * Each of these sets the paging of @thread. They return 1 if it is paging, 0 if nothing shows that,
 * and -1 on failure.
 */
int hfk_name_read(struct hfk_user_recording *recording, struct hfk_user_process *process,
		  struct hfk_user_thread *thread, u64 fd);
/* Only if the buffer of the thread's call lacks pages. @waits is whether storage is waited for. */
int hfk_name_buffer_faults(struct hfk_user_recording *recording, struct hfk_user_process *process,
			   struct hfk_user_thread *thread, bool waits);
int hfk_name_other_faults(struct hfk_user_recording *recording, struct hfk_user_process *process,
			  struct hfk_user_thread *thread, u64 faults, bool waits);
/* Whether pages have lately come into the buffer of the thread's call. */
bool hfk_buffer_gains_pages(const struct hfk_user_recording *recording,
			    struct hfk_user_thread *thread);
/* Adds the Python lines to that paging. */
int hfk_name_stack(struct hfk_user_recording *recording, struct hfk_user_process *process,
		   struct hfk_user_thread *thread);

#endif
