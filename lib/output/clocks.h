/* SPDX-License-Identifier: LGPL-2.1 */
/* The clock of a merged capture, and how far it can be trusted. */
#ifndef HFK_OUTPUT_CLOCKS_H
#define HFK_OUTPUT_CLOCKS_H

#include <stdio.h>

#include "file/hfk/merged.h"

#define HFK_HOST_WIDTH 16

/* "2026-03-01 12:00:00.250 UTC" */
struct hfk_text hfk_wall_time(u64 realtime);
/* A few sentences on the merged clock and its error. */
struct hfk_long_text hfk_clock_text(const struct hfk_merged *merged);
/* The width of a column that has HOST and the hosts' names. */
int hfk_host_column_width(const struct hfk_merged *merged);
/* A row for each host, and then the sentences on the clock. */
void hfk_print_clocks(FILE *out, const struct hfk_merged *merged);

#endif
