/* SPDX-License-Identifier: LGPL-2.1 */
/* Passes over the chunks that end long before a time. It unpacks few of them. */
#ifndef HFK_FILE_HFK_LEAD_IN_H
#define HFK_FILE_HFK_LEAD_IN_H

#include "file/hfk/chunk_reader.h"

/*
 * Moves @stream on to the lead-in: a chunk that is HFK_MARGIN_NS and about HFK_MARGIN_EVENTS before
 * @time. @take_facts gets the entries of each chunk on the way that may have facts. 1 if it moved.
 */
int hfk_skip_to_lead_in(struct hfk_chunk_reader *chunks, struct hfk_stream *stream, u64 time,
			int (*take_facts)(void *owner, struct cursor entries), void *owner);

#endif
