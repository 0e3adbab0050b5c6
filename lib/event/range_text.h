/* SPDX-License-Identifier: LGPL-2.1 */
/* Parses the text with which a program begins or ends a range, in the syntax of Android's atrace. */
#ifndef HFK_EVENT_RANGE_TEXT_H
#define HFK_EVENT_RANGE_TEXT_H

#include "event/event.h"

/*
 * Returns 1 for "B|pid|name", "E|pid" or an empty text, 0 for any other text, and -1 on failure.
 * The caller gets a reference to the range's name.
 */
int hfk_range_text_parse(const char *text, size_t length, struct hfk_range_event *range);

#endif
