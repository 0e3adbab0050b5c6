/* SPDX-License-Identifier: LGPL-2.1 */
/* Makes events of what libhfk-preload.so says. A program may say anything. */
#ifndef HFK_RECORD_CALL_MESSAGES_H
#define HFK_RECORD_CALL_MESSAGES_H

#include "base/map.h"
#include "event/event.h"

/* Ready for use when zeroed. It holds only the functions of the runtimes' tables. */
struct hfk_call_messages {
	struct hfk_map functions;
};

/*
 * Sets the type and the call of @event, with the message's first address and no kind of memory.
 * Returns 1, or 0 for a message that means nothing, or -1.
 */
int hfk_read_call_message(struct hfk_call_messages *messages,
			  const struct hfk_call_message *message, struct hfk_event *event);
void hfk_call_messages_release(struct hfk_call_messages *messages);

#endif
