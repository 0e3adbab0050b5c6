// SPDX-License-Identifier: LGPL-2.1
#include <stdio.h>
#include <stdlib.h>

#include "event/runtimes.h"
#include "record/call_messages.h"

#define ENTRY_FLAGS (HFK_CALL_TO_HOST | HFK_CALL_OTHER_NODE | HFK_CALL_SEES_LAUNCHES)

struct function {
	struct hfk_note *name;
	struct hfk_signature signature;
};

/* Sets @found to NULL for a symbol that is not traced. */
static int find_function(struct hfk_call_messages *messages, const char *symbol,
			 const struct function **found)
{
	u64 key = hfk_hash_string(0, symbol);
	const struct hfk_runtime *runtime;
	char name[2 * HFK_SYMBOL_SIZE];
	struct hfk_signature signature;
	struct function *function;

	*found = hfk_map_get(&messages->functions, key);
	runtime = *found ? NULL : hfk_find_function(symbol, &signature);
	if (!runtime || signature.kind == HFK_CALL_LAUNCH)
		return 0;
	function = hfk_map_get_or_add(&messages->functions, key, sizeof(*function));
	if (!function)
		return -1;
	snprintf(name, sizeof(name), "%s %s", runtime->name, symbol);
	*function = (struct function){ hfk_note_new(name, sizeof(name)), signature };
	*found = function;
	return function->name ? 0 : -1;
}

int hfk_read_call_message(struct hfk_call_messages *messages,
			  const struct hfk_call_message *message, struct hfk_event *event)
{
	const struct function *function;
	char symbol[HFK_SYMBOL_SIZE] = "";

	event->type = message->type;
	event->call = (struct hfk_call_event){ .address = message->addresses[0],
					       .bytes = HFK_UNKNOWN,
					       .serial = message->serial,
					       .flags = HFK_CALL_PRELOADED };
	if (message->type != HFK_RECORD_CALL) {
		event->call.flags |= message->flags & HFK_RETURN_NONZERO;
		return message->type == HFK_RECORD_RETURN;
	}
	memcpy(symbol, message->symbol, sizeof(symbol) - 1);
	if (find_function(messages, symbol, &function))
		return -1;
	if (!function || !function->name)
		return 0;
	event->call.name = function->name;
	event->call.kind = hfk_call_kind(&function->signature, message->values);
	event->call.bytes = hfk_call_bytes(&function->signature, message->values);
	event->call.flags |= message->flags & ENTRY_FLAGS;
	event->call.launches = message->launches;
	if (message->launches) {
		event->call.first_launch_ns = min_u64(message->first_launch_ns, event->time);
		event->call.last_launch_ns =
			min_u64(message->last_launch_ns, event->call.first_launch_ns);
	}
	return 1;
}

static void free_function(void *function)
{
	hfk_put(((struct function *)function)->name);
	free(function);
}

void hfk_call_messages_release(struct hfk_call_messages *messages)
{
	hfk_map_clear(&messages->functions, free_function);
}
