/* SPDX-License-Identifier: LGPL-2.1 */
/* The lines of a live view. All but the stalls show the latest sample. */
#ifndef HFK_OUTPUT_LIVE_TOP_H
#define HFK_OUTPUT_LIVE_TOP_H

#include <stdio.h>

#include "views/live/live_analysis.h"

void hfk_top_summary(const struct hfk_live_analysis *live, FILE *out);
/*
 * Prints a heading, and a line for each process. Returns how many, and puts their pids in @pids
 * unless that is NULL.
 */
size_t hfk_top_processes(const struct hfk_live_analysis *live, bool only_busy, pid_t *pids,
			 FILE *out);
void hfk_top_stalls(const struct hfk_live_analysis *live, u32 pid, FILE *out);

#endif
