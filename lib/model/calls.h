/* SPDX-License-Identifier: LGPL-2.1 */
/* A traced call is a job, from its entry to its return. Each symbol has an engine of its own. */
#ifndef HFK_MODEL_CALLS_H
#define HFK_MODEL_CALLS_H

#include "model/job.h"

/* Beside a library's own flags. */
#define HFK_LIBRARY_SILENT 0x10000 /* a process of CUDA or HIP made no traced call */
#define HFK_LIBRARY_SPINS 0x20000

/* One reason why calls may be missing, with its first library and process. It holds their names. */
struct hfk_library_gap {
	u32 flag;
	struct hfk_note *library; /* may be NULL */
	struct hfk_task *process;
	u64 processes;
};

struct hfk_calls {
	struct hfk_map engines; /* by a hash of the call's name */
	struct hfk_map users; /* the processes that have a runtime, by the host's pid */
	struct hfk_job_list open;
	struct hfk_library_gap gaps[16]; /* at most one for each flag */
	size_t gap_count;
	u64 untimed;
	u64 unreturned;
	u64 doubtful; /* their returns were on another stack */
};

void hfk_calls_init(struct hfk_calls *calls);
/* Takes every event. @thread is the watched thread that it happened on, or NULL. */
int hfk_calls_add(struct hfk_model *model, const struct hfk_event *event,
		  struct hfk_thread *thread);
int hfk_calls_end(struct hfk_model *model);
void hfk_calls_release(struct hfk_calls *calls);

#endif
