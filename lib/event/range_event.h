/* SPDX-License-Identifier: LGPL-2.1 */
/* The event of a range that a program begins or ends. */
#ifndef HFK_EVENT_RANGE_EVENT_H
#define HFK_EVENT_RANGE_EVENT_H

#include "base/base.h"

#define HFK_RANGE_SEPARATOR " > " /* between the names of a label */

/* Captures hold these numbers. */
enum hfk_range_edge {
	HFK_RANGE_END,
	HFK_RANGE_BEGIN,
	HFK_RANGE_UNREAD, /* the text was not in memory, so it may have been either */
};

struct hfk_range_event {
	struct hfk_note *name; /* of one that begins */
	u8 edge;
};

#endif
