/* SPDX-License-Identifier: LGPL-2.1 */
/* The flight recorder's files in their folder: their names, and the room that they take. */
#ifndef HFK_OUTPUT_LIVE_QUOTA_H
#define HFK_OUTPUT_LIVE_QUOTA_H

#include "base/text.h"

/* Follows the name of a capture until it is whole. */
#define HFK_DRAFT_SUFFIX ".part"

/* From the time of day, so that names sort by age. */
struct hfk_text hfk_name_for_capture(void);
/*
 * Removes the oldest files with such names, except @spared, until all of them take at most @bytes.
 * Returns an errno.
 */
int hfk_trim_captures(int folder, const char *spared, u64 bytes);

#endif
