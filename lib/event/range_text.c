// SPDX-License-Identifier: LGPL-2.1
#include <string.h>

#include "event/range_text.h"

int hfk_range_text_parse(const char *text, size_t length, struct hfk_range_event *range)
{
	char line[HFK_RANGE_TEXT_SIZE + 1] = "";
	const char *rest;

	*range = (struct hfk_range_event){ .edge = HFK_RANGE_UNREAD };
	if (!length || !*text)
		return 1;
	memcpy(line, text, min_u64(length, HFK_RANGE_TEXT_SIZE));
	line[strcspn(line, "\n")] = '\0';
	/* The pid tells nothing that the kernel has not, and in a container it misleads. */
	rest = line + 2 + strspn(line + 2, "0123456789");
	range->edge = *line == 'B' ? HFK_RANGE_BEGIN : HFK_RANGE_END;
	if (*line == 'E')
		return !line[1] || (line[1] == '|' && (!*rest || *rest == '|'));
	if (*line != 'B' || line[1] != '|' || *rest != '|')
		return 0;
	range->name = hfk_note_new(rest + 1, sizeof(line));
	return range->name ? 1 : -1;
}
