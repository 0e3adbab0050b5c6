/* SPDX-License-Identifier: LGPL-2.1 */
/* Turns the leads of finished jobs into what each fix gives back. */
#ifndef HFK_VERDICT_GAINS_H
#define HFK_VERDICT_GAINS_H

#include "verdict/state.h"

/* Takes each finished job of a watched thread. Sets its delay, unless it is left out. */
void hfk_gains_add_job(struct hfk_replay *replay, struct hfk_job *job, u64 begin);
/* Before hfk_gains_add_job(), for paging on the job's path that was in no thread's lead. */
int hfk_gains_add_paging(struct hfk_replay *replay, struct hfk_job *job, struct hfk_task *task,
			 const struct hfk_paging *paging, u64 delay_ns);
/* Once the capture has ended, widens each gain by what the replay could not see. */
void hfk_gains_sum_up(struct hfk_replay *replay);

#endif
