/* SPDX-License-Identifier: LGPL-2.1 */
/* Looks up the cgroups and the file systems that paging involves, and labels, while they exist. */
#ifndef HFK_RECORD_SURVEY_H
#define HFK_RECORD_SURVEY_H

#include "base/map.h"
#include "event/survey_facts.h"
#include "record/labels.h"

/* Ready for use when zeroed. */
struct hfk_survey {
	struct hfk_map cgroups; /* this and the next are the ones that have been looked up */
	struct hfk_map devices;
	struct hfk_labeller labeller;
};

int hfk_survey_paging(struct hfk_survey *survey, struct hfk_capture *capture,
		      const struct hfk_event *event);
void hfk_survey_release(struct hfk_survey *survey);
/* False if the cgroup of that folder has no limit of its own. It leaves the name empty. */
bool hfk_read_own_limit(const char *folder, struct hfk_cgroup_memory *memory);
/* @root is the folder of the root cgroup. False unless that has cgroup2's memory controller. */
bool hfk_read_cgroup_memory(const char *root, const char *cgroup, struct hfk_cgroup_memory *memory);

/* Takes every event, and may add facts to @capture. With NULL for @survey it adds none. */
static inline int hfk_survey_event(struct hfk_survey *survey, struct hfk_capture *capture,
				   const struct hfk_event *event)
{
	if (!survey)
		return 0;
	if (event->type == HFK_RECORD_PAGING)
		return hfk_survey_paging(survey, capture, event);
	return (event->type == HFK_RECORD_CALL || event->type == HFK_RECORD_FENCE_INIT) &&
			       event->task && event->flags & HFK_CONTEXT_WATCHED ?
		       hfk_label_process(&survey->labeller, capture, event->task->pid) :
		       0;
}

#endif
