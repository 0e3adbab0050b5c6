/* SPDX-License-Identifier: LGPL-2.1 */
/* What profilers' files add to a report, in the words that its forms share. */
#ifndef HFK_OUTPUT_DEVICE_DELAYS_H
#define HFK_OUTPUT_DEVICE_DELAYS_H

#include "base/text.h"
#include "views/report/report.h"

/* NULL for an unknown direction. */
const char *hfk_copy_direction_name(enum hfk_copy_direction direction);
/* "to the device from pageable memory" */
struct hfk_long_text hfk_copy_way_text(enum hfk_copy_direction direction, u8 memory);
/* "GPU 0", or "GPU 0 of rank 3" among several files. */
struct hfk_long_text hfk_device_text(const struct hfk_profiler_totals *totals, size_t device);
/* What it was, with its device and its operator, and without its times and reasons. */
struct hfk_long_text hfk_delay_text(const struct hfk_profiler_totals *totals,
				    const struct hfk_device_delay *delay);
/* The command that records a capture beside that profiler's file. */
const char *hfk_record_both_text(enum hfk_profiler profiler);

#endif
