/* SPDX-License-Identifier: LGPL-2.1 */
/* A program's own ranges, which it writes as text in the syntax of Android's atrace. */
#ifndef HFK_EVENT_RANGE_EVENT_H
#define HFK_EVENT_RANGE_EVENT_H

#include "base/base.h"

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

/* 1 for "B|pid|name", "E|pid" or no text at all; the name is then the caller's. 0 for other text. */
int hfk_range_parse(const char *text, size_t length, struct hfk_range_event *range);

#endif
