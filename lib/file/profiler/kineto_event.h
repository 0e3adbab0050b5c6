/* SPDX-License-Identifier: LGPL-2.1 */
/* One event of a Kineto trace: the keys that matter, and what they mean. */
#ifndef HFK_FILE_PROFILER_KINETO_EVENT_H
#define HFK_FILE_PROFILER_KINETO_EVENT_H

#include "file/profiler/files.h"

enum hfk_kineto_key {
	HFK_KINETO_OTHER,
	HFK_KINETO_PHASE,
	HFK_KINETO_CATEGORY,
	HFK_KINETO_NAME,
	HFK_KINETO_PID,
	HFK_KINETO_TID,
	HFK_KINETO_TIME,
	HFK_KINETO_DURATION,
	/* The rest are within "args". */
	HFK_KINETO_CORRELATION,
	HFK_KINETO_DEVICE,
	HFK_KINETO_STREAM,
	HFK_KINETO_BYTES,
	HFK_KINETO_SIZE,
	HFK_KINETO_GIVEN_NAME,
	HFK_KINETO_KEYS
};

/* Each value is kept as its text, whether that was a number or a string. */
struct hfk_kineto_event {
	u8 lengths[HFK_KINETO_KEYS]; /* 0 for an absent key */
	char values[HFK_KINETO_KEYS][HFK_MAX_PROFILED_NAME + 1];
};

enum hfk_kineto_key hfk_kineto_key(const u8 *text, size_t length, bool is_argument);
/* A decimal number times 10 to the @shift, with every digit that a double would lose. */
bool hfk_kineto_number(const char *text, int shift, s64 *number);
/* Returns 1 if the event lacks a key that its kind must have. */
int hfk_kineto_add(struct hfk_profiler_files *files, struct hfk_profiled_run *run,
		   const struct hfk_kineto_event *event);

#endif
