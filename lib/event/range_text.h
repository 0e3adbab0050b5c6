/* SPDX-License-Identifier: LGPL-2.1 */
/* Parses the text with which a program begins or ends a range, in the syntax of Android's atrace. */
#ifndef HFK_EVENT_RANGE_TEXT_H
#define HFK_EVENT_RANGE_TEXT_H

#include <string.h>

#include "event/event.h"

/* Of a range that begins, or with NULL of one that ends. Returns the length, without its NUL. */
static inline size_t hfk_range_text_write(char text[HFK_RANGE_TEXT_SIZE + 1], const char *name)
{
	char *end = stpcpy(text, name ? "B||" : "E");

	if (name)
		end = mempcpy(end, name, strnlen(name, text + HFK_RANGE_TEXT_SIZE - end));
	*end = '\0';
	return end - text;
}

/*
 * Returns 1 for "B|pid|name", "E|pid" or an empty text, 0 for any other text, and -1 on failure.
 * The caller gets a reference to the range's name.
 */
int hfk_range_text_parse(const char *text, size_t length, struct hfk_range_event *range);

#endif
