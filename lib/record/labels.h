/* SPDX-License-Identifier: LGPL-2.1 */
/* Notes the rank, the Slurm job and the pod of each process that does GPU work. */
#ifndef HFK_RECORD_LABELS_H
#define HFK_RECORD_LABELS_H

#include <pthread.h>

#include "base/map.h"
#include "event/survey_facts.h"

/* Ready for use when zeroed. */
struct hfk_labeller {
	struct hfk_map seen; /* by pid */
	size_t noted;
	bool is_reading; /* until then, the rest is the thread's */
	pthread_t thread;
	u32 pid;
	struct hfk_labels labels;
};

int hfk_label_process(struct hfk_labeller *labeller, struct hfk_capture *capture, u32 pid);
void hfk_labeller_release(struct hfk_labeller *labeller);

#endif
