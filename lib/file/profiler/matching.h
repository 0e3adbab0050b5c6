/* SPDX-License-Identifier: LGPL-2.1 */
/* Gives the files' threads their tasks: those of a capture, or new ones. */
#ifndef HFK_FILE_PROFILER_MATCHING_H
#define HFK_FILE_PROFILER_MATCHING_H

#include "file/profiler/survey.h"

int hfk_invent_tasks(struct hfk_profiler_files *files);
/* Of the runs that are to be joined. A run that shares no process with the capture is then not. */
int hfk_match_tasks(struct hfk_profiler_files *files, const struct hfk_capture_survey *survey,
		    const struct hfk_alignment *alignment);

#endif
