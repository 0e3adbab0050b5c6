/* SPDX-License-Identifier: LGPL-2.1 */
/* Gives each call its work, finds the idle gaps and slow copies, and puts all in time order. */
#ifndef HFK_FILE_PROFILER_MARKS_H
#define HFK_FILE_PROFILER_MARKS_H

#include "file/profiler/files.h"

struct hfk_span_cursor {
	struct hfk_sorter *spans;
	struct hfk_span ahead;
	int has_ahead; /* -1 after a failure */
	struct hfk_span call;
};

int hfk_spans_begin(struct hfk_span_cursor *cursor, struct hfk_profiler_files *files);
/*
 * A call with its first work has the mark HFK_MARK_CALL, and any other work HFK_MARK_WORK. Returns
 * 1, or 0 at the end, or -1 on failure.
 */
int hfk_spans_next(struct hfk_span_cursor *cursor, struct hfk_span *span);

/* How long such a copy should take at the most. */
u64 hfk_expected_copy_ns(const struct hfk_profiler_files *files, const struct hfk_span *copy);
/* Of what lies between two times of the capture. The runs must have their knots. */
int hfk_make_marks(struct hfk_profiler_files *files, u64 begin, u64 end);

/* A time of the file on the capture's clock, and the reverse. */
u64 hfk_run_place(const struct hfk_profiled_run *run, u64 time);
u64 hfk_run_own_time(const struct hfk_profiled_run *run, u64 time);

#endif
