/* SPDX-License-Identifier: LGPL-2.1 */
/* Reads a capture ahead of its analysis, for its clock, and for the threads that the files name. */
#ifndef HFK_FILE_PROFILER_SURVEY_H
#define HFK_FILE_PROFILER_SURVEY_H

#include "file/profiler/alignment.h"

struct hfk_seen_thread {
	struct hfk_task *task; /* held; its latest */
	u64 first;
	u64 last;
	bool has_calls;
	struct hfk_seen_call call; /* the one that it is in, if that has a beginning */
};

/* Set the first three fields, and zero the rest. */
struct hfk_capture_survey {
	int fd;
	off_t start;
	const char *name;
	struct hfk_capture capture;
	struct hfk_map threads;
	bool has_calls;
};

int hfk_survey_threads(struct hfk_capture_survey *survey, const struct hfk_profiler_files *files);
/* Offers it the calls of those threads. */
int hfk_survey_calls(struct hfk_capture_survey *survey, struct hfk_alignment *alignment);
void hfk_capture_survey_release(struct hfk_capture_survey *survey);

/* Whether a profiler sees that call of a capture too. */
bool hfk_is_shared_call(const struct hfk_call_event *call);

#endif
