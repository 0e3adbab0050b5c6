/* SPDX-License-Identifier: LGPL-2.1 */
/* Which part of a capture is shown. Blame is worked out on all jobs, shown or not. */
#ifndef HFK_MODEL_SELECTION_H
#define HFK_MODEL_SELECTION_H

#include "hfk/hfk.h"

#include "base/text.h"
#include "event/capture.h"
#include "model/job.h"

int hfk_check_read_options(const struct hfk_read_options *options);
/* The two fields that the options of an older program lack. */
u64 hfk_read_flags(const struct hfk_read_options *options);
struct hfk_profiler_files *hfk_read_with(const struct hfk_read_options *options);
/* The end of the selected time, or UINT64_MAX. */
u64 hfk_selected_until(const struct hfk_read_options *options, const struct hfk_capture *capture);
bool hfk_selects_all(const struct hfk_read_options *options);
/* @task may be NULL, which is selected only if the options name no process. */
bool hfk_selects_task(const struct hfk_read_options *options, const struct hfk_task *task);
/* Whether any of the window lies in the selected time. */
bool hfk_selects_time(const struct hfk_read_options *options, const struct hfk_capture *capture,
		      u64 begin, u64 end);
/* @timeline may be NULL, which is selected only if the options name no driver and no ring. */
bool hfk_selects_timeline(const struct hfk_read_options *options,
			  const struct hfk_timeline *timeline);
bool hfk_selects_job(const struct hfk_read_options *options, const struct hfk_capture *capture,
		     const struct hfk_job *job, u64 begin);
/* "of the process upload, from 1.000 s" */
struct hfk_long_text hfk_selection_text(const struct hfk_read_options *options);

#endif
